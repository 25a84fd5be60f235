"""Lookups: tables about customers, stores or weeks, each joined on a column of the lines.

A lookup is a `Catalog` whose `joins_on` is always set. Its columns follow the catalogue's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.building import catalogs
from basketry.building.reshaping import without_unused_texts
from basketry.data.column_names import columns_named
from basketry.data.lines import Catalog, Codes, Column, Lines
from basketry.data.profile import LookupUse
from basketry.data.read_options import ReadOptions, as_list, single_or_list
from basketry.data.values import column_kind, parse_datetimes
from basketry.errors import AmbiguousFileError, InvalidParameterError, UnreadableFileError
from basketry.hints import Hint
from basketry.suggestions import quote_names

_MOST_EXAMPLES = 5
_MOST_CHOICES = 10


class LookupFile(NamedTuple):
    # What messages call it.
    name: str
    columns: Mapping[str, Column]


def prefix(position: int) -> str:
    """What stands before a column's name where that name is taken."""
    return f"lookup{position + 1}." if position else "lookup."


def names_for(tables: Sequence[Catalog | LookupFile]) -> list[str]:
    """What options may call these tables' columns, wherever each table comes to stand."""
    prefixes = ["", *map(prefix, range(len(tables)))]
    return [start + name for table in tables for name in table.columns for start in prefixes]


def key_option(lookup: Catalog) -> str:
    """The `lookup_key` that gives this join."""
    is_shared = columns_named([lookup.key], lookup.joins_on or "")
    return lookup.key if is_shared else f"{lookup.joins_on}={lookup.key}"


def add_files(
    earlier: Sequence[Catalog],
    files: Sequence[LookupFile],
    sent: ReadOptions,
    parts: Sequence[Lines],
    catalog: Catalog | None,
) -> list[Catalog]:
    """The base's lookups and the new ones. `parts` are the lines of the base and of each file."""
    keys = as_list(sent.lookup_key)
    for key in keys:
        if not any(_split_key(key, file) for file in files):
            known = quote_names([name for file in files for name in file.columns])
            raise InvalidParameterError(
                f"lookup_key names {key!r}, which is no column of a lookup. Those are {known}."
            )
    own_columns = list(parts[0].columns)
    if catalog:
        parts = [catalogs.join(catalog, lines) for lines in parts]
    lookups = list(earlier)
    added: list[Catalog] = []
    for position, file in enumerate(files):
        joined = [join(lookups, lines) for lines in parts]
        largest = max(joined, key=len)
        ways = _ways_to_join(file, _keys_for(files, position, keys), largest, own_columns)
        if len(ways) > 1:
            raise _ask_for_key(file, ways, added, sent)
        added.append(_checked(file, ways, joined, sent))
        replaced = [at for at in range(len(earlier)) if _is_update(added[-1], lookups[at])]
        if replaced:
            lookups[replaced[0]] = added[-1]
        else:
            lookups.append(added[-1])
    return lookups


def _split_key(key: str, file: LookupFile) -> tuple[str, str] | None:
    """The column of the lines and that of the lookup, if the lookup has what this key names."""
    names = list(file.columns)
    of_lines, _, of_lookup = key.partition("=")
    for joins_on, name in (key, key), (of_lines.strip(), of_lookup.strip()):
        if found := columns_named(names, name):
            return joins_on, names[found[0]]
    return None


def _keys_for(
    files: Sequence[LookupFile], position: int, keys: Sequence[str]
) -> list[tuple[str, str]]:
    """With a key for each lookup they go in order. Otherwise a lookup takes those that it has."""
    if len(keys) == len(files) and (own := _split_key(keys[position], files[position])):
        return [own]
    return [pair for key in dict.fromkeys(keys) if (pair := _split_key(key, files[position]))]


def _ways_to_join(
    file: LookupFile, keys: Sequence[tuple[str, str]], lines: Lines, own_columns: Sequence[str]
) -> list[Catalog]:
    """The file's own columns are tried first, then those joined from other tables."""
    pairs = keys or [(name, name) for name in file.columns]
    for columns in own_columns, list(lines.columns):
        ways = [
            Catalog(file.columns, key, columns[at])
            for joins_on, key in pairs
            for at in columns_named(columns, joins_on)
        ]
        if ways:
            return ways
    unpaired = [key for joins_on, key in keys if columns_named([key], joins_on)]
    return [way for key in unpaired for way in _ways_by_values(file, key, lines)]


def _ways_by_values(file: LookupFile, key: str, lines: Lines) -> list[Catalog]:
    """The columns that plainly hold the values of a key whose name the lines do not have."""
    ways = {name: Catalog(file.columns, key, name) for name in lines.columns}
    found = {name: np.count_nonzero(_rows(way, lines) >= 0) for name, way in ways.items()}
    best, rows = max(found.values(), default=0), len(file.columns[key].codes)
    return [
        way
        for name, way in ways.items()
        if 2 * found[name] > best
        and 2 * found[name] >= min(len(lines.columns[name].texts) - 1, rows)
    ]


def _ask_for_key(
    file: LookupFile, ways: Sequence[Catalog], added: Sequence[Catalog], sent: ReadOptions
) -> AmbiguousFileError:
    ways = ways[:_MOST_CHOICES]
    options, keys = sent.model_dump(exclude_defaults=True), as_list(sent.lookup_key)
    before = [key_option(lookup) for lookup in added]
    later = [key for key in keys if key not in before and not _split_key(key, file)]
    answers = [[*before, key_option(way), *later] for way in ways]
    return AmbiguousFileError(
        f"For {file.name}, {quote_names([key_option(way) for way in ways])} could each be the "
        "column to join on. Send one of them as lookup_key.",
        choices=[options | {"lookup_key": single_or_list(each)} for each in answers],
        previews=[
            {
                "description": f"The lookup's {way.key!r} is joined to {way.joins_on!r}.",
                "first_baskets": [
                    [text] for text in way.columns[way.key].texts[1:][:_MOST_EXAMPLES].to_pylist()
                ],
            }
            for way in ways
        ],
    )


def _checked(
    file: LookupFile, ways: Sequence[Catalog], parts: Sequence[Lines], sent: ReadOptions
) -> Catalog:
    if not ways:
        theirs = quote_names(list(parts[0].columns)) or "none"
        discarded = " That column cannot be in discard_columns." if sent.discard_columns else ""
        raise UnreadableFileError(
            f"The lines share no column with {file.name}. Its columns are "
            f"{quote_names(list(file.columns))}, and theirs are {theirs}. "
            f"Send lookup_key=THEIR_COLUMN=ITS_COLUMN.{discarded}",
            columns=list(file.columns)[:100],
        )
    [lookup] = ways
    if all((_rows(lookup, lines) < 0).all() for lines in parts):
        examples = _column(lookup, max(parts, key=len)).texts[1:4].to_pylist()
        raise UnreadableFileError(
            f"In {file.name}, the column {lookup.key!r} has none of the lines' values of "
            f"{lookup.joins_on!r}, such as {quote_names(examples)}. Check the file, or send "
            "another lookup_key."
        )
    return catalogs.check_rows_agree(lookup, parts[0], file.name, "key")


def _is_update(new: Catalog, old: Catalog) -> bool:
    """Whether they are joined on the same column, and have another in common."""
    others = [name for name in old.columns if name != old.key]
    return new.joins_on == old.joins_on and any(columns_named(others, name) for name in new.columns)


def _column(lookup: Catalog, lines: Lines) -> Column:
    names = list(lines.columns)
    if not (found := columns_named(names, lookup.joins_on or "")):
        raise InvalidParameterError(
            f"A lookup is joined on {lookup.joins_on!r}, so every file must have that column, and "
            "it cannot be in discard_columns."
        )
    return lines.columns[names[found[0]]]


def _rows(lookup: Catalog, lines: Lines) -> Codes:
    """The lookup's row for each text of the column that it is joined on, or -1."""
    texts = _column(lookup, lines).texts
    rows = catalogs.find_rows(lookup, texts, lines)
    key = lookup.columns[lookup.key]
    if (rows[1:] < 0).any() and column_kind(key.texts) == column_kind(texts) == "date":
        # Two files seldom write a day in the same way.
        readings = [parse_datetimes(each, lines.date_order) for each in (texts, key.texts)]
        if all(len(reading) == 1 for reading in readings):
            wanted, known = (pa.array(each[0].astype("datetime64[us]")) for each in readings)
            by_date = pc.index_in(wanted, known.take(key.codes), skip_nulls=True)
            rows = np.where(rows < 0, np.asarray(by_date.fill_null(-1)), rows)
    return rows


def join(lookups: Sequence[Catalog], lines: Lines, *, with_aliases: bool = False) -> Lines:
    """A column whose name is taken gets a prefix. `with_aliases`, each also has that name."""
    for position, lookup in enumerate(lookups):
        on, rows, taken = _column(lookup, lines), _rows(lookup, lines), list(lines.columns)
        columns = dict(lines.columns)
        for name, column in lookup.columns.items():
            if name == lookup.key:
                continue
            codes = np.append(column.codes, 0).astype(column.codes.dtype)[rows].take(on.codes)
            cells = without_unused_texts(replace(column, per=on.per, codes=codes))
            if with_aliases:
                columns.setdefault(prefix(position) + name, cells)
            own_name = prefix(position) + name if columns_named(taken, name) else name
            while own_name in columns and not with_aliases:
                own_name = prefix(position) + own_name
            columns.setdefault(own_name, cells)
        lines = replace(lines, columns=columns)
    return lines


def describe(lookup: Catalog, columns: list[str], lines: Lines) -> tuple[LookupUse, list[Hint]]:
    """`columns` are those that it gave to the lines."""
    keys = _column(lookup, lines).texts[1:]
    missing = keys.filter(_rows(lookup, lines)[1:] < 0)
    use = LookupUse(
        key=lookup.key,
        joins_on=lookup.joins_on or "",
        rows=len(lookup.columns[lookup.key].codes),
        columns=columns,
        missing_keys=len(missing),
    )
    if not len(missing):
        return use, []
    examples = missing[:3].to_pylist()
    hint = Hint(
        "lookup_lacks_keys",
        f"The lookup lacks {len(missing):,} of the {len(keys):,} values of {use.joins_on!r}, such "
        f"as {quote_names(examples)}. Their cells in its columns are blank.",
        {
            "column": use.joins_on,
            "missing_keys": len(missing),
            "keys": len(keys),
            "examples": examples,
        },
    )
    return use, [hint]
