"""A comparison: the source job's rules, counted again on this job's selection."""

from collections.abc import Iterator
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.arrays import Int32s, Int64s
from app.domain.errors import InvalidParameterError, LimitExceededError
from app.domain.kinds.comparison import MOST_SEGMENTS, ComparisonParameters, ComparisonSummary
from app.domain.names import NameIndex
from app.domain.segments import segments_of
from app.domain.selection import Selected
from app.domain.tables import TABLES, StoredTable
from app.results.columns import SIDES
from app.results.query import RuleQuery
from app.results.view import View
from app.store import results
from workers.kinds.context import TaskContext
from workers.kinds.overlap import Overlap, find_overlap, source_selection
from workers.mining.comparison import added_columns, compare
from workers.mining.tallies import Side

_EXAMPLES = 3
_CANNOT_TEST = (
    "No change is tested. Some of these transactions made the rules but are not as they were "
    "then, and the job's data set has gone, so they cannot be taken out of its counts. Select "
    "only new baskets with where, or make the job again."
)


def work(task: TaskContext) -> ComparisonSummary:
    parameters = cast(ComparisonParameters, task.job.parameters)
    source, selected = task.source_rules(), task.selected
    # The advice on outsized baskets is for the mining: following it here would skew one side.
    task.hints = [*task.filters.hints, *selected.filter_hints]
    with task.stage("rules"):
        other, segments = _side(selected, source), list[str]()
        if parameters.segment_by:
            assert task.job.profile
            segments, segment_of = segments_of(
                selected, task.job.profile, parameters.segment_by, "segment_by"
            )
            other = other._replace(segment_of=segment_of, segments=len(segments))
        rules = _chosen_rules(source, parameters)
        _require_room(len(rules), other.segments, parameters, task.run.max_rules)
        missing, hints = _missing_items(rules, source, other.items, selected)
        overlap = find_overlap(task)
        has_overlap = bool(overlap.is_seen.any())
        shared = _shared(task, overlap, source, other) if has_overlap else None
        chunks = compare(rules, other, shared, parameters.p_adjust, task.run)
        if has_overlap and shared is None:
            chunks = _without_tests(chunks)
            hints.append(_CANNOT_TEST)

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
        other_transactions=other.baskets.transactions,
        optional=[*carried, *added_columns(other)],
        segments=segments,
    )
    summary = ComparisonSummary(
        transactions=source.transactions,
        other_transactions=other.baskets.transactions,
        shared_transactions=_shared_transactions(overlap, shared, other),
        rules=len(rules),
        segments=len(segments) or None,
        missing_items=missing,
        source_filename=task.source.filename,
        source_where=task.source.parameters.where,
        other_where=task.filters.where,
    )
    summary.hints = hints + _hints(summary, parameters, has_rules=bool(source.chunk_rows))
    return summary


def _side(selected: Selected, rules: StoredTable) -> Side:
    index = NameIndex(selected.baskets.names, exact=selected.lines.exact_names)
    items = np.array(index.find(rules.names.to_pylist()), np.int64)
    return Side(selected.baskets, items, selected.money)


def _shared(task: TaskContext, overlap: Overlap, rules: StoredTable, other: Side) -> Side | None:
    """The source job's baskets, each in the segment that its transaction has on the other side.

    They are not the other side's own, since a `where` can leave a transaction different lines.
    None if they can no longer be known.
    """
    mined = source_selection(task)
    if mined is task.selected:
        return other
    positions = overlap.origins[overlap.is_seen]
    if mined is None:
        positions = task.selected.transactions[overlap.is_seen]
        mined = None if overlap.is_amended.any() else _selected_as_source(task, positions)
    if mined is None:
        return None
    segments = _segment_of(other)[overlap.is_seen]
    # A transaction that the other side has twice made the rules only once.
    _, firsts = np.unique(overlap.origins[overlap.is_seen], return_index=True)
    segment_of = np.full(len(mined.lines), -1, np.int32)
    segment_of[positions[firsts]] = segments[firsts]
    return _side(mined, rules)._replace(
        segment_of=segment_of[mined.transactions], segments=other.segments
    )


def _selected_as_source(task: TaskContext, transactions: Int64s) -> Selected | None:
    """The source job's selection of this job's data set, if that has all these transactions."""
    try:
        selected = Selected(task.selected.lines, task.source.parameters)
    except InvalidParameterError:
        return None
    return selected if np.isin(transactions, selected.transactions).all() else None


def _segment_of(side: Side) -> Int32s:
    return np.zeros(len(side.baskets), np.int32) if side.segment_of is None else side.segment_of


def _shared_transactions(overlap: Overlap, shared: Side | None, other: Side) -> int:
    if shared is None:
        return other.baskets.transactions_among(overlap.is_seen)
    return shared.baskets.transactions_among(_segment_of(shared) >= 0)


def _without_tests(chunks: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for chunk in chunks:
        undefined = np.full(len(chunk), np.nan)
        tests = {"change_p_value": undefined, "adjusted_change_p_value": undefined}
        yield pa.record_batch(dict(zip(chunk.column_names, chunk.columns, strict=True)) | tests)


def _chosen_rules(source: StoredTable, parameters: ComparisonParameters) -> pa.Table:
    query = RuleQuery(contains=parameters.contains, max_length=parameters.max_length)
    chunks = list(View(source, query).batches())
    return pa.Table.from_batches(chunks) if chunks else pa.table({})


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
    rules: pa.Table, source: StoredTable, items: Int64s, other: Selected
) -> tuple[int, list[str]]:
    """How many of the rules' items the other side lacks, and a hint if any. It may not lack all."""
    is_used = np.zeros(len(items), np.bool_)
    for side in SIDES if len(rules) else ():
        is_used[pc.unique(pc.list_flatten(rules[side])).to_numpy()] = True
    used, missing = int(is_used.sum()), np.flatnonzero(is_used & (items < 0))
    if not len(missing):
        return 0, []
    examples = _examples(missing, source.names, source.labels)
    if len(missing) == used:
        commonest = np.argsort(-other.baskets.item_counts, kind="stable")
        raise InvalidParameterError(
            "The other side shares no item with the rules, so there is nothing to compare. Theirs "
            f"include {examples}, and its own "
            f"{_examples(commonest, other.baskets.names, other.labels)}. Check dataset_id and "
            "where, and that both files were read with the same item_column."
        )
    return len(missing), [
        f"The other side lacks {len(missing):,} of the rules' {used:,} items"
        f"{', such as' if len(missing) > _EXAMPLES else ':'} {examples}. "
        "A rule with such an item cannot hold there."
    ]


def _examples(items: Int64s, names: pa.Array, labels: pa.Array | None) -> str:
    def told(item: int) -> str:
        name, label = names[item].as_py(), labels and labels[item].as_py()
        return f"{name[:100]!r} ({label[:100]})" if label and label != name else repr(name[:100])

    return ", ".join(map(told, items[:_EXAMPLES]))


def _hints(
    summary: ComparisonSummary, parameters: ComparisonParameters, *, has_rules: bool
) -> list[str]:
    hints = []
    if not summary.rules:
        why = "none passes contains and max_length" if has_rules else "the job has none"
        hints.append(f"No rule was recounted, because {why}.")
    dropped = [text for text in summary.source_where if text not in (summary.other_where or [])]
    if dropped and not parameters.where:
        hints.append(
            f"The job's where ({'; '.join(dropped)}) does not hold on the other side. Send a "
            "where to narrow that."
        )
    if summary.shared_transactions == summary.transactions and (summary.segments or 1) == 1:
        hints.append(
            "All the job's transactions are on the other side too, so none is left to test a "
            "change against. To test one, select the others with where."
        )
    return hints
