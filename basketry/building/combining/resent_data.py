"""Transactions that are sent again and cannot be found by comparing the keys that are kept.

A later file may cancel one, so that reading drops all its lines. Or the files may have no keys.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags, offsets_of
from basketry.building.reshaping import remove_transactions
from basketry.data.lines import Codes, Lines, translate
from basketry.data.parameters import Selection
from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import OverlappingKeysError
from basketry.reading.files import Source

# Two files that agree in this many first baskets are compared in full.
_COMPARED_FIRST = 20


def remove_cancelled(sources: Sequence[Source], options: ReadOptions) -> list[Source]:
    """Under `overlap=replace`, a transaction that comes again with no line left is removed."""
    cancelling = [number for number, each in enumerate(sources) if number and each.dropped_keys]
    if not cancelling or options.overlap == "merge":
        return list(sources)

    # The last file comes first, so that a look-up finds the last that has a key.
    cancelling.reverse()
    dropped_keys: list[pa.Array] = [sources[number].dropped_keys for number in cancelling]
    dropped_by = np.repeat(cancelling, [len(keys) for keys in dropped_keys])
    all_dropped = pa.concat_arrays(dropped_keys)

    remaining = []
    for number, source in enumerate(sources):
        later = np.append(dropped_by, -1).take(_find_keys(source.lines, all_dropped))
        is_cancelled = later > number
        if is_cancelled.any():
            is_cancelled &= _passes_filters_of(sources[later.max()], source)
        if is_cancelled.any():
            if options.overlap == "refuse":
                first = int(is_cancelled.argmax())
                key = source.lines.keys(np.array([first]))[0].as_py()
                raise _cancelled_error(key, source, sources[later[first]])
            source = source._replace(lines=remove_transactions(source.lines, is_cancelled))
        remaining.append(source)
    return remaining


def _find_keys(lines: Lines, keys: pa.Array) -> Codes:
    """Each transaction's first position among these keys, or -1."""
    if len(lines.key_columns) > 1:
        return np.asarray(pc.index_in(lines.keys(np.arange(len(lines))), keys).fill_null(-1))
    column = lines.columns[lines.key_columns[0]]
    positions = np.asarray(pc.index_in(column.texts, keys).fill_null(-1))
    return translate(lines.first_cells(column), positions)


def _passes_filters_of(later: Source, earlier: Source) -> Flags:
    """A filter that the earlier lines fail too, such as one on dates, only skips what is known."""
    known = earlier.profile.read_as.where
    new_filters = [text for text in later.profile.read_as.where if text not in known]
    if not new_filters:
        return np.ones(len(earlier.lines), np.bool_)
    passes = np.zeros(len(earlier.lines), np.bool_)
    for block in SelectedLines(earlier.lines, Selection(where=new_filters)).blocks():
        passes[block.transactions] = True
    return passes


def _cancelled_error(key: str, earlier: Source, later: Source) -> OverlappingKeysError:
    return OverlappingKeysError(
        f"The transaction {key!r} is in both {earlier.name} and {later.name}, where all its lines "
        "are dropped. If it was cancelled, send overlap=replace. To keep its earlier lines, send "
        "overlap=merge.",
        key=key,
    ).with_way_out({"overlap": "replace"})


def remove_repeated_files(lines: Lines, sources: Sequence[Source], options: ReadOptions) -> Lines:
    """Finds a file without keys that repeats an earlier one, or starts with all of it.

    `lines` are those of the sources, end to end.
    """
    if options.overlap == "merge":
        return lines
    names = [source.name for source in sources for _ in source.lines.each_file_size]
    sizes = list(lines.each_file_size)
    starts = offsets_of(np.array(sizes))
    first_new_file = len(sources[0].lines.each_file_size)

    is_repeat = np.zeros(len(lines), np.bool_)
    files_by_first_baskets: dict[bytes, list[int]] = {}
    for file in np.flatnonzero(sizes).tolist():
        start, size = starts[file], sizes[file]
        alike = files_by_first_baskets.setdefault(_first_baskets_key(lines, start, size), [])
        for other in alike if file >= first_new_file else []:
            shared = _count_equal_transactions(
                lines, starts[other], start, min(size, start - starts[other])
            )
            if shared < min(size, sizes[other]):
                continue
            if options.overlap == "refuse":
                raise _repeated_file_error(shared, size, names[other], names[file])
            is_repeat[start : start + shared] = True
        alike.append(file)

    if not is_repeat.any():
        return lines
    sizes_left = np.diff(offsets_of(~is_repeat)[starts])
    return replace(remove_transactions(lines, is_repeat), file_sizes=sizes_left.tolist())


def _first_baskets_key(lines: Lines, start: int, size: int) -> bytes:
    offsets = lines.offsets[start : start + min(size, _COMPARED_FIRST) + 1]
    return np.diff(offsets).tobytes() + lines.items[offsets[0] : offsets[-1]].tobytes()


def _count_equal_transactions(lines: Lines, one: int, other: int, most: int) -> int:
    """For how many transactions the runs that start at these two are the same, up to `most`."""
    offsets = lines.offsets[one : one + most + 1]
    other_offsets = lines.offsets[other : other + most + 1]
    count = _common_prefix_length(np.diff(offsets), np.diff(other_offsets))

    by_transaction: list[Codes] = [] if lines.weights is None else [lines.weights]
    by_transaction += [each.codes for each in lines.columns.values() if each.per == "transaction"]
    for values in by_transaction:
        count = _common_prefix_length(values[one : one + count], values[other : other + count])

    by_line = [lines.items, *(each.codes for each in lines.columns.values() if each.per == "line")]
    for values in by_line:
        equal_lines = _common_prefix_length(
            values[offsets[0] : offsets[count]], values[other_offsets[0] : other_offsets[count]]
        )
        count = min(count, int(np.searchsorted(offsets, offsets[0] + equal_lines, "right")) - 1)
    return count


def _common_prefix_length(some: Codes, others: Codes) -> int:
    differs = some != others
    return int(differs.argmax()) if differs.any() else len(differs)


def _repeated_file_error(shared: int, size: int, earlier: str, later: str) -> OverlappingKeysError:
    which = "All the baskets" if shared == size else f"The first {shared:,} baskets"
    return OverlappingKeysError(
        f"{which} of {later} are in {earlier} already, in the same order. If they were sent again, "
        "leave them out or send overlap=replace. To count them twice, send overlap=merge."
    ).with_way_out({"overlap": "replace"})
