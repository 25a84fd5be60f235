"""A job's rules, counted again on another data set."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.baskets import Baskets
from app.domain.parameters import Correction
from app.domain.significance import adjust, change_p_value
from app.domain.tables import StoredTable
from workers.jit import Int32s, Int64s
from workers.mining.counting import Counter, count_sets, counters, no_sets
from workers.mining.run import Run
from workers.mining.sets import offsets_of

_COUNTS = ("count", "antecedent_count", "consequent_count")
_COLUMNS = ("antecedent", "consequent", *_COUNTS)


def compare(
    rules: StoredTable, other: Baskets, p_adjust: Correction, run: Run
) -> Iterator[pa.RecordBatch]:
    """The chunks of a comparison. Items match by name; one that `other` lacks counts 0."""
    items = pc.index_in(rules.names, value_set=other.names).fill_null(-1).to_numpy()
    data = counters(other, items.astype(np.int64), no_sets(), run.threads)
    recounted = []
    for chunk in range(len(rules.chunk_rows)):
        recounted.append(_recount(rules.read(chunk, _COLUMNS), data))
        run.report("rules", len(recounted) / len(rules.chunk_rows))
    if not recounted:
        return

    p_values = np.concatenate([chunk["change_p_value"] for chunk in recounted])
    adjusted = np.split(adjust(p_values, p_adjust), np.cumsum(rules.chunk_rows))
    for chunk, columns in enumerate(recounted):
        batch = rules.read(chunk, _COLUMNS)
        yield pa.record_batch(
            {name: batch[name] for name in _COLUMNS}
            | columns
            | {"adjusted_change_p_value": adjusted[chunk]}
        )


def _recount(rules: pa.RecordBatch, data: list[Counter]) -> dict[str, np.ndarray]:
    antecedent, consequent = _sets(rules["antecedent"]), _sets(rules["consequent"])
    whole = _joined(antecedent, consequent)
    counts = [count_sets(data, *sets) for sets in (whole, antecedent, consequent)]
    before = (rules[name].to_numpy() for name in _COUNTS[:2])
    columns = {f"other_{name}": column for name, column in zip(_COUNTS, counts, strict=True)}
    return columns | {"change_p_value": change_p_value(*before, *counts[:2])}


def _sets(column: pa.ListArray) -> tuple[Int64s, Int32s]:
    return offsets_of(column.value_lengths().to_numpy()), column.flatten().to_numpy().astype(
        np.int32
    )


def _joined(left: tuple[Int64s, Int32s], right: tuple[Int64s, Int32s]) -> tuple[Int64s, Int32s]:
    keyed = [
        np.repeat(np.arange(len(offsets) - 1) << 32, np.diff(offsets)) | codes
        for offsets, codes in (left, right)
    ]
    return left[0] + right[0], np.sort(np.concatenate(keyed)).astype(np.int32)
