"""A catalogue: finding the column that names the items, and joining the others to the lines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.building.combining.value_alignment import WHOLE_FLOAT
from basketry.building.labels_and_money import value_by_item
from basketry.building.reshaping import keep_selected, without_unused_texts
from basketry.data.column_names import columns_named, find_column
from basketry.data.conditions import Condition
from basketry.data.grouping import column_name
from basketry.data.lines import Catalog, Codes, Column, Lines
from basketry.data.names import fold_names
from basketry.data.parameters import Selection
from basketry.data.profile import Dropped
from basketry.data.read_options import ReadOptions
from basketry.data.selection import SelectedLines
from basketry.errors import AmbiguousFileError, MismatchedFilesError, UnreadableFileError
from basketry.reading.files import Source
from basketry.reading.tables.numbers_and_dates import columns_in_time_zone
from basketry.suggestions import quote_names

_PREFIX = "catalog."
_MOST_EXAMPLES = 5
_FEWEST_ITEMS_TO_DETECT = 10


def names_for(column: str) -> tuple[str, str]:
    """What an option may call a column of the catalogue."""
    return column, _PREFIX + column


def find_key(columns: Mapping[str, Column], sent: ReadOptions, lines: Lines) -> Catalog:
    """Finds the column that names the items, or else matches another column such as their codes."""
    names, key = list(columns), sent.catalog_key
    candidates = [names[find_column(names, key, "catalog_key")]] if key else names
    item_like_columns = [
        name for name, each in lines.columns.items() if len(each.texts) > len(lines.names) / 2
    ]
    for joins_on in [None, *item_like_columns]:
        texts = lines.names if joins_on is None else lines.columns[joins_on].texts[1:]
        wanted = _without_zero_decimals(_keys(texts, lines))
        found = {
            name: pc.is_in(
                wanted, _without_zero_decimals(_keys(columns[name].texts[1:], lines))
            ).true_count
            for name in candidates
        }
        best = max(found.values())
        # A few items can be named as a category is, or numbered as a price is.
        plausible = [
            name
            for name in candidates
            if 2 * found[name] > best
            and 2 * found[name] >= min(len(wanted), len(columns[name].codes))
        ]
        if key and best and (joins_on is None or plausible):
            plausible = candidates
        if len(plausible) == 1:
            catalog = Catalog(columns, plausible[0], joins_on)
            return check_rows_agree(catalog, lines, "the catalogue", "item")
        if plausible:
            raise _ask_for_key(columns, plausible, sent)
    where = f"The catalogue's column {candidates[0]!r} does not name" if key else None
    raise UnreadableFileError(
        f"{where or 'No column of the catalogue plainly names'} the items, such as "
        f"{quote_names(lines.names[:3].to_pylist())}. Its columns are {quote_names(names)}. "
        "Send the one that does as catalog_key.",
        columns=names[:100],
    )


def refuse_catalog_sent_as_file(sources: Sequence[Source]) -> None:
    """A catalogue that is sent as a `file` beside baskets would be read as more baskets.

    It shows by listing most of their items just once, beside words that are no items of theirs.
    """
    largest = max(sources, key=lambda source: len(source.lines.items))
    items = _keys(largest.lines.names, largest.lines) if len(sources) > 1 else []
    for source in sources:
        lines = source.lines
        if lines is not largest.lines and 2 * len(lines) > len(items) >= _FEWEST_ITEMS_TO_DETECT:
            is_item = np.asarray(pc.is_in(_keys(lines.names, lines), items))
            listed_once = np.count_nonzero(is_item & (lines.item_counts == 1))
            if 2 * listed_once > len(items) and 2 * lines.item_counts[~is_item].sum() > len(lines):
                raise MismatchedFilesError(
                    f"{source.name} looks like a catalogue, with a row for each item of "
                    f"{largest.name}. Send it as catalog; or if its rows are baskets, send "
                    "layout=baskets."
                ).with_way_out({"layout": "baskets"})


def _keys(texts: pa.Array, lines: Lines) -> pa.Array:
    return texts if lines.exact_names else fold_names(texts)


def _without_zero_decimals(keys: pa.Array) -> pa.Array:
    """pandas writes the code 101 as `101.0` once its column has a blank."""
    return pc.replace_substring_regex(keys, WHOLE_FLOAT, r"\1")


def _row_keys(catalog: Catalog, lines: Lines) -> pa.Array:
    column = catalog.columns[catalog.key]
    return _keys(column.texts, lines).take(column.codes)


def _ask_for_key(
    columns: Mapping[str, Column], names: list[str], sent: ReadOptions
) -> AmbiguousFileError:
    return AmbiguousFileError(
        f"The catalogue's columns {quote_names(names)} could each name the items. Send one of "
        "them as catalog_key.",
        choices=[sent.model_dump(exclude_defaults=True) | {"catalog_key": name} for name in names],
        previews=[
            {
                "description": f"The catalogue's column {name!r} names the items.",
                "first_baskets": [
                    [text] for text in columns[name].texts[1:][:_MOST_EXAMPLES].to_pylist()
                ],
            }
            for name in names
        ],
    )


def check_rows_agree(catalog: Catalog, lines: Lines, table_name: str, unit: str) -> Catalog:
    """The message calls the table `table_name`, and what it has a row for a `unit`."""
    keys, key_column = _row_keys(catalog, lines), catalog.columns[catalog.key]
    first_rows = pc.index_in(keys, keys).to_numpy()
    for name, column in catalog.columns.items():
        differs = (column.codes != column.codes[first_rows]) & (key_column.codes != 0)
        if name != catalog.key and differs.any():
            row = int(differs.argmax())
            item = key_column.texts[key_column.codes[row]].as_py()
            one, other = column.texts.take(column.codes[[first_rows[row], row]]).to_pylist()
            raise UnreadableFileError(
                f"Two rows of {table_name} disagree about {item[:80]!r}: its {name!r} is both "
                f"{one[:80]!r} and {other[:80]!r}. Keep one row for each {unit}."
            )
    return catalog


def rows_of_items(catalog: Catalog, lines: Lines) -> Codes:
    """The catalogue's row for each item, or -1."""
    names = lines.names
    if catalog.joins_on:
        names = value_by_item(lines, column_name(lines, catalog.joins_on, "The catalogue's key"))
    return find_rows(catalog, names, lines)


def find_rows(catalog: Catalog, names: pa.Array, lines: Lines) -> Codes:
    """The row whose key is each of these names, or -1."""
    keys = _keys(names, lines), _row_keys(catalog, lines)
    rows = pc.index_in(*keys)
    if rows.null_count:
        rows = pc.coalesce(rows, pc.index_in(*map(_without_zero_decimals, keys)))
    return np.asarray(pc.if_else(pc.equal(names, ""), None, rows).fill_null(-1))


def _columns_by_item(catalog: Catalog, lines: Lines) -> dict[str, Column]:
    """Each of the catalogue's columns, with a cell for each item of the lines."""
    rows = rows_of_items(catalog, lines)
    return {
        name: without_unused_texts(
            replace(column, per="item", codes=np.append(column.codes, 0)[rows])
        )
        for name, column in catalog.columns.items()
    }


def join(catalog: Catalog, lines: Lines) -> Lines:
    """A column that the file has too is called `catalog.NAME`."""
    own = list(lines.columns)
    columns = {
        _PREFIX + name if columns_named(own, name) else name: column
        for name, column in _columns_by_item(catalog, lines).items()
        if name != catalog.key
    }
    return replace(lines, columns={**lines.columns, **columns})


def prepare_columns(catalog: Catalog, options: ReadOptions, prefix: str = _PREFIX) -> Catalog:
    """Removes the discarded columns, and puts times in the data set's time zone."""
    kept = {
        name: column
        for name, column in catalog.columns.items()
        if name == catalog.key
        or not any(columns_named(options.discard_columns, alias) for alias in (name, prefix + name))
    }
    return replace(catalog, columns=columns_in_time_zone(kept, options))


def joined_names(tables: Sequence[Catalog], lines: Lines) -> list[list[str]]:
    """For each table, the names that its columns but the key have. They are the lines' last."""
    names = list(lines.columns)
    start = len(names) - sum(len(table.columns) - 1 for table in tables)
    joined = iter(names[start:])
    return [list(islice(joined, len(table.columns) - 1)) for table in tables]


def join_with_aliases(catalog: Catalog, lines: Lines) -> Lines:
    """Has each column under every name that an option may call it."""
    cells = _columns_by_item(catalog, lines)
    columns = {alias: cells[name] for name in cells for alias in names_for(name)}
    return replace(lines, columns={**columns, **lines.columns})


def apply_filters(source: Source, join_tables: Callable[[Lines], Lines]) -> Source:
    """Applies the filters that reading skipped because they name a column of another table."""
    lines, profile = source.lines, source.profile
    where = [
        text
        for text in profile.read_as.where
        if Condition.parse(text).column in source.missing_columns
    ]
    if not where or not len(lines):
        return source
    joined = join_tables(replace(lines, date_order=profile.read_as.date_order))
    selected = SelectedLines(joined, Selection(where=where))
    kept = keep_selected(selected)
    if removed := len(lines.items) - len(kept.items):
        profile.dropped.setdefault("filtered_rows", Dropped(count=0, rows=[])).count += removed
    profile.hints += selected.filter_hints
    kept = replace(kept, columns={name: kept.columns[name] for name in lines.columns})
    return source._replace(lines=kept, dropped_keys=_dropped_keys(source, kept))


def _dropped_keys(source: Source, kept: Lines) -> pa.LargeStringArray | None:
    """The keys that reading dropped, and those of the source's transactions that are not kept."""
    if not kept.key_columns:
        return None
    keys = source.lines.keys(np.flatnonzero(~np.isin(source.lines.row_numbers, kept.row_numbers)))
    return pa.concat_arrays([source.dropped_keys, keys]) if source.dropped_keys else keys
