"""Records by the column, as an object for each packet costs more than the query did."""

from dataclasses import is_dataclass
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Column = NDArray[Any]
LARGEST = np.iinfo(np.int64).max
_TYPES: dict[type, Any] = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def schema_of(record: type) -> pa.Schema:
    hints = get_type_hints(record).items()
    return pa.schema(pa.field(name, _type_of(hint), isinstance(hint, UnionType)) for name, hint in hints)


def _type_of(hint: Any) -> Any:
    if isinstance(hint, UnionType):
        return _type_of(get_args(hint)[0])
    if get_origin(hint) is list:
        return pa.list_(_type_of(get_args(hint)[0]))
    return pa.struct(list(schema_of(hint))) if isinstance(hint, type) and is_dataclass(hint) else _TYPES[hint]


class Columns(dict[str, Column]):
    """A table's columns as arrays, each made when first read. A null integer is -1: NaN would round times."""

    def __init__(self, table: pa.Table) -> None:
        self.table, self.rows = table, table.num_rows

    def __missing__(self, name: str) -> Column:
        column: Any = self.table[name]
        self[name] = (column.fill_null(-1) if column.type == pa.int64() else column).to_numpy()
        return self[name]

    def has(self, name: str) -> Column:
        """Where a text is neither null nor empty, or a flag is set."""
        return self[name].astype(bool)

    def items_of(self, name: str) -> tuple["Columns", Column]:
        """What a column of lists holds, and the row of each item."""
        lists: Any = self.table[name].combine_chunks()
        return Columns(pa.Table.from_struct_array(lists.flatten())), lists.value_parent_indices().to_numpy()


def reduce_by(operation: np.ufunc, groups: Column, values: Column, count: int, initial: int = 0) -> Column:
    """One integer for each of `count` groups, numbered from 0."""
    reduced = np.full(count, initial)
    operation.at(reduced, groups, values.astype(np.int64))
    return reduced


def run_starts(keys: Column) -> Column:
    """Where a key differs from the one before."""
    starts = np.ones(len(keys), bool)
    starts[1:] = keys[1:] != keys[:-1]
    return starts
