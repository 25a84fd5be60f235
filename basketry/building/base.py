"""The base: an existing data set, to which a request adds files, other tables or options."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow.compute as pc

from basketry.building.catalogs import joined_names
from basketry.building.customers_and_dates import CUSTOMER_AND_DATE_OPTIONS
from basketry.building.decimal_marks import apply_sent_mark, restore_marks, select_columns
from basketry.building.labels_and_money import LABEL_AND_MONEY_OPTIONS
from basketry.data.column_names import columns_named
from basketry.data.conditions import Condition
from basketry.data.grouping import column_name
from basketry.data.instants import are_instants
from basketry.data.lines import Catalog, Lines
from basketry.data.profile import Profile
from basketry.data.read_options import ReadOptions
from basketry.data.values import parse_numbers
from basketry.errors import InvalidParameterError
from basketry.reading.files import Source
from basketry.reading.tables.numbers_and_dates import columns_in_time_zone

# These apply to the whole data set, so they can be changed without a file.
_DATASET_OPTIONS = (
    *LABEL_AND_MONEY_OPTIONS,
    *CUSTOMER_AND_DATE_OPTIONS,
    *("quantity_column", "date_order", "catalog_key", "discard_columns", "overlap"),
    *("decimal_mark", "time_zone", "lookup_key"),
)


def open_base(
    lines: Lines,
    profile: Profile,
    catalog: Catalog | None,
    lookups: Sequence[Catalog],
    sent: ReadOptions,
    *,
    has_files: bool,
    has_table_files: bool,
) -> tuple[Source, Catalog | None, list[Catalog]]:
    """The base's own lines, catalogue and lookups, with the options that were sent applied."""
    lines, tables = restore_marks(lines, [catalog, *lookups] if catalog else lookups)
    lines = _change_time_zone(lines, profile.read_as, sent)
    # Sent with a file, `decimal_mark` is about that file.
    if sent.decimal_mark and not (has_files or has_table_files):
        lines, tables = apply_sent_mark(lines, tables, profile.read_as, sent)
    _check_options_can_change(profile.read_as, sent, has_files=has_files)
    options = _update_options(profile.read_as, sent)
    if options.quantity_column != profile.read_as.quantity_column:
        _check_no_returns(lines, options)
    lines = _keep_own_columns(lines, tables, options)
    profile = profile.model_copy(update={"read_as": options})
    source = Source(lines, profile, name="the base", is_base=True)
    return (source, tables[0], tables[1:]) if catalog else (source, None, tables)


def _check_options_can_change(read_as: ReadOptions, sent: ReadOptions, *, has_files: bool) -> None:
    for option, value in sent.model_dump(exclude_defaults=True).items():
        is_fixed = option == "names" or not (has_files or option in _DATASET_OPTIONS)
        # The base's filters used its date order, and its dates keep their meaning beside new ones.
        if option == "date_order" and read_as.date_order and (has_files or read_as.where):
            is_fixed = True
        if is_fixed and value != getattr(read_as, option):
            raise InvalidParameterError(
                f"{option} cannot change how the base was read. Upload its files again with that "
                "option. A job takes where without a new data set."
            )


def _update_options(read_as: ReadOptions, sent: ReadOptions) -> ReadOptions:
    update = sent.model_dump(include=set(_DATASET_OPTIONS), exclude_defaults=True)
    if sent.value_column or sent.price_column:
        update |= {"value_column": sent.value_column, "price_column": sent.price_column}
    discarded = list(dict.fromkeys([*read_as.discard_columns, *sent.discard_columns]))
    update |= {"discard_columns": discarded, "overlap": sent.overlap}
    return read_as.model_copy(update=update)


def _keep_own_columns(lines: Lines, tables: Sequence[Catalog], options: ReadOptions) -> Lines:
    """Removes the discarded columns, and what is derived again: joins, labels and money."""
    joined = [name for names in joined_names(tables, lines) for name in names]
    kept = {
        name: column
        for name, column in lines.columns.items()
        if name not in joined and not columns_named(options.discard_columns, name)
    }
    if options.layout == "attributes":
        _check_not_in_items(lines, lines.columns.keys() - {*kept, *joined})
    keys = lines.key_columns if kept.keys() >= set(lines.key_columns) else ()
    return replace(lines, columns=kept, key_columns=keys, labels=None, money={})


def _change_time_zone(lines: Lines, read_as: ReadOptions, sent: ReadOptions) -> Lines:
    if sent.time_zone in (None, read_as.time_zone):
        return lines
    for text in read_as.where:
        for column in select_columns(lines, [Condition.parse(text).column]).values():
            if are_instants(column.texts).any():
                raise InvalidParameterError(
                    f"time_zone cannot change, since the base's where={text} went by the clock "
                    "that it had. Upload its files again with that option."
                )
    options = sent.model_copy(update={"date_order": sent.date_order or read_as.date_order})
    return replace(lines, columns=columns_in_time_zone(lines.columns, options))


def _check_not_in_items(base: Lines, discarded: Iterable[str]) -> None:
    for name in discarded:
        if pc.starts_with(base.names, f"{name}=").true_count:
            raise InvalidParameterError(
                f"The base's items spell out the cells of {name!r}, so they would still be stored. "
                f"Upload its files again with discard_columns={name}."
            )


def _check_no_returns(base: Lines, options: ReadOptions) -> None:
    """The base's lines stay as they are, so a quantity that is named later cannot drop returns."""
    name = column_name(base, options.quantity_column or "", "quantity_column")
    if not options.keep_returns and (parse_numbers(base.columns[name].texts)[0] <= 0).any():
        raise InvalidParameterError(
            f"The base has lines whose {name!r} is 0 or less, and holds them as purchases. Upload "
            f"its files again with quantity_column={name}."
        )
