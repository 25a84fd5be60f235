"""A PMML 4.4 AssociationModel: items, then itemsets, then rules, with their numbers up front.

That takes three passes over the rules. Rules share an itemset only within a batch, so that no
pass has to remember the batches before.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.kernels.set_index import distinct
from basketry.kernels.sets import concatenate, list_column, sets_of
from basketry.results.columns import COUNTS, SIDES, NumberArray, flatten
from basketry.results.exports.fields import Style, value_field
from basketry.results.exports.streams import Stream
from basketry.results.exports.text import (
    Cells,
    NumberStyle,
    Texts,
    escape,
    number_cells,
    numerals,
    render_rows,
    wrap,
)
from basketry.results.exports.used_items import reject_unwritable_names
from basketry.results.view import View

_NOT_IN_XML = r"[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]"
_XML_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"} | {
    space: f"&#{ord(space)};" for space in "\t\n\r"
}
# The measures that PMML has attributes for. Other columns are written as extensions.
_ATTRIBUTES = {name: name for name in ("support", "confidence", "lift", "leverage")} | {
    "jaccard": "affinity"
}
_HEAD = """\
<?xml version="1.0" encoding="UTF-8"?>
<PMML xmlns="http://www.dmg.org/PMML-4_4" version="4.4">
<Header><Application name="Basketry"/></Header>
<DataDictionary numberOfFields="2">
<DataField name="transaction" optype="categorical" dataType="string"/>
<DataField name="item" optype="categorical" dataType="string"/>
</DataDictionary>
<AssociationModel functionName="associationRules" numberOfTransactions="{transactions}" \
minimumSupport="{totals.least_support}" minimumConfidence="{totals.least_confidence}" \
numberOfItems="{items}" numberOfItemsets="{totals.itemsets}" numberOfRules="{totals.rules}">
<MiningSchema>
<MiningField name="transaction" usageType="group"/>
<MiningField name="item" usageType="active"/>
</MiningSchema>
"""
_TAIL = b"</AssociationModel>\n</PMML>\n"


def _as_xml(texts: Texts) -> Texts:
    """Only a name is refused for a character that XML lacks. In other text it is replaced."""
    return escape(pc.replace_substring_regex(texts, _NOT_IN_XML, "\ufffd"), _XML_ESCAPES)


_STYLE = Style(_as_xml, ("", "", ""), _as_xml, NumberStyle(infinite="INF", undefined="NaN"))


@dataclass
class _ModelTotals:
    used_items: Flags
    itemsets: int = 0
    rules: int = 0
    least_support: float = 1.0
    least_confidence: float = 1.0


@dataclass(frozen=True)
class _RuleBatch:
    rules: pa.RecordBatch
    itemsets: pa.ListArray
    """Its distinct sides."""
    itemset_ids: pa.LargeStringArray
    sides: NumberArray
    """Of shape (2, rules): the position in `itemsets` of each antecedent and consequent."""


def pmml(view: View) -> Stream:
    reject_unwritable_names(view, _NOT_IN_XML, "a control character, which XML")
    totals = _count_totals(view)
    used = np.flatnonzero(totals.used_items)
    item_ids = numerals(np.arange(1, len(totals.used_items) + 1))
    item: list[str | Cells] = ['<Item id="', Cells(item_ids, used)]
    for attribute, texts in (("value", view.table.names), ("mappedValue", view.table.labels)):
        if texts is not None:
            item += [f'" {attribute}="', Cells(_as_xml(texts), used)]
    item.append('">' if view.shown_columns.item_columns else '"/>\n')
    for name, texts in view.shown_columns.item_columns.items():
        title = _as_xml(pa.array([name], pa.large_string()))[0].as_py()
        item += [f'<Extension name="{title}" value="', Cells(_as_xml(texts), used), '"/>']
    if view.shown_columns.item_columns:
        item.append("</Item>\n")

    head = _HEAD.format(transactions=view.table.transactions, items=len(used), totals=totals)
    yield head.encode()
    yield from render_rows(item)
    references = wrap('<ItemRef itemRef="', item_ids, '"/>')
    for batch in _batches(view):
        yield from _itemsets(batch, references)
    for batch in _batches(view):
        yield from _rules(batch, view)
    yield _TAIL


def _count_totals(view: View) -> _ModelTotals:
    totals = _ModelTotals(np.zeros(len(view.table.names), np.bool_))
    for batch in _batches(view):
        support, confidence = (
            float(view.shown[name].compute(batch.rules).min()) for name in ("support", "confidence")
        )
        totals.used_items[flatten(batch.itemsets)[0]] = True
        totals.itemsets += len(batch.itemsets)
        totals.rules += len(batch.rules)
        totals.least_support = min(totals.least_support, support)
        totals.least_confidence = min(totals.least_confidence, confidence)
    return totals


def _batches(view: View) -> Iterator[_RuleBatch]:
    next_id = 1
    for rules in view.batches():
        sides, positions = distinct(concatenate([sets_of(rules[side]) for side in SIDES]))
        itemsets = list_column(*sides)
        ids = numerals(np.arange(next_id, next_id + len(itemsets)))
        yield _RuleBatch(rules, itemsets, ids, positions.reshape(2, -1))
        next_id += len(itemsets)


def _itemsets(batch: _RuleBatch, references: Texts) -> Stream:
    ids = Cells(batch.itemset_ids, np.arange(len(batch.itemsets)))
    sizes = number_cells(batch.itemsets.value_lengths().to_numpy(), _STYLE.numbers)
    items = Cells(references, batch.itemsets)
    return render_rows(
        ['<Itemset id="', ids, '" numberOfItems="', sizes, '">', items, "</Itemset>\n"]
    )


def _rules(batch: _RuleBatch, view: View) -> Stream:
    attributes: list[str | Cells] = []
    extensions: list[str | Cells] = []
    for side, positions in zip(SIDES, batch.sides, strict=True):
        attributes += [f' {side}="', Cells(batch.itemset_ids, positions), '"']
    for name, column in view.shown.items():
        if name in COUNTS:
            continue
        cells = value_field(column, _STYLE)(batch.rules)
        if name in _ATTRIBUTES:
            attributes += [f' {_ATTRIBUTES[name]}="', cells, '"']
        else:
            extensions += [f'<Extension name="{name}" value="', cells, '"/>']
    content = [">", *extensions, "</AssociationRule>\n"] if extensions else ["/>\n"]
    return render_rows(["<AssociationRule", *attributes, *content])
