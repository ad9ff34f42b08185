"""Marks a stand-in wherever people read its name, so that its figures never pass for a real algorithm's."""

import re
from collections.abc import Iterable, Mapping

from pqlab.analysis.report import Report
from pqlab.experiment.algorithms import stand_ins_in


class StandIns:
    def __init__(self, ids: Iterable[str]) -> None:
        self.ids = list(dict.fromkeys(ids))

    @classmethod
    def of(cls, cells: Iterable[Mapping[str, str]]) -> "StandIns":
        """From the cells' flat settings."""
        return cls(id_ for settings in cells for id_ in stand_ins_in(settings))

    @property
    def notes(self) -> list[str]:
        return [
            f"{id_} is a stand-in: only its sizes, and any times that it was given, are real."
            for id_ in self.ids
        ]

    def noted(self, note: str) -> str:
        return " ".join(filter(None, [f"{note}." if self.ids and note[-1:].isalnum() else note, *self.notes]))

    def marked(self, text: str) -> str:
        if not self.ids:
            return text
        names = "|".join(map(re.escape, self.ids))
        return re.sub(rf"(?<![\w.-])({names})(?![\w-]|\.\w)", r"\1 (stand-in)", text)

    def mark(self, report: Report) -> Report:
        """Its texts. The values, which files for programs hold, keep the plain identifier."""
        for table in (*report.tables, *report.summaries) if self.ids else ():
            table.note = self.noted(table.note)
            for column in table.columns:
                column.head = self.marked(column.head)
            table.rows = [
                [entry.model_copy(update={"text": self.marked(entry.text)}) for entry in row]
                for row in table.rows
            ]
        for bar in (bar for chart in report.charts for bar in chart.bars if self.ids):
            bar.group, bar.series = self.marked(bar.group), self.marked(bar.series)
        return report
