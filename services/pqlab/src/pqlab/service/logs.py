"""Logs on standard error: a JSON object a line, or text for people."""

import json
import logging
import sys
from datetime import UTC, datetime


class _Formatter(logging.Formatter):
    """A record's `fields` become keys."""

    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        fields = {key: value for key, value in getattr(record, "fields", {}).items() if value is not None}
        trace = self.formatException(record.exc_info) if record.exc_info else ""
        if self._as_json:
            head = {"time": time, "level": record.levelname.lower(), "message": record.getMessage()}
            return json.dumps(head | fields | ({"exception": trace} if trace else {}))
        pairs = " ".join(f"{key}={json.dumps(value)}" for key, value in fields.items())
        return f"{time[11:19]} {record.getMessage()} {pairs}\n{trace}".rstrip()


def set_up_logs(form: str) -> None:
    as_json = form == "json" or (form == "auto" and not sys.stderr.isatty())
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter(as_json=as_json))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.getLogger("pqlab").setLevel(logging.INFO)
    # A dashboard's polling would bury everything else on a terminal.
    logging.getLogger("pqlab.requests").setLevel(logging.INFO if as_json else logging.WARNING)
