"""Result tables: Arrow record batches, in the default order, that refer to items by code.

A code is a position in the result's `names`, held in the narrowest integer type that fits. Codes
ascend within a set, and so do the names that they stand for.

A column that is declared here is stored, shown in every page and download, and can be sorted and
filtered by. Measures are not stored: they are computed from the counts when they are read.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyarrow as pa

TableKind = Literal["itemsets", "rules", "comparison"]


SET = pa.list_(pa.int32())
"""Item codes, in any of CODE_TYPES."""
MASK = pa.uint64()
"""A SET in another form, for a table with few names: code `c` is bit `c`."""
MASKS_ENDING = "_masks"
"""After the name of a column of sets, this reads it in that form."""
SEGMENT = pa.uint32()
"""A position in the table's `segments`."""
COUNT = pa.int32()
NUMBER = pa.float64()
FLAG = pa.bool_()


class StoredColumn(NamedTuple):
    type: pa.DataType
    description: str
    only_if: str = ""
    """For an optional column: when rows have it."""

    @property
    def is_optional(self) -> bool:
        return bool(self.only_if)


_WITH_MONEY = "the data set was read with value_column or price_column"
_WITH_OTHER_MONEY = f"they are a comparison's, and {_WITH_MONEY}"
_WITH_SEGMENTS = "they are a comparison's, made with segment_by"

_COUNT = StoredColumn(COUNT, "The transactions that hold all the items.")
_VALUE = StoredColumn(NUMBER, "The items' money in those transactions.", _WITH_MONEY)
_RULES = {
    "antecedent": StoredColumn(SET, "The left side: if a transaction holds these items…"),
    "consequent": StoredColumn(SET, "The right side: …it tends to hold these too."),
    "count": _COUNT,
    "antecedent_count": StoredColumn(COUNT, "The transactions that hold the left side."),
    "consequent_count": StoredColumn(COUNT, "The transactions that hold the right side."),
    "excess": StoredColumn(
        NUMBER, "The transactions beyond what chance gives.", "they are findings, from top_rules"
    ),
    # Stored only where a job made another test than the measure of this name makes.
    "p_value": StoredColumn(NUMBER, "Fisher's exact test.", "it is among the measures asked for"),
    "weight": StoredColumn(
        NUMBER, "What the rule adds to its consequent's score.", "they are a recommender's"
    ),
    "value": _VALUE,
    "consequent_value": StoredColumn(NUMBER, "The right side's part of `value`.", _WITH_MONEY),
}
TABLES: dict[TableKind, dict[str, StoredColumn]] = {
    "itemsets": {
        "items": StoredColumn(SET, "By name, or by value where all names are integers."),
        "count": _COUNT,
        "value": _VALUE,
    },
    "rules": _RULES,
    "comparison": {
        **_RULES,
        "segment": StoredColumn(SEGMENT, "The part that the row was counted in.", _WITH_SEGMENTS),
        "other_transactions": StoredColumn(COUNT, "The segment's transactions.", _WITH_SEGMENTS),
        "other_count": StoredColumn(COUNT, "`count` on the other side."),
        "other_antecedent_count": StoredColumn(COUNT, "`antecedent_count` on the other side."),
        "other_consequent_count": StoredColumn(COUNT, "`consequent_count` on the other side."),
        "other_value": StoredColumn(NUMBER, "`value` on the other side.", _WITH_OTHER_MONEY),
        "other_consequent_value": StoredColumn(
            NUMBER, "`consequent_value` on the other side.", _WITH_OTHER_MONEY
        ),
        "change_p_value": StoredColumn(NUMBER, "The test of a change in confidence."),
        "adjusted_change_p_value": StoredColumn(NUMBER, "The same, corrected by `p_adjust`."),
        "other_lacks_item": StoredColumn(
            FLAG, "Whether an item is not on the other side at all.", "they are a comparison's"
        ),
    },
}


def stored_columns(kind: TableKind, optional: Sequence[str]) -> list[str]:
    """The columns of a table that has these of the optional ones, in their declared order."""
    declared = TABLES[kind]
    if unknown := set(optional).difference(declared):
        raise ValueError(f"A table of {kind} has no column {min(unknown)}.")
    return [name for name in declared if name in optional or not declared[name].is_optional]
