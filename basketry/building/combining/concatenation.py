"""The lines of several files, or of a base and files, as one table.

Transactions keep their order, and one that a later file replaces or adds to keeps its place.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, Int64s, offsets_of
from basketry.building.combining.resent_data import remove_cancelled, remove_repeated_files
from basketry.building.combining.value_alignment import align_values
from basketry.building.reshaping import per_line, subset
from basketry.data.column_names import columns_named
from basketry.data.lines import Codes, Column, Lines
from basketry.data.names import merge_spellings
from basketry.data.profile import MergedName
from basketry.data.read_options import ReadOptions
from basketry.errors import MismatchedFilesError, OverlappingKeysError
from basketry.reading.files import Source
from basketry.reading.layouts.assembly import list_merged_names
from basketry.reading.layouts.row_filter import check_total_weight
from basketry.suggestions import quote_names


def combine(
    sources: Sequence[Source], options: ReadOptions, sent: ReadOptions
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
    lines, merged = _concatenate([source.lines for source in sources])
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
    encoded = pc.dictionary_encode(pa.concat_arrays(texts))
    stops = np.cumsum([len(each) for each in texts])[:-1]
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), stops)


def _concatenate(parts: Sequence[Lines]) -> tuple[Lines, list[MergedName]]:
    first = parts[0]
    spellings, positions = _unite_texts([part.names for part in parts])
    each_count = np.concatenate([part.item_counts for part in parts])
    counts = np.bincount(np.concatenate(positions), each_count).astype(np.int64)
    merged = merge_spellings(spellings, counts, exact=first.exact_names)
    items = [merged.codes[own].take(part.items) for own, part in zip(positions, parts, strict=True)]
    # Rows are numbered on from file to file.
    before = offsets_of(np.array([part.row_numbers.max(initial=0) for part in parts]))
    weights = [
        np.ones(len(part), np.int64) if part.weights is None else part.weights for part in parts
    ]
    lines = replace(
        first,
        offsets=offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        items=np.concatenate(items),
        names=merged.names,
        item_counts=np.bincount(merged.codes, counts).astype(np.int64),
        row_numbers=np.concatenate([part.row_numbers + before[n] for n, part in enumerate(parts)]),
        columns={name: _concatenate_column(parts, name) for name in first.columns},
        weights=None if all(part.weights is None for part in parts) else np.concatenate(weights),
    )
    return lines, list_merged_names(spellings, merged)


def _concatenate_column(parts: Sequence[Lines], name: str) -> Column:
    columns = [part.columns[name] for part in parts]
    texts, positions = _unite_texts([column.texts for column in columns])
    by_line = bool(parts[0].key_columns) or any(each.per != "transaction" for each in columns)
    codes = [
        own.astype(np.min_scalar_type(len(texts))).take(
            per_line(part, column) if by_line else column.codes
        )
        for own, part, column in zip(positions, parts, columns, strict=True)
    ]
    return Column(
        "line" if by_line else "transaction", texts, np.concatenate(codes), columns[0].decimal_mark
    )


def _resolve_repeated_keys(lines: Lines, sources: Sequence[Source], options: ReadOptions) -> Lines:
    """Refuses, replaces or merges the transactions whose key is in several sources."""
    keys = np.zeros(len(lines), np.int64)
    for name in lines.key_columns:
        pairs = keys << 32 | lines.columns[name].codes.take(lines.offsets[:-1])
        keys = pc.dictionary_encode(pairs).indices.to_numpy().astype(np.int64)
    # Keys are numbered as they first appear.
    if not len(keys) or keys[-1] == len(keys) - 1:
        return lines
    latest = np.zeros(keys.max() + 1, np.int64)
    np.maximum.at(latest, keys, np.arange(len(keys)))
    is_latest = latest[keys] == np.arange(len(keys))
    if options.overlap == "refuse":
        raise _overlap_error(lines, sources, keys).with_way_out(
            _overlap_way_out(lines, keys, is_latest)
        )
    weights = lines.weights
    if (
        options.overlap == "merge"
        and weights is not None
        and (weights != weights[latest[keys]]).any()
    ):
        raise MismatchedFilesError(
            "A transaction has one weight in one file and another in the next, so they cannot be "
            "merged. Correct the weights, or send overlap=replace."
        ).with_way_out({"overlap": "replace"})
    sizes = np.diff(lines.offsets)
    stays = is_latest | (options.overlap == "merge")
    kept, owners = np.flatnonzero(np.repeat(stays, sizes)), np.repeat(keys[stays], sizes[stays])
    return subset(lines, latest, kept[np.argsort(owners, kind="stable")], np.bincount(owners))


def _overlap_error(lines: Lines, sources: Sequence[Source], keys: Int64s) -> OverlappingKeysError:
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


def _overlap_way_out(lines: Lines, keys: Int64s, is_latest: Flags) -> dict[str, str] | None:
    """`replace` if all the earlier items come again, and `merge` if none does. Else it is open."""
    sizes = np.diff(lines.offsets)
    pairs, is_late = (
        np.repeat(keys, sizes) << 32 | lines.items.astype(np.int64),
        np.repeat(is_latest, sizes),
    )
    comes_again = pc.is_in(pairs[~is_late], pa.array(pairs[is_late]))
    if not comes_again.false_count:
        return {"overlap": "replace"}
    return None if comes_again.true_count else {"overlap": "merge"}
