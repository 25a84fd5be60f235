"""A data set's columns as values of its items, such as their categories."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from basketry.data import grouping
from basketry.data.names import NameIndex
from basketry.data.selection import SelectedLines
from basketry.results.selection_table import resolve_columns


def commonest_values(selected: SelectedLines, column: str) -> pa.DictionaryArray:
    """For each of `item_names`, its group as for `across` and `within`, or else the blank."""
    groups = selected.item_groups(column, "columns")
    values = grouping.as_items(selected.lines, column, "columns").names
    with_blank = pa.concat_arrays([values, pa.array([""], values.type)])
    codes = np.where(groups == grouping.BLANK, len(values), groups)
    return pa.DictionaryArray.from_arrays(codes, with_blank)


def item_columns(
    selected: SelectedLines, names: pa.LargeStringArray, columns: Sequence[str]
) -> dict[str, pa.LargeStringArray]:
    """Each column's value for each of a result's `names`. It is blank for one that is unknown."""
    index = NameIndex(selected.item_names, exact=selected.lines.exact_names)
    positions = np.array(index.find(names.to_pylist()), np.int64)
    known = pa.array(positions, mask=positions < 0)
    return {
        name: commonest_values(selected, name).take(known).dictionary_decode().fill_null("")
        for name in resolve_columns(selected, columns)
    }
