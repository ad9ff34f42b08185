"""What an experiment of one kind may say. It is all that the loader knows of a kind."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar, Generic, TypeVar

from pqlab.experiment.conflict import Conflict
from pqlab.parsing.sections import Section

DEFAULT_KIND = "resolution"
S = TypeVar("S", bound=Section)


class Vocabulary(ABC, Generic[S]):
    id: ClassVar[str]
    settings: type[S]
    # By setting: a label, what it means, and the unit of a plain number.
    words: ClassVar[Mapping[str, tuple[str, ...]]]

    @property
    @abstractmethod
    def columns(self) -> set[str]:
        """The names of figures in its tables, which no axis may have."""

    @property
    @abstractmethod
    def bounded(self) -> set[str]:
        """The figures of a cell that `expect` can bound."""

    @abstractmethod
    def bound_mistake(self, figure: str, written: Sequence[object]) -> str | None:
        """Why these bounds, as the file writes them, cannot be meant for that figure."""

    def mistakes(self, settings: S) -> Iterator[Conflict]:
        """Contradictions: bad input wherever they stand."""
        return iter(())

    def out_of_range(self, settings: S) -> Iterator[Conflict]:
        """Limits that one setting puts on another. A matrix may cross them; a whole experiment may not."""
        return iter(())
