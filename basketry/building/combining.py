"""The lines of several files, or of a base and files, as one table.

Transactions keep their order, and one that a later file replaces or adds to keeps its place.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Int64s, offsets_of
from basketry.building.resending import without_cancelled, without_repeated_files
from basketry.building.reshaping import per_line, subset
from basketry.building.sources import Source
from basketry.building.spelling import spelt_alike
from basketry.data.conditions import columns_named, listing
from basketry.data.lines import Codes, Column, Lines
from basketry.data.names import merge_spellings
from basketry.data.profile import MergedName
from basketry.data.read_options import ReadOptions
from basketry.errors import MismatchedFilesError, OverlappingKeysError
from basketry.reading.filters import check_total_weight
from basketry.reading.layouts.assembly import merged_names


def combined(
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
    sources = [each._replace(lines=_with_columns_of(sources[0], each)) for each in sources]
    if options.layout == "long" and not first.key_columns and options.overlap != "merge":
        raise MismatchedFilesError(
            "The transactions' keys are not kept, so one that is in two files would count twice. "
            "Do not discard the transaction_column; or if the files have none in common, send "
            "overlap=merge."
        )
    sources = spelt_alike(sources, options.date_order, sent)
    if first.key_columns:
        sources = without_cancelled(sources, options)
    lines, merged = _end_to_end([source.lines for source in sources])
    if first.key_columns:
        lines = _with_keys_once(lines, sources, options)
    else:
        lines = replace(
            lines, file_sizes=[n for each in sources for n in each.lines.each_file_size]
        )
        lines = without_repeated_files(lines, sources, options)
    check_total_weight(lines.weights)
    return lines, merged


def _with_columns_of(first: Source, source: Source) -> Lines:
    """The source's lines, with their columns named and ordered as the first's are."""
    own = list(source.lines.columns)
    matches = {name: columns_named(own, name) for name in first.lines.columns}
    lacking = [name for name, found in matches.items() if not found]
    matched = {name: own[found[0]] for name, found in matches.items() if found}
    extra = [name for name in own if name not in matched.values()]
    if lacking or extra:
        faults = [f"lacks {listing(lacking)}"] * bool(lacking)
        faults += [f"also has {listing(extra)}"] * bool(extra)
        raise MismatchedFilesError(
            f"The columns differ: beside {first.name}, {source.name} {' and '.join(faults)}. "
            "Give every file the same columns, or name those that differ in discard_columns.",
            columns=[*lacking, *extra][:100],
        )
    columns = {name: source.lines.columns[theirs] for name, theirs in matched.items()}
    return replace(source.lines, columns=columns, key_columns=first.lines.key_columns)


def _united(texts: Sequence[pa.Array]) -> tuple[pa.LargeStringArray, list[Codes]]:
    """The distinct texts of several arrays, and each array's positions among them."""
    encoded = pc.dictionary_encode(pa.concat_arrays(texts))
    stops = np.cumsum([len(each) for each in texts])[:-1]
    return encoded.dictionary, np.split(encoded.indices.to_numpy(), stops)


def _end_to_end(parts: Sequence[Lines]) -> tuple[Lines, list[MergedName]]:
    first = parts[0]
    spellings, positions = _united([part.names for part in parts])
    each_count = np.concatenate([part.item_counts for part in parts])
    counts = np.bincount(np.concatenate(positions), each_count).astype(np.int64)
    merged = merge_spellings(spellings, counts, exact=first.exact_names)
    items = [merged.codes[own].take(p.items) for own, p in zip(positions, parts, strict=True)]
    # Rows are numbered on from file to file.
    before = offsets_of(np.array([part.row_numbers.max(initial=0) for part in parts]))
    weights = [np.ones(len(p), np.int64) if p.weights is None else p.weights for p in parts]
    lines = replace(
        first,
        offsets=offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
        items=np.concatenate(items),
        names=merged.names,
        item_counts=np.bincount(merged.codes, counts).astype(np.int64),
        row_numbers=np.concatenate([p.row_numbers + before[n] for n, p in enumerate(parts)]),
        columns={name: _column(parts, name) for name in first.columns},
        weights=None if all(p.weights is None for p in parts) else np.concatenate(weights),
    )
    return lines, merged_names(spellings, merged)


def _column(parts: Sequence[Lines], name: str) -> Column:
    columns = [part.columns[name] for part in parts]
    texts, positions = _united([column.texts for column in columns])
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


def _with_keys_once(lines: Lines, sources: Sequence[Source], options: ReadOptions) -> Lines:
    keys = np.zeros(len(lines), np.int64)
    for name in lines.key_columns:
        pairs = keys << 32 | lines.columns[name].codes.take(lines.offsets[:-1])
        keys = pc.dictionary_encode(pairs).indices.to_numpy().astype(np.int64)
    # Keys are numbered as they first appear.
    if not len(keys) or keys[-1] == len(keys) - 1:
        return lines
    if options.overlap == "refuse":
        raise _overlap(lines, sources, keys)
    latest = np.zeros(keys.max() + 1, np.int64)
    np.maximum.at(latest, keys, np.arange(len(keys)))
    weights = lines.weights
    if (
        options.overlap == "merge"
        and weights is not None
        and (weights != weights[latest[keys]]).any()
    ):
        raise MismatchedFilesError(
            "A transaction has one weight in one file and another in the next, so they cannot be "
            "merged. Correct the weights, or send overlap=replace."
        )
    sizes = np.diff(lines.offsets)
    stays = (latest[keys] == np.arange(len(keys))) | (options.overlap == "merge")
    kept, owners = np.flatnonzero(np.repeat(stays, sizes)), np.repeat(keys[stays], sizes[stays])
    return subset(lines, latest, kept[np.argsort(owners, kind="stable")], np.bincount(owners))


def _overlap(lines: Lines, sources: Sequence[Source], keys: Int64s) -> OverlappingKeysError:
    again = int(np.argmax(keys != np.arange(len(keys))))
    stops = np.cumsum([len(source.lines) for source in sources])
    earlier, later = (sources[n].name for n in stops.searchsorted([keys[again], again], "right"))
    key = lines.keys(np.array([again]))[0].as_py()
    others = np.count_nonzero(np.bincount(keys) > 1) - 1
    return OverlappingKeysError(
        f"The transaction {key!r} is in both {earlier} and {later}"
        f"{f', and {others:,} more are in two places' if others else ''}. If it was sent again, "
        "leave it out or send overlap=replace. If its lines are divided, send overlap=merge.",
        key=key,
    )
