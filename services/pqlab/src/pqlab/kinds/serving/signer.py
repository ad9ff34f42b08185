"""Signs with stand-ins of the algorithms' exact sizes. A name server does no cryptography, so it cannot tell."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pqlab import pqdns
from pqlab.experiment.algorithms import StandIn, catalogue_of
from pqlab.kinds.serving.material import Unsigned
from pqlab.kinds.serving.settings import ServingSettings
from pqlab.kinds.zone import suite_of
from pqlab.system.errors import PqlabError


@dataclass(frozen=True)
class Signer:
    # Of `pqdns sign` and `pqdns estimate`.
    options: list[str]

    @classmethod
    def of(cls, settings: ServingSettings) -> Self:
        names = {id_: f"sized-{number}" for number, id_ in enumerate(settings.algorithm_ids)}
        stand_ins = {
            names[row.id]: StandIn.model_validate(
                {"public_key_bytes": row.public_key_bytes, "signature_bytes": row.lone_signature_bytes}
            )
            for row in map(settings.catalogue.algorithm, names)
        }
        others = (names.get(id_ or "") for id_ in (settings.ksk_algorithm, settings.hybrid))
        suite = suite_of(names[settings.algorithm], *others)
        case = [f"--algorithm={suite}", f"--layout={settings.keys}", f"--denial={settings.denial}"]
        return cls([*catalogue_of(stand_ins).options(), *case])

    async def estimate(self, zone: Unsigned, folder: Path) -> Any:
        return (await pqdns.call("estimate", *zone.arguments, *self.options, f"--folder={folder}"))["cases"][0]

    async def sign(self, zone: Unsigned, output: Path) -> Any:
        """Gives the report of `pqdns sign`."""
        refusal = (await self.estimate(zone, output.parent))["refusal"]
        # It names verifying only if signing fits.
        if refusal and not refusal.startswith("verifying"):
            raise PqlabError(f"refused before signing: {refusal}; set sample, such as to 20,000 names")
        return await pqdns.call("sign", *zone.arguments, *self.options, f"--output={output}", "--json")
