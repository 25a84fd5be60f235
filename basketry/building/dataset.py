"""The steps from a base, files, a catalogue and lookups to one data set."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple

from basketry.building import catalogs, lookups
from basketry.building.base import open_base
from basketry.building.basket_files import require_familiar_items
from basketry.building.combining.concatenation import combine
from basketry.building.customers_and_dates import add_customers_and_dates
from basketry.building.decimal_marks import settle_joined_marks, settle_money_marks
from basketry.building.describing import describe_dataset
from basketry.building.labels_and_money import add_labels_and_money, resolve_column_names
from basketry.building.reshaping import compact_columns
from basketry.building.uploads import name_in_errors, read_files
from basketry.data.column_names import columns_named
from basketry.data.lines import Catalog, Lines
from basketry.data.profile import Profile
from basketry.data.read_options import ReadOptions, as_list, single_or_list
from basketry.errors import InvalidParameterError, UnreadableFileError
from basketry.hints import Hint
from basketry.kernels.threads import threads_for
from basketry.reading import ReadLimits, read_catalog
from basketry.reading.files import Source
from basketry.suggestions import quote_names


class BuiltDataset(NamedTuple):
    lines: Lines
    profile: Profile
    catalog: Catalog | None = None
    lookups: Sequence[Catalog] = ()


def build(
    files: Sequence[tuple[str, IO[bytes]]],
    sent: ReadOptions,
    limits: ReadLimits,
    catalog_file: IO[bytes] | None = None,
    base: BuiltDataset | None = None,
    lookup_files: Sequence[tuple[str, IO[bytes]]] = (),
) -> BuiltDataset:
    """Files are pairs of a name and its content. `sent` are the request's options."""
    base_source, catalog = None, None
    tables: list[Catalog] = []
    if base:
        base_source, catalog, tables = open_base(
            *base, sent, has_files=bool(files), has_table_files=bool(catalog_file or lookup_files)
        )
    new_tables = _read_lookups(lookup_files, tables, sent, limits)
    catalog_columns = catalog.columns if catalog else {}
    if catalog_file:
        with name_in_errors("the catalogue"):
            catalog_columns = read_catalog(catalog_file, limits, sent.decimal_mark)
    if sent.catalog_key and not catalog_columns:
        raise InvalidParameterError("catalog_key goes with a catalog: -F catalog=@products.csv.")

    catalog_names = [alias for name in catalog_columns for alias in catalogs.names_for(name)]
    catalog_names += lookups.names_for([*tables, *new_tables])
    uploads = list(read_files(files, sent, limits, catalog_names, base_source))
    _check_discarded_columns_exist(sent, base, uploads, catalog_names)
    sources = [base_source, *uploads] if base_source else uploads
    options = sources[0].profile.read_as
    if sent.layout == "auto" and options.layout == "baskets":
        catalogs.refuse_catalog_sent_as_file(sources)
        require_familiar_items(sources)

    if catalog_file or sent.catalog_key:
        largest = max((source.lines for source in sources), key=lambda lines: len(lines.names))
        catalog = catalogs.find_key(catalog_columns, sent, largest)
    if new_tables:
        parts = [replace(source.lines, date_order=options.date_order) for source in sources]
        tables = lookups.add_files(tables, new_tables, sent, parts, catalog)
    if catalog or tables:
        join_tables = partial(_join_with_aliases, catalog, tables)
        sources = [catalogs.apply_filters(source, join_tables) for source in sources]

    dataset = _assemble(sources, *_prepare_tables(catalog, tables, options), sent, limits.threads)
    if base and files and not any(len(source.lines) for source in sources[1:]):
        sentence = "The files add no line to the base: they have none, or all were dropped."
        dataset.profile.hints.append(Hint("no_lines_added", sentence))
    return dataset


def _read_lookups(
    files: Sequence[tuple[str, IO[bytes]]],
    earlier: Sequence[Catalog],
    sent: ReadOptions,
    limits: ReadLimits,
) -> list[lookups.LookupFile]:
    # The base's `read_as` may be sent back.
    if not files and as_list(sent.lookup_key) not in ([], list(map(lookups.key_option, earlier))):
        raise InvalidParameterError("lookup_key goes with a lookup: -F lookup=@stores.csv.")
    tables = []
    for number, (filename, content) in enumerate(files, 1):
        name = f"the lookup {filename!r}" if filename else f"lookup {number}"
        with name_in_errors(name):
            tables.append(
                lookups.LookupFile(name, read_catalog(content, limits, sent.decimal_mark))
            )
    return tables


def _join_with_aliases(catalog: Catalog | None, tables: Sequence[Catalog], lines: Lines) -> Lines:
    if catalog:
        lines = catalogs.join_with_aliases(catalog, lines)
    return lookups.join(tables, lines, with_aliases=True)


def _prepare_tables(
    catalog: Catalog | None, tables: Sequence[Catalog], options: ReadOptions
) -> tuple[Catalog | None, list[Catalog], ReadOptions]:
    """The catalogue and the lookups as they are kept, and the options with their keys."""
    if catalog:
        catalog = catalogs.prepare_columns(catalog, options)
        options = options.model_copy(update={"catalog_key": catalog.key})
    prepared = [
        catalogs.prepare_columns(table, options, lookups.prefix(position))
        for position, table in enumerate(tables)
    ]
    keys = single_or_list([lookups.key_option(table) for table in tables])
    return catalog, prepared, options.model_copy(update={"lookup_key": keys})


def _assemble(
    sources: Sequence[Source],
    catalog: Catalog | None,
    tables: Sequence[Catalog],
    options: ReadOptions,
    sent: ReadOptions,
    threads: int,
) -> BuiltDataset:
    """Combines the sources, joins the other tables, and adds labels, money and the profile."""
    sources = [each._replace(lines=settle_money_marks(each, options, sent)) for each in sources]
    threads = threads_for(sum(len(each.lines.items) for each in sources), threads)
    lines, merged_names = combine(sources, options, sent, threads)
    if not len(lines.names):
        raise UnreadableFileError("No row is left in any of the files. Check the filters.")
    lines = replace(lines, item_column=options.item_column, date_order=options.date_order)
    lines = compact_columns(lines)
    if catalog:
        lines = catalogs.join(catalog, lines)
    lines = lookups.join(tables, lines)
    options = resolve_column_names(lines, options)
    lines = settle_joined_marks(lines, options, sent)
    lines = add_labels_and_money(lines, options)
    profile = describe_dataset(sources, lines, options, catalog, tables, merged_names, threads)
    return BuiltDataset(*add_customers_and_dates(lines, profile, sent), catalog, tables)


def _check_discarded_columns_exist(
    sent: ReadOptions,
    base: BuiltDataset | None,
    uploads: Sequence[Source],
    catalog_names: Sequence[str],
) -> None:
    """Any one file may lack a column to discard. If all do, a misspelling would keep it stored."""
    others = list(catalog_names)
    if base:
        others += [*base.lines.columns, *base.profile.read_as.discard_columns]
    for name in sent.discard_columns:
        is_in_no_file = all(name in upload.missing_columns for upload in uploads)
        if is_in_no_file and not columns_named(others, name):
            headers = (column for upload in uploads for column in upload.profile.column_names)
            known = quote_names(list(dict.fromkeys([*headers, *others])))
            advice = f"The columns are {known}." if known else "They are numbered from 1."
            raise InvalidParameterError(
                f"discard_columns names {name!r}, which is not a column. {advice}"
            )
