"""A data set from its base, its files and its catalogue."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import ValidationError

from basketry.building import catalogs, describing, matching, meanings, notation
from basketry.building.combining import combined
from basketry.building.reshaping import compacted, filtered
from basketry.building.sources import Source
from basketry.data.conditions import Condition, columns_named, listing
from basketry.data.lines import Catalog, Lines
from basketry.data.parameters import Selection
from basketry.data.profile import Dropped, Profile
from basketry.data.read_options import ReadOptions
from basketry.data.selection import Selected
from basketry.errors import (
    BasketryError,
    HeaderOnlyError,
    InvalidParameterError,
    UnreadableFileError,
)
from basketry.hints import Hint
from basketry.reading import ReadLimits, members, read_catalog, read_lines
from basketry.reading.files import FileRead

# These are about the whole data set, so they can be changed without a file.
_OF_THE_WHOLE = (
    *meanings.MEANINGS,
    *("quantity_column", "date_order", "catalog_key", "discard_columns", "overlap"),
    *("decimal_mark", "time_zone"),
)


class Built(NamedTuple):
    lines: Lines
    profile: Profile
    catalog: Catalog | None = None


class _Part(NamedTuple):
    name: str
    lines: Lines
    profile: Profile
    lacking: frozenset[str] = frozenset()
    dropped_keys: pa.LargeStringArray | None = None


def build(
    files: Sequence[tuple[str, IO[bytes]]],
    sent: ReadOptions,
    limits: ReadLimits,
    catalog_file: IO[bytes] | None = None,
    base: Built | None = None,
) -> Built:
    """`files` are pairs of a name and its content."""
    if base:
        base = _restored(base, sent, has_uploads=bool(files or catalog_file))
    catalog = base.catalog if base else None
    catalog_columns = dict(catalog.columns) if catalog else {}
    if catalog_file:
        with _naming("the catalogue"):
            catalog_columns = read_catalog(catalog_file, limits, sent.decimal_mark)
    if sent.catalog_key and not catalog_columns:
        raise InvalidParameterError("catalog_key goes with a catalog: -F catalog=@products.csv.")

    earlier = [_base_part(base, sent, has_files=bool(files))] if base else []
    nameable = [called for name in catalog_columns for called in catalogs.names_for(name)]
    parts = list(_read_files(files, sent, limits, nameable, earlier))
    _check_discarded(sent, base, parts, nameable)
    options = (earlier + parts)[0].profile.read_as
    if sent.layout == "auto" and options.layout == "baskets":
        catalogs.refuse_among_sales(_sources(earlier + parts))
        matching.require_familiar_items(_sources(earlier + parts))

    if catalog_file or sent.catalog_key:
        largest = max((part.lines for part in earlier + parts), key=lambda lines: len(lines.names))
        catalog = catalogs.keyed_catalog(catalog_columns, sent, largest)
    if catalog:
        parts = [_filtered_by_catalog(part, catalog) for part in parts]
        kept = {
            name: column
            for name, column in catalog.columns.items()
            if name == catalog.key or not _is_discarded(options, *catalogs.names_for(name))
        }
        catalog = replace(catalog, columns=notation.columns_in_time_zone(kept, options))
        options = options.model_copy(update={"catalog_key": catalog.key})

    earlier = [_with_money_settled(part, options, sent, is_file=False) for part in earlier]
    parts = [_with_money_settled(part, options, sent, is_file=True) for part in parts]
    lines, merged = combined(_sources(earlier + parts), options, sent)
    if not len(lines.names):
        raise UnreadableFileError("No row is left in any of the files. Check the filters.")
    lines = compacted(
        replace(lines, item_column=options.item_column, date_order=options.date_order)
    )
    lines = catalogs.joined(catalog, lines) if catalog else lines
    options = meanings.with_columns_found(lines, options)
    lines = notation.with_money_settled("the catalogue", lines, options, sent)
    lines = meanings.with_meanings(lines, options)

    of_base, of_files = ([part.profile for part in each] for each in (earlier, parts))
    profile = describing.whole(of_base, of_files, lines, options, catalog)
    if len(earlier + parts) > 1 or catalog:
        profile.merged_names = describing.all_merged([*profile.merged_names, *merged], lines)
    if base and files and not any(len(part.lines) for part in parts):
        profile.hints.append(
            Hint(
                "no_lines_added",
                "The files add no line to the base: they have none, or all were dropped.",
            )
        )
    return Built(lines, profile, catalog)


def _restored(base: Built, sent: ReadOptions, *, has_uploads: bool) -> Built:
    """`decimal_mark` is about the files that come with it. Sent alone, it is about the base."""
    read_as = base.profile.read_as
    lines, catalog = notation.restored(base.lines, base.catalog, read_as, sent)
    if sent.decimal_mark and not has_uploads:
        lines, catalog = notation.told_mark(lines, catalog, read_as, sent)
    return Built(lines, base.profile, catalog)


def _with_money_settled(
    part: _Part, options: ReadOptions, sent: ReadOptions, *, is_file: bool
) -> _Part:
    is_text = is_file and part.profile.format == "text"
    lines = notation.with_money_settled(
        part.name, part.lines, options, sent, is_one_text_file=is_text
    )
    return part._replace(lines=lines)


def _sources(parts: Sequence[_Part]) -> list[Source]:
    return [
        Source(part.name, part.lines, part.profile.read_as.where, part.dropped_keys)
        for part in parts
    ]


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except BasketryError as error:
        error.detail = f"In {name}: {error.detail}" if name else error.detail
        raise


def _base_part(base: Built, sent: ReadOptions, *, has_files: bool) -> _Part:
    """The base's own lines, with the options of the whole that were sent in place of its own."""
    changed, read_as = sent.model_dump(exclude_defaults=True), base.profile.read_as
    for option, value in changed.items():
        is_fixed = option == "names" or not (has_files or option in _OF_THE_WHOLE)
        # The base's filters went by its order, and its dates keep their meaning beside new ones.
        is_fixed |= option == "date_order" and bool(
            read_as.date_order and (has_files or read_as.where)
        )
        if is_fixed and value != getattr(read_as, option):
            raise InvalidParameterError(
                f"{option} cannot change how the base was read. Upload its files again with that "
                "option. A job takes where without a new data set."
            )
    update = {option: changed[option] for option in _OF_THE_WHOLE if option in changed}
    if sent.value_column or sent.price_column:
        update = {"value_column": None, "price_column": None} | update
    discarded = list(dict.fromkeys([*read_as.discard_columns, *sent.discard_columns]))
    read_as = read_as.model_copy(
        update=update | {"discard_columns": discarded, "overlap": sent.overlap}
    )
    joined = base.catalog.joined_to(base.lines) if base.catalog else []
    own = {
        name: column
        for name, column in base.lines.columns.items()
        if name not in joined and not _is_discarded(read_as, name)
    }
    if read_as.layout == "attributes":
        _check_gave_no_items(base.lines, base.lines.columns.keys() - {*own, *joined})
    if read_as.quantity_column != base.profile.read_as.quantity_column:
        meanings.check_new_quantity(base.lines, read_as)
    keys = base.lines.key_columns if own.keys() >= set(base.lines.key_columns) else ()
    lines = replace(base.lines, columns=own, key_columns=keys, labels=None, money={})
    profile = base.profile.model_copy(update={"read_as": read_as})
    return _Part("the base", lines, profile)


def _check_gave_no_items(base: Lines, discarded: Iterable[str]) -> None:
    for name in discarded:
        if pc.starts_with(base.names, f"{name}=").true_count:
            raise InvalidParameterError(
                f"The base's items spell out the cells of {name!r}, so they would still be stored. "
                f"Upload its files again with discard_columns={name}."
            )


def _is_discarded(options: ReadOptions, *names: str) -> bool:
    return any(columns_named(options.discard_columns, name) for name in names)


def _check_discarded(
    sent: ReadOptions, base: Built | None, parts: Sequence[_Part], catalog_columns: Sequence[str]
) -> None:
    """Any one file may lack a column to discard. If all do, a misspelling would keep it stored."""
    others = list(catalog_columns)
    if base:
        others += [*base.lines.columns, *base.profile.read_as.discard_columns]
    for name in sent.discard_columns:
        if all(name in part.lacking for part in parts) and not columns_named(others, name):
            headers = (column for part in parts for column in part.profile.column_names)
            known = listing(list(dict.fromkeys([*headers, *others])))
            raise InvalidParameterError(
                f"discard_columns names {name!r}, which is not a column. "
                + (f"The columns are {known}." if known else "They are numbered from 1.")
            )


def _read_files(
    files: Sequence[tuple[str, IO[bytes]]],
    sent: ReadOptions,
    limits: ReadLimits,
    catalog_columns: Sequence[str],
    earlier: Sequence[_Part],
) -> Iterable[_Part]:
    """The base, or else the first file, sets how the others are read."""
    model = earlier[0] if earlier else None
    for number, (filename, file) in enumerate(files, 1):
        for member, content in members(file, limits):
            is_alone = not (earlier or member or len(files) > 1)
            name = repr(member or filename) if member or filename else f"file {number}"
            read = partial(_read, content, limits, catalog_columns, not is_alone)
            try:
                with _naming("" if is_alone else name):
                    part = _Part(name, *(_read_like(model, read, sent) if model else read(sent)))
            except HeaderOnlyError as header_only:
                if not model:
                    raise
                matching.require_same_header(header_only, name, model.profile)
                continue
            model = model or part
            yield part


def _read(
    content: IO[bytes],
    limits: ReadLimits,
    catalog_columns: Sequence[str],
    is_one_of_several: bool,
    options: ReadOptions,
) -> FileRead:
    content.seek(0)
    return read_lines(
        content,
        options,
        limits,
        catalog_columns=catalog_columns,
        is_one_of_several=is_one_of_several,
    )


def _read_like(
    model: _Part, read: Callable[[ReadOptions], FileRead], sent: ReadOptions
) -> FileRead:
    usual = model.profile.read_as
    options = _as_for(usual, sent)
    if usual.layout != "baskets" or usual.items_column or sent.delimiter or sent.list_separator:
        return read(options)
    return matching.read_like_earlier_baskets(read, options, model.lines, usual.delimiter or ",")


def _as_for(model: ReadOptions, sent: ReadOptions) -> ReadOptions:
    """A filter that is sent replaces only the model's filters on the same column."""
    columns = [Condition.parse(text).column for text in sent.where]
    kept = [
        text for text in model.where if not columns_named(columns, Condition.parse(text).column)
    ]
    of_the_whole = {
        option: getattr(model, option) for option in (*meanings.MEANINGS, "discard_columns")
    }
    try:
        return model.for_another_file(
            sent.model_copy(update=of_the_whole | {"where": kept + sent.where})
        )
    except ValidationError:
        raise InvalidParameterError(
            f"The options do not go with layout={model.layout}, in which the earlier lines were "
            "read. Leave them out, or make a data set of its own."
        ) from None


def _filtered_by_catalog(part: _Part, catalog: Catalog) -> _Part:
    """Applies the filters that reading left, since they name a column of the catalogue."""
    where = part.profile.read_as.where
    where = [text for text in where if Condition.parse(text).column in part.lacking]
    if not where or not len(part.lines):
        return part
    cells = catalogs.by_item(catalog, part.lines)
    columns = {called: cells[name] for name in cells for called in catalogs.names_for(name)}
    columns |= part.lines.columns
    lines = replace(part.lines, columns=columns, date_order=part.profile.read_as.date_order)
    selected = Selected(lines, Selection(where=where))
    left = filtered(selected)
    if lost := len(part.lines.items) - len(left.items):
        part.profile.dropped.setdefault("filtered_rows", Dropped(count=0, rows=[])).count += lost
    part.profile.hints += selected.filter_hints
    columns = {name: left.columns[name] for name in part.lines.columns}
    return part._replace(lines=replace(left, columns=columns), dropped_keys=_keys_lost(part, left))


def _keys_lost(part: _Part, left: Lines) -> pa.LargeStringArray | None:
    """The keys that reading dropped, and those of the part's transactions that are not `left`."""
    if not left.key_columns:
        return None
    lost = part.lines.keys(np.flatnonzero(~np.isin(part.lines.row_numbers, left.row_numbers)))
    return pa.concat_arrays([part.dropped_keys, lost]) if part.dropped_keys else lost
