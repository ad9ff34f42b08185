"""Which packets went to, or came from, an address that the server could not yet tell from a forged one."""

import numpy as np

from pqlab.measure.attribution import Batch
from pqlab.measure.columns import LARGEST, Column, reduce_by


def unproved_packets(batch: Batch) -> Column:
    """TCP proves an address by its handshake, and UDP by a cookie that the server gave (RFC 7873).

    A cookie proves nothing where the answer needed no fragments, as the server sends that to anyone.
    """
    exchanges, packets, owners = batch.exchanges, batch.packets, batch.packets["exchange"]
    cookie_ns = np.where(exchanges["used"] & (exchanges["cookie_ns"] > 0), exchanges["cookie_ns"], LARGEST)[
        owners
    ]
    udp, entered_ns, left_ns = packets["protocol"] == "udp", packets["entered_ns"], packets["left_ns"]
    proves = udp & packets["is_request"] & (entered_ns >= cookie_ns) & (left_ns > 0)
    proved_ns = reduce_by(np.minimum, owners[proves], left_ns[proves], exchanges.rows, LARGEST)[owners]
    early = entered_ns < np.where(packets["is_request"], cookie_ns, proved_ns)
    return np.asarray(packets["syn"] | (udp & early))
