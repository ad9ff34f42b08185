"""What a key delivery asks of the signer, and what it does to a zone's DNSKEY answer."""

from pqlab.experiment.keys import Key
from pqlab.experiment.levels import ZonePlan, plan_zones
from pqlab.experiment.settings import Settings


def web_server_name(zone: ZonePlan) -> str | None:
    """Each name server's host has a web server. Several need a name, so that the resolver can fail over."""
    if len(zone.servers) > 1 and zone.catalogue.key_delivery(zone.signing.key_delivery).needs_web_server:
        return f"pqlab-keys.{zone.origin.removeprefix('.')}"
    return None


def _base_url(zone: ZonePlan) -> str:
    """An address spares the resolver a look-up, as glue does."""
    if name := web_server_name(zone):
        return f"http://{name.removesuffix('.')}/"
    return f"http://[{zone.address}]/" if ":" in zone.address else f"http://{zone.address}/"


def signer_options(zone: ZonePlan) -> list[str]:
    signing = zone.signing
    delivery = zone.catalogue.key_delivery(signing.key_delivery)
    if delivery.reference_bytes is None:
        return []
    options = [f"--key-delivery={delivery.id}", *(f"--keep-inline={id_}" for id_ in signing.kept_inline())]
    if delivery.needs_chunk_size:
        options.append(f"--key-chunk-size={signing.key_chunk_size}")
    if delivery.needs_web_server:
        options.append(f"--key-url={_base_url(zone)}")
    return options


def key_field_bytes(zone: ZonePlan, key: Key) -> int:
    """In the DNSKEY set: the key itself, or the reference to it."""
    if not zone.signing.is_by_reference(key):
        return zone.catalogue.algorithm(key.algorithm).public_key_bytes
    delivery = zone.catalogue.key_delivery(zone.signing.key_delivery)
    return (delivery.reference_bytes or 0) + len(_base_url(zone)) * delivery.needs_web_server


def fetched_key_sizes(zone: ZonePlan) -> list[int]:
    keys = (key for key in zone.signing.served_keys() if key.published and zone.signing.is_by_reference(key))
    return [zone.catalogue.algorithm(key.algorithm).public_key_bytes for key in keys]


def unsupported_references(settings: Settings) -> str | None:
    """A stock resolver passes over a reference. That is a result only where it does not know the algorithm."""
    for zone in plan_zones(settings) if settings.is_stock else []:
        for key in zone.signing.own_keys():
            if zone.signing.is_by_reference(key) and not key.post_quantum:
                return (
                    f"{settings.resolver} validates {key.algorithm}, but cannot fetch its keys "
                    f"by key_delivery {zone.signing.key_delivery}"
                )
    return None
