"""`level`: the values of one column, or of several together, as the items."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int32s
from basketry.data.grouping import (
    BLANK,
    ColumnGroups,
    as_items,
    column_name,
    combinations,
    commonest_values,
)
from basketry.data.lines import Column, Lines
from basketry.data.names import name_order
from basketry.hints import Hint
from basketry.suggestions import quote_names

LEVEL_SEPARATOR = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
# In a parent column, at most this share of the products differ from most of those of their name.
_MOST_EXCEPTIONS = 0.1
_EXAMPLES = 3


def level_items(lines: Lines, names: Sequence[str]) -> ColumnGroups:
    """A line that is blank in any of the columns has no item."""
    distinct = dict.fromkeys(column_name(lines, name, "level") for name in names)
    parts = [as_items(lines, name, "level") for name in distinct]
    if len(parts) == 1:
        return parts[0]
    per = parts[0].column.per
    cells = [part.column.codes for part in parts]
    if any(part.column.per != per for part in parts):
        everything = np.arange(len(lines.items)), np.arange(len(lines)), np.diff(lines.offsets)
        per, cells = "line", [lines.cells(part.column, *everything) for part in parts]
    values = [part.of_text.take(own) for part, own in zip(parts, cells, strict=True)]
    numbers, firsts = combinations(values)
    texts = [part.names.take(own[firsts]) for part, own in zip(parts, values, strict=True)]
    joined = pc.binary_join_element_wise(*texts, pa.scalar(LEVEL_SEPARATOR, pa.large_string()))
    # Values that hold the separator themselves can join into equal texts, which become one.
    with_blank = pa.concat_arrays([pa.array([""], pa.large_string()), joined])
    column = Column(per, joined, numbers - BLANK).with_texts(with_blank)
    order = name_order(column.texts[1:])
    of_text = np.insert(np.argsort(order), 0, BLANK).astype(np.int32)
    return ColumnGroups(column, column.texts[1:].take(order), of_text)


def merged_names_hints(
    lines: Lines, request: str, level: ColumnGroups, is_selected: Flags
) -> Iterator[Hint]:
    """A hint if the selected products have one name at this level under several parents.

    The parent is the finest of the coarser columns that the name nearly always decides.
    """
    groups = level.of_text.take(level.column.codes)[is_selected]
    coarser = [
        name
        for name, column in lines.columns.items()
        if column.per == "item" and len(column.texts) < len(level.column.texts)
    ]
    for parent in sorted(coarser, key=lambda name: -len(lines.columns[name].texts)):
        parents = as_items(lines, parent, "level")
        values = parents.of_text.take(parents.column.codes)[is_selected]
        usual = commonest_values(groups, values, len(level.names))
        if np.count_nonzero(values != usual[groups]) > _MOST_EXCEPTIONS * len(groups):
            continue
        if len(merged := _with_several(groups, values)):
            own = column_name(lines, request, "level")
            examples = level.names.take(merged[:_EXAMPLES]).to_pylist()
            yield Hint(
                "level_merges_names",
                f"level={own} makes one item of a name that is under several values of {parent}. "
                f"There are {len(merged):,} of those, such as {quote_names(examples)}. To keep "
                f"them apart, send level={parent} and level={own}.",
                {"parent": parent, "names": len(merged), "examples": examples},
                change={"level": [parent, own]},
            )
            return


def _with_several(groups: Int32s, parents: Int32s) -> Int32s:
    """The groups that have several parents, those with the most first."""
    _, firsts = combinations([groups, parents])
    counts = np.bincount(groups[firsts])
    return np.argsort(-counts, kind="stable")[: np.count_nonzero(counts > 1)].astype(np.int32)
