"""What every route works with."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request

from pqlab.service.options import Options
from pqlab.store.store import Store
from pqlab.testbed.backend import Backend


@dataclass(frozen=True)
class Lab:
    options: Options
    store: Store
    backend: Backend


async def _lab(request: Request) -> Lab:
    lab: Lab = request.app.state.lab
    return lab


TheLab = Annotated[Lab, Depends(_lab)]
