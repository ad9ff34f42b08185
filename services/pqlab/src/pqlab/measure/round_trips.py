"""Round trips, counted from packets: the longest chain of request and reply until the answer is whole."""

from heapq import heappop, heappush

import numpy as np

from pqlab.measure.columns import Column, Columns, run_starts


def count_round_trips(packets: Columns, finished_ns: Column) -> tuple[Column, Column]:
    """Those of each exchange; and which one each packet belongs to, from 1. Closing packets and ICMP have 0.

    A request is one deeper than the deepest reply that had arrived when it left. A reply is as deep as
    the deepest request that had arrived when it left. A bare acknowledgement from the server tells the
    asker nothing, so it starts no new round trip. Nor do the fragments of a datagram that lost one, nor a
    copy that the link made, which arrives with its original.
    """
    indexes, arrivals = _moments(packets, finished_ns[packets["exchange"]])
    exchanges, requests = packets["exchange"].tolist(), packets["is_request"].tolist()
    flags = packets["tcp_flags"]
    informs = ((packets["payload_bytes"] > 0) | ((flags != "A") & (flags != ""))).tolist()
    at_asker, at_server, depths = [0] * len(finished_ns), [0] * len(finished_ns), [-1] * packets.rows
    for index, arrives in zip(indexes.tolist(), arrivals.tolist(), strict=True):
        exchange = exchanges[index]
        if depths[index] < 0:
            depths[index] = at_asker[exchange] + 1 if requests[index] else at_server[exchange]
        if arrives and requests[index]:
            at_server[exchange] = max(at_server[exchange], depths[index])
        elif arrives and informs[index]:
            at_asker[exchange] = max(at_asker[exchange], depths[index])
    totals, trips = np.array(at_asker, int), np.array(depths, int)
    return totals, np.where((trips > 0) & (trips <= totals[packets["exchange"]]), trips, 0)


def _moments(packets: Columns, until_ns: Column) -> tuple[Column, Column]:
    """In order of time: which packet, and whether it arrives or leaves. In a tie, arrivals come first."""
    counted, delivered = packets["protocol"] != "icmp", packets["left_ns"] > 0
    read = counted & delivered & ~packets["is_copy"] & (packets["left_ns"] <= until_ns)
    fragments, datagrams = datagrams_of(packets, np.ones(packets.rows, bool))
    read[fragments[np.isin(datagrams, datagrams[~delivered[fragments]])]] = False
    arriving, leaving = np.flatnonzero(read), np.flatnonzero(counted & (packets["entered_ns"] <= until_ns))
    times_ns = np.concatenate([packets["left_ns"][arriving], packets["entered_ns"][leaving]])
    order = np.argsort(times_ns, kind="stable")
    return np.concatenate([arriving, leaving])[order], order < len(arriving)


def datagrams_of(packets: Columns, among: Column) -> tuple[Column, Column]:
    """Each IP fragment's index, and a number for its datagram. The kernel sends them in a row, from offset 0."""
    found = np.flatnonzero(among & (packets["fragment_offset"] >= 0) & ~packets["is_copy"])
    keys = [packets[name][found] for name in ("fragment_offset", "entered_ns", "is_request", "exchange")]
    found = found[np.lexsort(keys)]
    return found, np.cumsum((packets["fragment_offset"][found] == 0) | run_starts(packets["exchange"][found]))


def chain_lengths(exchanges: Columns, lengths: Column) -> Column:
    """The longest chain of its query's exchanges that ends with each. Those that overlap do not add up."""
    chains: list[int] = []
    # The finish and chain of those that had not ended when the latest began. A key in chunks makes thousands.
    running: list[tuple[int, int]] = []
    columns = run_starts(exchanges["query"]), exchanges["started_ns"], exchanges["finished_ns"], lengths
    for is_first, started_ns, finished_ns, length in zip(*(each.tolist() for each in columns), strict=True):
        if is_first:
            running, before = [], 0
        while running and running[0][0] <= started_ns:
            before = max(before, heappop(running)[1])
        chains.append(before + length)
        heappush(running, (finished_ns, chains[-1]))
    return np.array(chains, int)
