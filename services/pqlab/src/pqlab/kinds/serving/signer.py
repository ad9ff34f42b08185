"""Signs with stand-ins of the algorithms' exact sizes. A name server does no cryptography, so it cannot tell."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from pqlab import pqdns
from pqlab.experiment.algorithms import StandIn, catalogue_of
from pqlab.kinds.serving.material import Unsigned
from pqlab.kinds.zone import ZoneSettings, suite_of
from pqlab.system.errors import PqlabError

# The most that the four servers took where signatures are most of a zone. With small ones they take more.
_MEMORY_PER_SIGNED_BYTE = 1.25
_ADVICE = "set sample, such as to 20,000 names"


@dataclass(frozen=True)
class Signer:
    # Of `pqdns sign` and `pqdns estimate`.
    options: list[str]

    @classmethod
    def of(cls, settings: ZoneSettings) -> Self:
        names = {id_: f"sized-{number}" for number, id_ in enumerate(settings.algorithm_ids)}
        stand_ins = {
            names[row.id]: StandIn.model_validate(
                {"public_key_bytes": row.public_key_bytes, "signature_bytes": row.lone_signature_bytes}
            )
            for row in map(settings.catalogue.algorithm, names)
        }
        others = (names.get(id_ or "") for id_ in (settings.ksk_algorithm, settings.hybrid))
        suite = suite_of(names[settings.algorithm], *others)
        return cls([*catalogue_of(stand_ins).options(), *settings.signing_options(suite)])

    async def _estimate(self, zone: Unsigned, folder: Path) -> Any:
        report = await pqdns.call("estimate", *zone.arguments, *self.options, f"--folder={folder}")
        return report | report["cases"][0]

    async def signed_bytes(self, zone: Unsigned, folder: Path) -> int:
        """An estimate, without signing."""
        return int((await self._estimate(zone, folder))["output_bytes"])

    async def refuse_what_cannot_fit(self, zone: Unsigned, folder: Path, *, is_served_here: bool) -> None:
        estimate = await self._estimate(zone, folder)
        refusal, free_bytes = estimate["refusal"], estimate["free_memory_bytes"]
        # It names verifying only if signing fits.
        if refusal and not refusal.startswith("verifying"):
            raise PqlabError(f"refused before signing: {refusal}; {_ADVICE}")
        needed_bytes = estimate["output_bytes"] * _MEMORY_PER_SIGNED_BYTE
        if is_served_here and free_bytes and needed_bytes > free_bytes:
            sizes = f"about {needed_bytes / 1e9:.1f} GB of memory, and {free_bytes / 1e9:.1f} GB are free"
            raise PqlabError(f"refused before signing: a name server may need {sizes}; {_ADVICE}")

    async def sign(self, zone: Unsigned, output: Path) -> Any:
        """Gives the report of `pqdns sign`."""
        return await pqdns.call("sign", *zone.arguments, *self.options, f"--output={output}", "--json")
