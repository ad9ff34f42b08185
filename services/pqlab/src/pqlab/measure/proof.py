"""Which packets went to, or came from, an address that the server could not yet tell from a forged one."""

import numpy as np

from pqlab.measure.attribution import Batch
from pqlab.measure.columns import LARGEST, Column, reduce_by


def unproved_packets(batch: Batch) -> Column:
    """TCP proves an address by its handshake or a Fast Open cookie, and UDP by a cookie that the server gave (RFC 7873).

    QUIC does so by a token, or by the first packet that the asker sends once it has heard the server (RFC 9000, 8.1).
    """
    exchanges, packets, owners = batch.exchanges, batch.packets, batch.packets["exchange"]
    requests, entered_ns, left_ns = packets["is_request"], packets["entered_ns"], packets["left_ns"]
    is_new = (exchanges["proof"] != "earlier")[owners]
    udp = is_new & (packets["protocol"] == "udp")
    shakes_hands = (exchanges["proof"] == "handshake")[owners]
    # A cookie's socket serves one exchange, and a connection may serve several.
    sockets, groups = np.unique(np.where(shakes_hands, -1 - packets["flow"], owners), return_inverse=True)

    def first_arrival_ns(among: Column) -> Column:
        among = among & udp & (left_ns > 0)
        return np.asarray(reduce_by(np.minimum, groups[among], left_ns[among], len(sockets), LARGEST)[groups])

    cookie_ns = np.where(exchanges["cookie_ns"] > 0, exchanges["cookie_ns"], LARGEST)[owners]
    proving_ns = np.where(shakes_hands, first_arrival_ns(~requests), cookie_ns)
    proved_ns = first_arrival_ns(requests & (entered_ns >= proving_ns))
    is_early = entered_ns < np.where(requests, proving_ns, proved_ns)
    return np.asarray((is_new & packets["syn"]) | (udp & is_early))
