"""What the kinds share that ask a zone a file's queries."""

from typing import TypeVar

from pqlab.experiment.model import Experiment
from pqlab.kinds.sizes.settings import SizesSettings
from pqlab.kinds.zone import ZoneKind
from pqlab.zones.inputs import Inputs

S = TypeVar("S", bound=SizesSettings)


class QueriedZoneKind(ZoneKind[S]):
    async def check_inputs(self, experiment: Experiment[S], inputs: Inputs) -> None:
        await super().check_inputs(experiment, inputs)
        for settings in (cell.settings for cell in experiment.cells):
            if settings.queries.file:
                await inputs.recording(settings.queries.file, settings.zone.name or ".")
