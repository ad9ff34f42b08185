"""All that differs between kinds of experiment. The matrix, the queue, the store and the exports serve any."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pqlab.analysis.bounds import COUNTS
from pqlab.analysis.cells import Subject
from pqlab.analysis.changes import Margins
from pqlab.analysis.figures import Figures
from pqlab.analysis.handout.content import Handout
from pqlab.analysis.metrics import METRICS, Measure
from pqlab.analysis.report import Report, ReportedCell
from pqlab.analysis.stand_ins import StandIns
from pqlab.analysis.standings import MeasuredCell
from pqlab.analysis.statistics import SUMMARY_COLUMNS
from pqlab.experiment.model import Experiment, Trial
from pqlab.experiment.vocabulary import S, Vocabulary
from pqlab.kinds.context import Run
from pqlab.parsing.quantities import parse_bound
from pqlab.programs.program import AnyProgram
from pqlab.testbed.backend import Backend
from pqlab.zones.inputs import Inputs


class Kind(Vocabulary[S]):
    label: ClassVar[str]
    summary: ClassVar[str]
    # What a trial reports as one number each, in `Outcome.readings`.
    readings: ClassVar[Mapping[str, Measure]]
    # Whether a trial also has a sample per query, and so the metrics that samples give.
    sampled: ClassVar[bool] = False
    # The few that a short table shows. The first is the default of a comparison.
    key_metrics: ClassVar[Sequence[str]]
    estimate_note: ClassVar[str]
    has_handout: ClassVar[bool] = False

    @property
    def metrics(self) -> Mapping[str, Measure]:
        return {**(METRICS if self.sampled else {}), **self.readings}

    @property
    def columns(self) -> set[str]:
        return {*self.metrics, *SUMMARY_COLUMNS}

    @property
    def bounded(self) -> set[str]:
        return {*self.metrics, *(COUNTS if self.sampled else ())}

    def bound_mistake(self, figure: str, written: Sequence[object]) -> str | None:
        is_share = figure in self.metrics and self.metrics[figure].unit == "share"
        for text in (each for each in written if isinstance(each, str)):
            if is_share and parse_bound(text) > 1:
                return f"{figure} is a share, from 0 to 1; write {text}% if that is meant"
            if text.endswith("%") and not is_share:
                return f"{figure} is no share; write its bound without %"
        return None

    def unsupported(self, settings: S, backend: Backend | None = None) -> str | None:
        """Why these settings cannot be measured, anywhere or on that backend."""
        conflict = next(self.out_of_range(settings), None)
        return f"{conflict.setting}: {conflict.cause}" if conflict else None

    @abstractmethod
    def subject(self, settings: S) -> Subject: ...

    @abstractmethod
    def schemes(self, settings: S) -> dict[str, Any]:
        """The catalogue's row of each algorithm and KEM in use, for the provenance."""

    def programs(self, settings: S) -> list[AnyProgram]:
        """The name servers, resolvers and proxies that it runs."""
        return []

    def queries(self, settings: S, inputs: Inputs) -> int:
        """How many a trial sends."""
        return 0

    @abstractmethod
    def seconds(self, settings: S, inputs: Inputs, jobs: int, trials: int) -> float:
        """A rough forecast of what one of so many trials adds to a run. It is never a result."""

    @abstractmethod
    async def check_inputs(self, experiment: Experiment[S], inputs: Inputs) -> None:
        """Raises `InputError` for any mistake in the files that the experiment names."""

    @abstractmethod
    def check_machine(self, experiment: Experiment[S], backend: Backend, shaper: str | None) -> Backend:
        """Gives the backend as this run must use it. A run that is carried on names its shaper."""

    @abstractmethod
    async def run(self, run: Run, trials: list[Trial[S]]) -> None:
        """Tells the run's listener of each trial's end. After a cancellation, the rest have none."""

    def margins(self, settings: Mapping[str, str], figures: Figures) -> Margins:
        """Of the figures whose noise is known without repeating a trial. `settings` are flat."""
        return {}

    def measured(
        self, labels: Mapping[str, str], settings: Mapping[str, str], figures: Figures
    ) -> MeasuredCell:
        return MeasuredCell(labels, settings, figures, self.margins(settings, figures))

    @abstractmethod
    def headline(self, cells: Sequence[MeasuredCell]) -> str | None:
        """The run's answer, from one cell or more, in the experiment's order."""

    def marked_report(self, cells: Sequence[ReportedCell]) -> Report:
        return StandIns.of(cell.settings for cell in cells).mark(self.report(cells))

    def report(self, cells: Sequence[ReportedCell]) -> Report:
        """Tables and charts of the readings, which the command line, the API and the dashboard all show.

        Without cells it has every table and chart, empty, which tells the names of a run's files.
        """
        return Report(tables=[], charts=[])

    def handout(self, cells: Sequence[ReportedCell]) -> Handout | None:
        """None unless the kind has one, and something was measured."""
        return None
