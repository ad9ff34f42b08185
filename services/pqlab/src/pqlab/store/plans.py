"""What the store keeps of an experiment, so that old runs stay readable whatever settings come and go."""

import re
import secrets
from collections.abc import Iterable, Mapping
from posixpath import basename, isabs
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator
from sqlalchemy import insert
from sqlalchemy.orm import Session

from pqlab.experiment.describe import flat_settings
from pqlab.experiment.expect import MAX_EXPECTATIONS, Expectation
from pqlab.experiment.load import MAX_CELLS, MAX_FILE_BYTES
from pqlab.experiment.model import Cell, Experiment
from pqlab.experiment.precision import MAX_TRIALS, Precision
from pqlab.kinds.registry import KINDS, kind_of
from pqlab.parsing.sections import one_of
from pqlab.runner.numbering import Numbering
from pqlab.store.tables import CellRow, RunFileRow, RunRow, TagRow


def storable(text: str) -> str:
    """PostgreSQL refuses NUL, UTF-8 has no lone surrogates, and terminals obey escapes."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", text)


Text = Annotated[str, Field(max_length=MAX_FILE_BYTES), AfterValidator(storable)]


def _shown(name: str, upload_id: str) -> str:
    """With its digest, so that a comparison tells two files of one name apart."""
    return f"{name} ({upload_id[:8]})"


def read_uploads(files: Mapping[str, str], input_sha256: Mapping[str, str]) -> set[str]:
    """The command line reads by whole paths, and may store a copy with other `$INCLUDE`s, and so another digest."""
    copied = {basename(path) for path in input_sha256 if isabs(path)}
    return {id_ for name, id_ in files.items() if id_ in input_sha256.values() or basename(name) in copied}


class CellPlan(BaseModel, from_attributes=True, allow_inf_nan=False):
    labels: dict[Text, Text]
    algorithm: Text
    delivery: Text
    round_trip_ms: Annotated[float, Field(ge=0, le=1e6)] | None
    settings: dict[Text, Text]

    @classmethod
    def of(cls, cell: Cell, shown_files: Mapping[str, str]) -> Self:
        settings = flat_settings(cell.settings)
        return cls(
            labels=dict(cell.labels),
            **vars(kind_of(cell.kind).subject(cell.settings)),
            settings={key: shown_files.get(text, text) for key, text in settings.items()},
        )


class RunPlan(BaseModel):
    name: Text
    description: Text
    kind: Annotated[Text, one_of(lambda: KINDS)]
    seed: int = Field(ge=0, lt=2**63)
    repetitions: int = Field(ge=1, le=MAX_TRIALS)
    # The cell of each trial beyond the experiment's own.
    added: list[int] = Field(default_factory=list, max_length=MAX_TRIALS)
    precision: Precision | None = None
    expect: list[Expectation] = Field(default_factory=list, max_length=MAX_EXPECTATIONS)
    yaml: Text
    cells: list[CellPlan] = Field(min_length=1, max_length=MAX_CELLS)
    # Each upload, by the name that the experiment or an `$INCLUDE` writes.
    files: dict[Text, Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]]

    @model_validator(mode="after")
    def _is_one_matrix(self) -> Self:
        if self.trials > MAX_TRIALS or len({tuple(cell.labels) for cell in self.cells}) > 1:
            raise ValueError(
                f"the cells must share their matrix keys, and make at most {MAX_TRIALS:,} trials"
            )
        if not all(1 <= cell <= len(self.cells) for cell in self.added):
            raise ValueError("an added trial is of no cell")
        return self

    @property
    def trials(self) -> int:
        return len(self.cells) * self.repetitions + len(self.added)

    def numbering(self) -> Numbering:
        return Numbering(len(self.cells), self.repetitions, self.added)

    def drop_unused_files(self, input_sha256: Mapping[str, str]) -> None:
        """Keeps those that a setting names, and those that the run read."""
        values = {value for cell in self.cells for value in cell.settings.values()}
        used = {id_ for name, id_ in self.files.items() if _shown(name, id_) in values}
        used |= read_uploads(self.files, input_sha256)
        self.files = {name: id_ for name, id_ in self.files.items() if id_ in used}

    @classmethod
    def of(cls, experiment: Experiment, files: Mapping[str, str]) -> Self:
        shown = {str(path): _shown(name, files[name]) for name, path in experiment.files.items()}
        cells = [CellPlan.of(cell, shown) for cell in experiment.cells]
        return cls(
            **experiment.head,
            precision=experiment.precision,
            expect=list(experiment.expect),
            yaml=experiment.text,
            cells=cells,
            files=dict(files),
        )

    @classmethod
    def stored(cls, run: RunRow, cells: Iterable[CellRow]) -> Self:
        return run.as_model(cls, cells=[CellPlan.model_validate(cell) for cell in cells], files=run.uploads)


def new_run_id() -> str:
    return secrets.token_hex(6)


def add_run(session: Session, plan: RunPlan, tags: Iterable[str], **fields: Any) -> RunRow:
    matrix = {key: list({cell.labels[key]: 0 for cell in plan.cells}) for key in plan.cells[0].labels}
    run = RunRow(
        **{"id": new_run_id(), **fields},
        **plan.model_dump(exclude={"cells", "files"}),
        trials=plan.trials,
        matrix=matrix,
        files=[RunFileRow(name=name, upload_id=id_) for name, id_ in plan.files.items()],
    )
    words = [run.id, run.name, run.description, run.owner, *matrix]
    words += [word for cell in plan.cells for word in (*cell.labels.values(), cell.algorithm, cell.delivery)]
    run.search_text = " ".join(dict.fromkeys(words)).casefold().replace("\n", " ")
    tag_run(run, tags)
    session.add(run)
    session.flush()
    rows = [
        cell.model_dump() | {"run_id": run.id, "number": number} for number, cell in enumerate(plan.cells, 1)
    ]
    session.execute(insert(CellRow), rows)
    return run


def tag_run(run: RunRow, tags: Iterable[str]) -> None:
    wanted, kept = sorted({tag.strip() for tag in tags} - {""}), {row.tag: row for row in run.tags}
    run.tags = [kept.get(tag) or TagRow(tag=tag) for tag in wanted]
    # The tags are its second line.
    run.search_text = run.search_text.partition("\n")[0] + "\n" + " ".join(wanted).casefold()
