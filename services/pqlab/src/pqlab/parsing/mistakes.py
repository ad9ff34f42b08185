"""What is wrong with an experiment's text, and where."""

from dataclasses import dataclass

from pqlab.system.errors import InputError

MAX_MISTAKES = 100


@dataclass(frozen=True)
class Place:
    """Lines and columns count from 1, in Unicode code points. Without a column, it is the whole line."""

    line: int
    column: int | None = None
    # Just past the last character. Without it, the place runs to the end of the line.
    end_column: int | None = None


@dataclass(frozen=True)
class Mistake:
    place: Place
    cause: str
    # Dotted.
    setting: str | None = None


class DocumentError(InputError):
    def __init__(self, source: str, mistakes: list[Mistake]) -> None:
        super().__init__("\n".join(f"{source}:{each.place.line}: {each.cause}" for each in mistakes))
        self.mistakes = mistakes


class Mistakes:
    """Those of one file. Every cell of a matrix meets a shared mistake again, so the first at a place stands."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._found: dict[tuple[Place, str | None], Mistake] = {}

    def __len__(self) -> int:
        return len(self._found)

    def has(self, place: Place, setting: str | None) -> bool:
        return (place, setting) in self._found

    def add(self, place: Place, cause: str, setting: str | None = None) -> None:
        """Raises `DocumentError` once there are too many to read."""
        if len(self) == MAX_MISTAKES and not self.has(place, setting):
            raise self.ending_at(place, f"the check stops here, after {MAX_MISTAKES} mistakes")
        self._found.setdefault((place, setting), Mistake(place, cause, setting))

    def ending_at(self, place: Place, cause: str, setting: str | None = None) -> DocumentError:
        """With a last one, past which nothing can be checked."""
        return self._error([*self._found.values(), Mistake(place, cause, setting)])

    def raise_any(self) -> None:
        if self._found:
            raise self._error(list(self._found.values()))

    def _error(self, found: list[Mistake]) -> DocumentError:
        found.sort(key=lambda each: (each.place.line, each.place.column or 0))
        return DocumentError(self._source, found)
