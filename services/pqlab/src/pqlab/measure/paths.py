"""Which path the zone of a query lies behind."""

from collections.abc import Mapping

import pyarrow as pa

from pqlab.experiment.levels import leaf_of


def path_column(answers: pa.Table, by_leaf: Mapping[str, str]) -> list[str | None]:
    """By the zone, and not by the packets: a query that failed before it sent any still counts against its path."""
    if not by_leaf:
        return [None] * len(answers)
    questions = zip(answers["name"].to_pylist(), answers["type"].to_pylist(), strict=True)
    return [by_leaf.get(leaf_of(str(name), str(type_), by_leaf) or "") for name, type_ in questions]
