"""A comparison: the source job's rules, counted again on this job's selection."""

from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.errors import InvalidParameterError, LimitExceededError, UnknownItemError
from app.domain.kinds.comparison import MOST_SEGMENTS, ComparisonParameters, ComparisonSummary
from app.domain.names import NameIndex
from app.domain.selection import Selected
from app.domain.tables import TABLES, StoredTable
from app.store import results
from workers.jit import Int64s
from workers.kinds.context import TaskContext
from workers.mining.comparison import added_columns, compare
from workers.mining.tallies import Side

_SIDES = ("antecedent", "consequent")
_EXAMPLES = 3


def work(task: TaskContext) -> ComparisonSummary:
    parameters = cast(ComparisonParameters, task.job.parameters)
    source, selected = task.source_rules(), task.selected
    with task.stage("rules"):
        other, segments = _side(selected, source), list[str]()
        if parameters.segment_by:
            segments, segment_of = selected.segments(parameters.segment_by)
            other = other._replace(segment_of=segment_of, segments=len(segments))
        rules = _chosen_rules(source, parameters)
        _require_room(len(rules), other.segments, parameters, task.run.max_rules)
        missing, hints = _missing_items(rules, source.names, other.items, selected)
        shared = _shared(task, source, other)
        chunks = compare(rules, other, shared, parameters.p_adjust, task.run)

    results.put_names(
        task.draft,
        source.names,
        source.unused_names(),
        labels=source.labels,
        unused_labels=source.unused_labels(),
        exact=source.has_exact_names,
    )
    carried = [name for name in source.columns if TABLES["rules"][name].is_optional]
    task.put_table(
        "comparison",
        chunks,
        transactions=source.transactions,
        other_transactions=len(other.baskets),
        optional=[*carried, *added_columns(other)],
        segments=segments,
    )
    summary = ComparisonSummary(
        transactions=source.transactions,
        other_transactions=len(other.baskets),
        shared_transactions=0 if shared is None else _size(shared),
        rules=len(rules),
        segments=len(segments) or None,
        missing_items=missing,
        source_filename=task.source.filename,
        source_where=task.source.parameters.where,
    )
    summary.hints = hints + _hints(summary, parameters, has_rules=bool(source.chunk_rows))
    return summary


def _side(selected: Selected, rules: StoredTable) -> Side:
    index = NameIndex(selected.baskets.names, exact=selected.lines.exact_names)
    items = np.array(index.find(rules.names.to_pylist()), np.int64)
    return Side(selected.baskets, items, selected.money)


def _shared(task: TaskContext, rules: StoredTable, other: Side) -> Side | None:
    """The source job's baskets, each in the segment that its transaction has on the other side.

    They are not the other side's own, since a `where` can leave a transaction different lines.
    """
    if task.shared_with_source is None:
        return None
    mined, common = task.shared_with_source
    if mined is task.selected:
        return other
    segment_of = np.full(max(len(mined.lines), len(task.selected.lines)), -1, np.int32)
    segment_of[task.selected.transactions] = 0 if other.segment_of is None else other.segment_of
    segment_of[common:] = -1
    return _side(mined, rules)._replace(
        money=None, segment_of=segment_of[mined.transactions], segments=other.segments
    )


def _size(side: Side) -> int:
    return len(side.baskets) if side.segment_of is None else int((side.segment_of >= 0).sum())


def _chosen_rules(source: StoredTable, parameters: ComparisonParameters) -> pa.Table:
    wanted = _codes_of(parameters.contains, source)
    chunks = []
    for number in range(len(source.chunk_rows)):
        chunk = source.read(number, source.columns)
        sides, keep = [chunk[side] for side in _SIDES], np.ones(len(chunk), np.bool_)
        if parameters.max_length:
            keep &= sum(np.diff(side.offsets) for side in sides) <= parameters.max_length
        for code in wanted:
            holds = np.zeros_like(keep)
            for side in sides:
                holds[side.value_parent_indices().to_numpy()[side.flatten().to_numpy() == code]] = 1
            keep &= holds
        chunks.append(chunk if keep.all() else chunk.filter(keep))
    return pa.Table.from_batches(chunks) if chunks else pa.table({})


def _codes_of(names: list[str], source: StoredTable) -> list[int]:
    """An item that is in no rule gets a code that no rule has."""
    if not names:
        return []
    known = pa.concat_arrays([source.names, source.unused_names()])
    codes = NameIndex(known, exact=source.has_exact_names).find(names)
    if -1 in codes:
        raise UnknownItemError("contains", names[codes.index(-1)], known.to_pylist())
    return sorted(set(codes))


def _require_room(rules: int, segments: int, parameters: ComparisonParameters, most: int) -> None:
    coarser = "take a coarser column or date part, such as :month, or narrow it with where"
    if segments > MOST_SEGMENTS:
        raise LimitExceededError(
            f"segment_by={parameters.segment_by} makes {segments:,} segments, and a comparison "
            f"takes at most {MOST_SEGMENTS:,}. To make fewer, {coarser}.",
            limit="segments",
        )
    if segments > 1 and rules * segments > most:
        raise LimitExceededError(
            f"{rules:,} rules in {segments:,} segments are {rules * segments:,} rows, and "
            f"BASKETRY_MAX_RULES allows {most:,}. Recount at most {most // segments:,} rules, with "
            f"contains, max_length or a job that has fewer. For fewer segments, {coarser}.",
            limit="BASKETRY_MAX_RULES",
        )


def _missing_items(
    rules: pa.Table, names: pa.Array, items: Int64s, other: Selected
) -> tuple[int, list[str]]:
    """How many of the rules' items the other side lacks, and a hint if any. It may not lack all."""
    is_used = np.zeros(len(items), np.bool_)
    for side in _SIDES if len(rules) else ():
        is_used[pc.unique(pc.list_flatten(rules[side])).to_numpy()] = True
    used, missing = int(is_used.sum()), names.filter(is_used & (items < 0))
    if not len(missing):
        return 0, []
    if len(missing) == used:
        commonest = np.argsort(-other.baskets.item_counts, kind="stable")[:_EXAMPLES]
        raise InvalidParameterError(
            f"The other side shares no item with the rules, so there is nothing to compare. Their "
            f"items are such as {_examples(missing)}, and its items such as "
            f"{_examples(other.baskets.names.take(commonest))}. Check dataset_id and where, and "
            "that both files were read with the same item_column."
        )
    return len(missing), [
        f"The other side lacks {len(missing):,} of the rules' {used:,} items"
        f"{', such as' if len(missing) > _EXAMPLES else ':'} {_examples(missing)}. "
        "A rule with such an item counts 0 there, and its other_lacks_item is true."
    ]


def _examples(names: pa.Array) -> str:
    return ", ".join(repr(name[:100]) for name in names[:_EXAMPLES].to_pylist())


def _hints(
    summary: ComparisonSummary, parameters: ComparisonParameters, *, has_rules: bool
) -> list[str]:
    hints = []
    if not summary.rules:
        why = "none passes contains and max_length" if has_rules else "the job has none"
        hints.append(f"No rule was recounted, because {why}.")
    if summary.source_where and not parameters.where:
        hints.append(
            f"The job's where ({'; '.join(summary.source_where)}) does not hold on the other side, "
            "which is the whole data set. Send a where to narrow it."
        )
    if summary.shared_transactions == summary.transactions and (summary.segments or 1) == 1:
        hints.append(
            "All the job's transactions are on the other side too, so none is left to test a "
            "change against. To test one, select the others with where."
        )
    return hints
