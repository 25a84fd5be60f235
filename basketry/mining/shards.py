"""Splits a search into shards, each with some of the tasks and only the rows that they need."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from basketry.arrays import Arrays, Flags, Int32s, Int64s, offsets_of
from basketry.kernels.compiling import kernel
from basketry.kernels.constants import END
from basketry.mining.ordering import count_itemsets
from basketry.mining.rows import BLOCK, RankedRows, select_rows
from basketry.mining.summary import Compression
from basketry.mining.tree import NODE_COLUMNS, Bounds, OverBudgetError, Tree, compression_summary
from basketry.mining.vbm.miner import Search
from basketry.resources import Resources


def split_search(search: Search, shards: int) -> Iterator[Arrays]:
    # Neighbouring ranks cost about the same, so shards take them in turn: 0, 1, 2, 2, 1, 0.
    turn = search.tasks[::-1] % (2 * shards)
    owners = np.minimum(turn, 2 * shards - 1 - turn)
    for shard in range(shards):
        is_task = owners == shard
        rows = _rows_for(search.rows, is_task, search.needs_whole_rows)
        yield rows._asdict() | {
            "counts": search.counts,
            "tasks": np.flatnonzero(is_task),
            "bounds": np.array(search.bounds),
            "transactions": np.array([search.transactions]),
        }


def _rows_for(rows: RankedRows, is_task: Flags, whole_rows: bool) -> RankedRows:
    lengths = np.empty(len(rows.weights), np.int64)
    _needed_lengths(rows, is_task, whole_rows, lengths)
    needed = select_rows(rows._replace(stops=rows.starts + lengths), lengths > 0)
    offsets = offsets_of(needed.stops - needed.starts + 1)
    packed = RankedRows(
        offsets[:-1], offsets[1:] - 1, np.full(offsets[-1] + BLOCK, END, np.int32), needed.weights
    )
    _copy_items(needed, packed)
    return packed


@kernel
def _needed_lengths(rows: RankedRows, is_task: Flags, whole_rows: bool, lengths: Int64s) -> None:
    for row in range(len(lengths)):
        items = rows.items[rows.starts[row] : rows.stops[row]]
        length = len(items)
        while length and not is_task[items[length - 1]]:
            length -= 1
        lengths[row] = len(items) if whole_rows and length else length


@kernel
def _copy_items(source: RankedRows, target: RankedRows) -> None:
    for row in range(len(source.starts)):
        for offset, item in enumerate(source.items[source.starts[row] : source.stops[row]]):
            target.items[target.starts[row] + offset] = item


def search_shard(shard: Arrays, resources: Resources) -> Arrays:
    """A shard that passes the limit only returns a flag. The merge step raises the error."""
    shard = {name: np.require(array, requirements=["C", "W"]) for name, array in shard.items()}
    rows, bounds = (
        RankedRows(*(shard[name] for name in RankedRows._fields)),
        Bounds(*shard["bounds"].tolist()),
    )
    search = Search(rows, shard["counts"], int(shard["transactions"][0]), bounds, shard["tasks"])
    try:
        tree = search.tree(resources)
    except OverBudgetError:
        return {"over_budget": np.ones(1, np.bool_)}
    branches: list[Int32s] = [tree.nodes[start:stop].ravel() for start, stop in tree.branches]
    return {
        "nodes": np.concatenate([np.empty(0, np.int32), *branches]),
        "sizes": tree.branches[:, 1] - tree.branches[:, 0],
        "tasks": search.tasks,
        "compression": np.frombuffer(tree.compression.model_dump_json().encode(), np.uint8),
    }


def merge_shards(parts: Sequence[Arrays], budget: int) -> Tree:
    if any("over_budget" in part for part in parts):
        raise OverBudgetError
    nodes, sizes, tasks = (
        np.concatenate([part[name] for part in parts]) for name in ("nodes", "sizes", "tasks")
    )
    nodes, offsets = nodes.reshape(-1, NODE_COLUMNS), offsets_of(sizes)
    branches = np.column_stack((offsets[:-1], offsets[1:]))[np.argsort(tasks)]
    if count_itemsets(nodes, branches) > budget:
        raise OverBudgetError
    shard_stats = [Compression.model_validate_json(part["compression"].tobytes()) for part in parts]
    total = _sum_nested([compression.model_dump(exclude_none=True) for compression in shard_stats])
    peak = max(compression.peak_bytes for compression in shard_stats)
    details = {name: total[name] for name in ("vectors", "intersections")}
    return Tree(
        nodes,
        branches,
        compression_summary(
            total["uncompressed_bytes"], total["compressed_bytes"], peak, **details
        ),
    )


def _sum_nested(values: list[Any]) -> Any:
    if isinstance(values[0], dict):
        return {name: _sum_nested([value[name] for value in values]) for name in values[0]}
    return sum(values)
