"""Rules in memory, and their conversion to Arrow chunks."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from basketry.arrays import Flags, Floats, Int32s, Int64s, offsets_of
from basketry.kernels.compiling import kernel
from basketry.kernels.constants import CHUNK_ROWS
from basketry.kernels.sets import Sets, items_of, list_column
from basketry.rules.growing import (
    ANTECEDENT_COUNT,
    CONSEQUENT_COUNT,
    CONSEQUENT_LENGTH,
    ITEMSET,
    RULE_COLUMNS,
    RuleBuffer,
)


@dataclass(frozen=True)
class RuleTable:
    """Each rule is an itemset's number and a consequent. The antecedent is the other items."""

    sets: Sets
    set_counts: Int32s
    blocks: list[RuleBuffer]
    optional_columns: dict[str, Floats | Int32s] = field(default_factory=dict)

    def __len__(self) -> int:
        return sum(len(block.rules) for block in self.blocks)

    def counts(self) -> tuple[Int32s, Int32s, Int32s]:
        """The counts of the rules, their antecedents and their consequents."""
        rules = np.concatenate([block.rules for block in self.blocks])
        counts = self.set_counts[rules[:, ITEMSET]]
        return counts, rules[:, ANTECEDENT_COUNT], rules[:, CONSEQUENT_COUNT]

    def lengths(self) -> Int64s:
        itemsets = np.concatenate([block.rules[:, ITEMSET] for block in self.blocks])
        return np.diff(self.sets.offsets).take(itemsets)

    def recode(self, items: Int64s) -> "RuleTable":
        """Replaces each item with its position in `items`, which must be sorted."""

        def codes(old: Int32s) -> Int32s:
            return np.searchsorted(items, old).astype(np.int32)

        blocks = [block._replace(consequents=codes(block.consequents)) for block in self.blocks]
        return replace(self, sets=self.sets._replace(codes=codes(self.sets.codes)), blocks=blocks)

    def where(self, keep: Flags) -> "RuleTable":
        ends = np.cumsum([len(block.rules) for block in self.blocks])
        blocks = [
            RuleBuffer(rules[kept], consequents[np.repeat(kept, rules[:, CONSEQUENT_LENGTH])])
            for (rules, consequents), kept in zip(self.blocks, np.split(keep, ends), strict=False)
        ]
        columns = {name: values[keep] for name, values in self.optional_columns.items()}
        return RuleTable(self.sets, self.set_counts, blocks, columns)

    def chunks(self, code_type: type[np.integer]) -> Iterator[pa.RecordBatch]:
        for number, chunk in enumerate(self._chunks(code_type)):
            for name, values in self.optional_columns.items():
                chunk = chunk.append_column(name, values[number * CHUNK_ROWS :][:CHUNK_ROWS])
            yield chunk

    def _chunks(self, code_type: type[np.integer]) -> Iterator[pa.RecordBatch]:
        pending = RuleBuffer(np.empty((0, RULE_COLUMNS), np.int32), np.empty(0, np.int32))
        for block in self.blocks:
            pending = RuleBuffer(*map(np.concatenate, zip(pending, block, strict=True)))
            while len(pending.rules) >= CHUNK_ROWS:
                rules = pending.rules[:CHUNK_ROWS]
                used = rules[:, CONSEQUENT_LENGTH].sum()
                yield self._chunk(RuleBuffer(rules, pending.consequents[:used]), code_type)
                pending = RuleBuffer(pending.rules[CHUNK_ROWS:], pending.consequents[used:])
        if len(pending.rules):
            yield self._chunk(pending, code_type)

    def _chunk(self, block: RuleBuffer, code_type: type[np.integer]) -> pa.RecordBatch:
        itemsets, antecedent_counts, consequent_counts, lengths = block.rules.T.copy()
        offsets = offsets_of(
            self.sets.offsets[itemsets + 1] - self.sets.offsets[itemsets] - lengths
        )
        antecedents = np.empty(offsets[-1] + 1, np.int32)
        _write_antecedents(self.sets, block, antecedents)
        return pa.record_batch(
            {
                "antecedent": list_column(offsets, antecedents[:-1].astype(code_type)),
                "consequent": list_column(offsets_of(lengths), block.consequents.astype(code_type)),
                "count": self.set_counts[itemsets],
                "antecedent_count": antecedent_counts,
                "consequent_count": consequent_counts,
            }
        )


@kernel
def _write_antecedents(sets: Sets, block: RuleBuffer, antecedents: Int32s) -> None:
    written = read = 0
    for rule in block.rules:
        last = read + rule[CONSEQUENT_LENGTH] - 1
        for item in items_of(sets, rule[ITEMSET]):
            in_consequent = item == block.consequents[min(read, last)]
            antecedents[written] = item
            written += not in_consequent
            read += in_consequent
