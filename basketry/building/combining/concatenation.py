"""The lines of several files, or of a base and files, as one table.

Transactions keep their order, and one that a later file replaces or adds to keeps its place.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int64s, offsets_of
from basketry.building.combining.resent_data import remove_cancelled, remove_repeated_files
from basketry.building.combining.value_alignment import align_values
from basketry.building.reshaping import compact_columns, per_line, subset
from basketry.data.column_names import columns_named
from basketry.data.lines import Codes, Column, Lines, translate
from basketry.data.names import merge_spellings
from basketry.data.profile import MergedName
from basketry.data.read_options import ReadOptions
from basketry.errors import MismatchedFilesError, OverlappingKeysError
from basketry.kernels.threads import in_threads
from basketry.reading.files import Source
from basketry.reading.layouts.assembly import list_merged_names
from basketry.reading.layouts.row_filter import check_total_weight
from basketry.reading.tables.codes import renumber
from basketry.reading.tables.distinct import encode_texts
from basketry.suggestions import quote_names


def combine(
    sources: Sequence[Source], options: ReadOptions, sent: ReadOptions, threads: int
) -> tuple[Lines, list[MergedName]]:
    """Also gives the names that the sources spell differently."""
    first = sources[0].lines
    if len(sources) == 1:
        return first, []
    if options.bins:
        raise MismatchedFilesError(
            "With bins, each file would get ranges of its own. Send the rows as one file."
        )
    sources = [each._replace(lines=_match_columns(sources[0], each)) for each in sources]
    if options.layout == "long" and not first.key_columns and options.overlap != "merge":
        raise MismatchedFilesError(
            "The transactions' keys are not kept, so one that is in two files would count twice. "
            "Do not discard the transaction_column; or if the files have none in common, send "
            "overlap=merge."
        ).with_way_out({"overlap": "merge"})
    sources = align_values(sources, options.date_order, sent)
    if first.key_columns:
        sources = remove_cancelled(sources, options)
    lines, merged = _concatenate([compact_columns(source.lines) for source in sources], threads)
    if first.key_columns:
        lines = _resolve_repeated_keys(lines, sources, options)
    else:
        lines = replace(
            lines, file_sizes=[n for each in sources for n in each.lines.each_file_size]
        )
        lines = remove_repeated_files(lines, sources, options)
    check_total_weight(lines.weights)
    return lines, merged


def _match_columns(first: Source, source: Source) -> Lines:
    """The source's lines, with their columns named and ordered as the first's are."""
    own = list(source.lines.columns)
    matches = {name: columns_named(own, name) for name in first.lines.columns}
    lacking = [name for name, found in matches.items() if not found]
    matched = {name: own[found[0]] for name, found in matches.items() if found}
    extra = [name for name in own if name not in matched.values()]
    if lacking or extra:
        differences = {"lacks": lacking, "also has": extra}
        faults = [f"{verb} {quote_names(names)}" for verb, names in differences.items() if names]
        raise MismatchedFilesError(
            f"The columns differ: beside {first.name}, {source.name} {' and '.join(faults)}. "
            "Give every file the same columns, or name those that differ in discard_columns.",
            columns=[*lacking, *extra][:100],
        ).with_way_out({"discard_columns": [*lacking, *extra]})
    columns = {name: source.lines.columns[theirs] for name, theirs in matched.items()}
    return replace(source.lines, columns=columns, key_columns=first.lines.key_columns)


def _unite_texts(texts: Sequence[pa.Array]) -> tuple[pa.LargeStringArray, list[Codes]]:
    """The distinct texts of several arrays, and each array's positions among them."""
    distinct, positions = encode_texts(pa.concat_arrays(texts))
    stops = np.cumsum([len(each) for each in texts])[:-1]
    return distinct, list(np.split(positions, stops))


def _extend_texts(known: pa.Array, others: Sequence[pa.Array]) -> tuple[pa.Array, list[Codes]]:
    """`_unite_texts` after these distinct texts, which keep their positions and may be many."""
    texts, positions = _unite_texts(others)
    found = pc.index_in(known, texts)
    places = np.full(len(texts), -1)
    places[found.drop_null().to_numpy()] = pc.indices_nonzero(found.is_valid()).to_numpy()
    is_new = places < 0
    places[is_new] = len(known) + np.arange(np.count_nonzero(is_new))
    return pa.concat_arrays([known, texts.filter(is_new)]), [places[own] for own in positions]


def _join_codes(parts: Sequence[Codes], new_codes: Sequence[Codes | None], count: int) -> Codes:
    """The parts end to end, each with its new codes if it has any. All are below `count`."""
    stops = offsets_of(np.array([len(part) for part in parts]))
    joined = np.empty(stops[-1], np.min_scalar_type(count - 1))
    for part, codes, out in zip(parts, new_codes, np.split(joined, stops[1:-1]), strict=True):
        if codes is None or np.array_equal(codes, np.arange(len(codes))):
            out[:] = part
        else:
            translate(part, codes.astype(joined.dtype), out)
    return joined


def _count_on(parts: Sequence[Int64s]) -> Int64s:
    """The parts end to end, each counted on from the highest number before it."""
    before = offsets_of(np.array([part.max(initial=0) for part in parts]))
    return np.concatenate([parts[0], *(parts[at] + before[at] for at in range(1, len(parts)))])


def _concatenate(parts: Sequence[Lines], threads: int) -> tuple[Lines, list[MergedName]]:
    first = parts[0]
    spellings, positions = _unite_texts([part.names for part in parts])
    each_count = np.concatenate([part.item_counts for part in parts])
    counts = np.bincount(np.concatenate(positions), each_count).astype(np.int64)
    merged = merge_spellings(spellings, counts, exact=first.exact_names)
    items = [merged.codes[own] for own in positions]
    weights = None
    if any(part.weights is not None for part in parts):
        weights = np.concatenate(
            [
                np.ones(len(part), np.int64) if part.weights is None else part.weights
                for part in parts
            ]
        )
    columns = in_threads(partial(_concatenate_column, parts, items), first.columns, threads)
    lines = replace(
        first,
        offsets=_count_on([first.offsets, *(part.offsets[1:] for part in parts[1:])]),
        items=_join_codes([part.items for part in parts], items, len(merged.names)),
        names=merged.names,
        item_counts=np.bincount(merged.codes, counts).astype(np.int64),
        row_numbers=_count_on([part.row_numbers for part in parts]),
        columns=dict(zip(first.columns, columns, strict=True)),
        weights=weights,
    )
    return lines, list_merged_names(spellings, merged)


def _concatenate_column(parts: Sequence[Lines], items: Sequence[Codes], name: str) -> Column:
    """`items` has the new codes of each part's items."""
    columns = [part.columns[name] for part in parts]
    texts, positions = _extend_texts(columns[0].texts, [column.texts for column in columns[1:]])
    joined, new_codes = replace(columns[0], texts=texts), [None, *positions]
    if all(column.per == "transaction" for column in columns):
        codes = [column.codes for column in columns]
        return replace(joined, codes=_join_codes(codes, new_codes, len(texts)))
    if joined.per == "item":
        # Pairs of an item and its text, which a column per item has as they are.
        pairs = [
            (own, column.codes)
            if column.per == "item"
            else (own[part.items], per_line(part, column))
            for part, column, own in zip(parts, columns, items, strict=True)
        ]
        holders = np.concatenate([own for own, _ in pairs])
        cells = _join_codes([codes for _, codes in pairs], new_codes, len(texts))
        by_item = np.zeros(holders.max(initial=-1) + 1, cells.dtype)
        by_item[holders] = cells
        if np.array_equal(by_item[holders], cells):
            return replace(joined, codes=by_item)
    codes = [per_line(part, column) for part, column in zip(parts, columns, strict=True)]
    return replace(joined, per="line", codes=_join_codes(codes, new_codes, len(texts)))


def _number_keys(lines: Lines) -> Codes:
    """Each transaction's key, numbered from 0 as the keys first appear."""
    first, *others = (lines.columns[name] for name in lines.key_columns)
    numbers, _ = renumber(
        np.add(lines.first_cells(first), 1, dtype=np.int32, casting="unsafe"), len(first.texts) + 1
    )
    keys: Codes = np.subtract(numbers, 1, out=numbers)
    for column in others:
        pairs = keys.astype(np.int64) << 32 | lines.first_cells(column)
        keys = pc.dictionary_encode(pairs).indices.to_numpy()
    return keys


def _resolve_repeated_keys(lines: Lines, sources: Sequence[Source], options: ReadOptions) -> Lines:
    """Refuses, replaces or merges the transactions whose key is in several sources."""
    # A new key gets the next code, so codes that only rise show at once that none is repeated.
    codes = lines.first_cells(lines.columns[lines.key_columns[0]])
    if (codes[1:] > codes[:-1]).all():
        return lines
    numbers = _number_keys(lines)
    if numbers[-1] == len(numbers) - 1:
        return lines
    # The transactions before the first that comes again stay as they are, and are mostly many.
    unchanged = int(numbers[numbers != np.arange(len(numbers))].min())
    keys = numbers[unchanged:].astype(np.int64) - unchanged
    transactions, first_line = np.arange(unchanged, len(lines)), lines.offsets[unchanged]
    latest = np.zeros(keys.max() + 1, np.int64)
    np.maximum.at(latest, keys, transactions)
    is_latest, sizes = latest[keys] == transactions, np.diff(lines.offsets[unchanged:])
    if options.overlap == "refuse":
        way_out = _overlap_way_out(lines.items[first_line:], sizes, keys, is_latest)
        raise _overlap_error(lines, sources, numbers).with_way_out(way_out)
    if options.overlap == "merge":
        lines = _prepare_merge(lines, transactions, latest[keys])
    stays = is_latest | (options.overlap == "merge")
    kept, owners = np.flatnonzero(np.repeat(stays, sizes)), np.repeat(keys[stays], sizes[stays])
    kept = first_line + kept[np.argsort(owners, kind="stable")]
    return subset(lines, latest, kept, np.bincount(owners), unchanged)


def _prepare_merge(lines: Lines, some: Int64s, others: Int64s) -> Lines:
    """Before these pairs of transactions become one, a column in which they differ is per line."""
    if lines.weights is not None and (lines.weights[some] != lines.weights[others]).any():
        raise MismatchedFilesError(
            "A transaction has one weight in one file and another in the next, so they cannot be "
            "merged. Correct the weights, or send overlap=replace."
        ).with_way_out({"overlap": "replace"})
    expanded = {
        name: replace(column, per="line", codes=per_line(lines, column))
        for name, column in lines.columns.items()
        if column.per == "transaction" and (column.codes[some] != column.codes[others]).any()
    }
    return replace(lines, columns={**lines.columns, **expanded})


def _overlap_error(lines: Lines, sources: Sequence[Source], keys: Codes) -> OverlappingKeysError:
    again = int(np.argmax(keys != np.arange(len(keys))))
    stops = np.cumsum([len(source.lines) for source in sources])
    earlier, later = (sources[n].name for n in stops.searchsorted([keys[again], again], "right"))
    key = lines.keys(np.array([again]))[0].as_py()
    others = np.count_nonzero(np.bincount(keys) > 1) - 1
    more = f", and {others:,} more are in two places" if others else ""
    return OverlappingKeysError(
        f"The transaction {key!r} is in both {earlier} and {later}{more}. If it was sent again, "
        "leave it out or send overlap=replace. If its lines are divided, send overlap=merge.",
        key=key,
    )


def _overlap_way_out(
    items: Codes, sizes: Int64s, keys: Int64s, is_latest: Flags
) -> dict[str, str] | None:
    """`replace` if all the earlier items come again, and `merge` if none does. Else it is open."""
    pairs, is_late = np.repeat(keys, sizes) << 32 | items, np.repeat(is_latest, sizes)
    comes_again = pc.is_in(pairs[~is_late], pa.array(pairs[is_late]))
    if not comes_again.false_count:
        return {"overlap": "replace"}
    return None if comes_again.true_count else {"overlap": "merge"}
