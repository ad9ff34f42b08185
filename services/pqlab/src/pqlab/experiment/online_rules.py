"""What cannot be signed online."""

from pqlab.experiment.levels import most_leaves_on_a_server, plan_zones
from pqlab.experiment.settings import Settings

# Each key is an argument of the sidecar, which checks it before it starts.
_MAX_LEAVES = 1000


def unsupported_online(settings: Settings) -> str | None:
    catalogue = settings.catalogue
    for zone in (zone for zone in plan_zones(settings) if zone.has_keys_online):
        signers = [catalogue.algorithm(key.algorithm) for key in zone.signing.own_keys() if key.signs_data]
        causes = {
            "it is the work of the server's sidecar; set server_sidecar to true": not settings.server_sidecar,
            f"{zone.delivery} already works online, and would replace each fresh signature with a MAC": zone.kem,
            "MTL mode signs a ladder over a whole zone, and one answer has nothing to share it with": any(
                algorithm.ladder for algorithm in signers
            ),
            f"a sidecar holds the keys of at most {_MAX_LEAVES:,} leaves": zone.level == "leaf"
            and most_leaves_on_a_server(settings) > _MAX_LEAVES,
        }
        if cause := next((cause for cause, applies in causes.items() if applies), None):
            what = "be signed online" if zone.signs_online else "sign compact denials online"
            return f"the {zone.level} zone cannot {what}: {cause}"
    return None
