"""Errors whose text is meant for the user."""

from collections.abc import Sequence


class PqlabError(Exception):
    """The work failed: exit status 1."""


class InputError(PqlabError):
    """The user's input is at fault: exit status 2. The text names the place and the cause."""


class SettingError(InputError):
    """Mistakes in an experiment, each as its line, its dotted setting if it has one, and its cause."""

    def __init__(self, source: str, mistakes: Sequence[tuple[int, str | None, str]]) -> None:
        super().__init__("\n".join(f"{source}:{line}: {cause}" for line, _, cause in mistakes))
        self.mistakes = mistakes
