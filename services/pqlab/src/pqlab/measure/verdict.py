"""Why a trial's numbers cannot be reported."""

from pqlab.system.errors import PqlabError


class Disturbed(PqlabError):
    """A busy machine may be the cause, so the trial deserves another run, alone."""


class Busy(Disturbed):
    """The machine ran the testbed late, so the advice is to stop other programs."""
