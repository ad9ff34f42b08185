"""What every route works with."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request

from pqlab.kinds.machine import Machine, default_jobs
from pqlab.service.options import Options
from pqlab.store.store import Store
from pqlab.testbed.backend import Backend


@dataclass(frozen=True)
class Lab:
    options: Options
    store: Store
    backend: Backend

    @cached_property
    def machine(self) -> Machine:
        """The scheduler's. Routes only read its `jobs`."""
        return Machine(self.options.jobs or default_jobs())


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


TheLab = Annotated[Lab, Depends(_lab)]
