"""Data as people hold it (arrays, lists, DataFrames), turned into arrays of finite floats."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from autograd import Node, Value
from autograd.backward.deferred import input_leaf
from autograd.graph.conversion import holds_nodes, stack_nested

COLUMNS_SHOWN = 6
FEW_ENTRIES = 1 << 15
TEXT_COLUMNS = "Drop text columns, or encode them with nn.one_hot or pandas.get_dummies"
_FLOATS = np.dtype(np.float64), np.dtype(np.float32)


def column_names(data: Any) -> list[str] | None:
    """A DataFrame's column names, if they are all text."""
    names = list(getattr(data, "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def column_keys(data: Any) -> list[Any] | None:
    """A DataFrame's column names of any type, in a form that can be saved."""
    names = [x.item() if isinstance(x, np.number) else x for x in getattr(data, "columns", ())]
    return [x if isinstance(x, str | int | float) else str(x) for x in names] or None


def numbers(
    data: Any,
    name: str = "X",
    dtype: Any = None,
    columns: Sequence[Any] | None = None,
    for_text: str = TEXT_COLUMNS,
) -> np.ndarray:
    """`data` as a C-ordered float array, copied only if it is not one already.

    A DataFrame is read in the order of `columns`. Any cell that is not a finite number is an error.

    >>> numbers([[1, True], [3, 4]])
    array([[1., 1.],
           [3., 4.]])
    """
    ready = type(data) is np.ndarray and data.dtype in _FLOATS and data.flags.c_contiguous
    if ready and (dtype is None or data.dtype == dtype) and is_finite(data):
        return data
    data = by_name(plain(data), name, columns)
    if hasattr(data, "toarray"):
        raise TypeError(f"{name} is a sparse matrix, and models need dense data. Use .toarray()")
    if _is_masked(data):
        data = np.ma.filled(data.astype(float), np.nan)
    # Columns of several types would meet in one array of Python objects, so read those one by one.
    mixed = hasattr(data, "iloc") and data.ndim == 2 and len(set(data.dtypes)) > 1
    cells = data if mixed else _cells(data, name)
    if dtype is None:
        dtype = np.float32 if not mixed and cells.dtype == np.float32 else np.float64
    try:
        with np.errstate(all="ignore"):
            if mixed:
                array = np.empty(data.shape, dtype)
                for j, (_, column) in enumerate(data.items()):
                    array[:, j] = _floats(np.asarray(column), dtype)
            else:
                array = _floats(cells, dtype)
        if is_finite(array):
            return array
    except (TypeError, ValueError, OverflowError):
        pass
    raise ValueError(_bad_cells(data, name, np.dtype(dtype), for_text))


def is_finite(array: np.ndarray) -> bool:
    """Whether every entry is finite."""
    if array.size < FEW_ENTRIES:
        return np.count_nonzero(np.isfinite(array)) == array.size
    with np.errstate(all="ignore"):  # the sum needs no memory, and is finite only if they all are
        return math.isfinite(np.einsum("i->", array.ravel())) or bool(np.isfinite(array).all())


def integers(data: Any, columns: Sequence[Any] | None = None, kinds: str = "iu") -> Any:
    """`data` as an array of integers, or None if it holds anything else."""
    if isinstance(data, Node):  # which holds integers only while `jit` traces it
        return data if data.shape and data.dtype.kind in "iu" else None
    if type(data) is np.ndarray:
        return data if data.ndim and data.dtype.kind in kinds else None
    if _is_masked(data) or hasattr(data, "toarray"):
        return None
    data = by_name(data, "the input", columns)
    if hasattr(data, "columns") and any(getattr(t, "kind", "i") not in kinds for t in data.dtypes):
        return None
    cells = _cells(data, "the input")
    return cells if cells.ndim and cells.dtype.kind in kinds else None


def plain(data: Any) -> Any:
    """The numbers of a node or of a list of nodes. Anything else passes unchanged."""
    return as_node(data).data if _has_nodes(data) else data


def as_node(
    data: Any, name: str = "the input", dtype: Any = None, columns: Sequence[Any] | None = None
) -> Any:
    """A node as it is, a list of nodes stacked, and plain data as a new leaf."""
    if isinstance(data, Node):
        return data
    if _has_nodes(data):
        return stack_nested(data)
    array = numbers(data, name, dtype, columns)
    return input_leaf(array) if array.ndim else Value(array.item())


def check_rows(**tables: Any) -> int:
    """The number of rows, which must be the same in each table and more than none."""
    for name, table in tables.items():
        sized = hasattr(table, "__len__") and getattr(table, "shape", None) != ()
        if not sized or isinstance(table, dict | set | str):
            raise TypeError(
                f"{name} must have one row for each example, but it is a "
                f"{type(table).__name__}. Pass an array, a list or a DataFrame"
            )
    (first, leader), *others = tables.items()
    for name, table in others:
        if len(table) != len(leader):
            raise ValueError(
                f"{first} has {len(leader)} rows but {name} has {len(table)}. Each example needs "
                "one row in both: if you dropped rows from one, drop them from the other"
            )
        if hasattr(table, "iloc") and hasattr(leader, "iloc"):
            a, b = leader.index, table.index
            if not a.equals(b) and a.is_unique and b.is_unique and a.isin(b).all():
                raise ValueError(
                    f"{first} and {name} have the same index in different orders, so their rows "
                    f"may not belong together. Pass {name}.loc[{first}.index] to match them by "
                    f"index, or {name}.to_numpy() to match them by position"
                )
    if not len(leader):
        raise ValueError(f"{first} is empty. Check any filter or dropna() that produced it")
    return len(leader)


def _is_masked(data: object) -> bool:
    return isinstance(data, np.ndarray) and hasattr(data, "mask")  # np.ma is slow to import


def _has_nodes(data: Any) -> bool:
    return isinstance(data, Node | list | tuple | np.ndarray) and holds_nodes(data)


def by_name(data: Any, name: str, columns: Sequence[Any] | None) -> Any:
    """A DataFrame with those columns in that order. Anything else passes unchanged."""
    if columns is None:
        return data
    if hasattr(data, "iloc") and data.ndim == 1 and set(columns) <= set(data.index):
        is_row = len(data) == len(columns) or any(isinstance(x, str) for x in columns)
        return data.loc[list(columns)] if is_row else data
    found = column_keys(data)
    if found is None or found == list(columns):
        return data
    # 0, 1, 2, … are what pandas calls columns that have no names.
    unnamed = any(list(x) == list(range(len(x))) for x in (found, columns))
    if unnamed and set(found) != set(columns):
        return data
    if repeated := [column for column in columns if found.count(column) > 1]:
        raise ValueError(f"{name} has several columns called {repeated[0]!r}. Rename them")
    if missing := [column for column in columns if column not in found]:
        raise ValueError(
            f"{name} lacks the columns {missing}, which the model was fitted with; it has {found}. "
            "Add or rename them, or pass .to_numpy() to take the columns by position"
        )
    places = [found.index(column) for column in columns]
    return data.iloc[:, places] if hasattr(data, "iloc") else data[list(columns)]


def _cells(data: Any, name: str) -> np.ndarray:
    try:
        return np.asarray(data)
    except ValueError:
        shapes = [np.shape(np.asarray(row, object)) for row in data]
        i = next((i for i, shape in enumerate(shapes) if shape != shapes[0]), 0)
        raise ValueError(
            f"the rows of {name} differ in length: row 0 has shape {shapes[0]} and row {i} has "
            f"{shapes[i]}. Give every example the same number of entries"
        ) from None


def _floats(cells: np.ndarray, dtype: Any) -> np.ndarray:
    if cells.dtype.kind in "cmMV":  # NumPy would convert these, to nonsense
        raise TypeError
    return np.asarray(cells, dtype, order="C")


def _fault(cell: Any, dtype: np.dtype, for_text: str) -> tuple[str, str] | None:
    """What is wrong with a cell, and the repair."""
    if str(cell).strip() in ("", "None", "nan", "<NA>", "NaT", "--"):
        return (
            "a missing value (NaN)",
            "Drop rows with missing values (dropna), or fill them in (fillna)",
        )
    try:
        if abs(float(cell)) <= float(np.finfo(dtype).max):
            return None
    except (TypeError, ValueError, OverflowError):
        if isinstance(cell, str | bytes):
            return f"the text {cell!r}", for_text
        return f"the {type(cell).__name__} {cell}", "Convert other types to real numbers"
    return f"{cell}, which is not finite in {dtype}", "Drop or rescale such values"


def _bad_cells(data: Any, name: str, dtype: np.dtype, for_text: str) -> str:
    """A message with the first bad cell of each column that has one."""
    cells = np.atleast_1d(np.asarray(data))
    series = hasattr(data, "iloc") and data.ndim == 1
    columns = [data.name] if series else list(getattr(data, "columns", ()))
    faults: list[str] = []
    repairs: dict[str, None] = {}
    for j, column in enumerate(cells.reshape(len(cells), -1).T):
        suspects: Any = range(len(column))
        if column.dtype.kind == "f":
            suspects = np.flatnonzero(~(abs(column) <= np.finfo(dtype).max))
        for i in suspects:
            cell = column[i].item() if column.dtype.kind in "USc" else column[i]
            if fault := _fault(str(cell) if column.dtype.kind in "mM" else cell, dtype, for_text):
                place = f"row {i}"
                if hasattr(data, "iloc") and data.index[i] != i:
                    place += f" (index {data.index[i]})"
                if cells.ndim > 1 or (columns and columns[0] is not None):
                    place = f"column {columns[j] if columns else j!r}, {place}"
                faults.append(f"{place} has {fault[0]}")
                repairs[fault[1]] = None
                break
        if len(faults) == COLUMNS_SHOWN:
            break
    return f"{name} must hold finite numbers, but {'; '.join(faults)}. {'. '.join(repairs)}"
