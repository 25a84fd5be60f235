"""The profile of a whole data set, from those of its files."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from basketry.building import lookups
from basketry.building.catalogs import joined_names, rows_of_items
from basketry.building.customers_and_dates import names_sale_date
from basketry.building.labels_and_money import money_hints
from basketry.data.column_names import columns_named
from basketry.data.grouping import seldom_varies
from basketry.data.instants import utc_offsets
from basketry.data.lines import Catalog, Lines
from basketry.data.names import NameIndex
from basketry.data.profile import (
    CatalogUse,
    ColumnSummary,
    Dropped,
    DropReason,
    ItemCount,
    MergedName,
    Profile,
)
from basketry.data.read_options import ReadOptions
from basketry.data.values import (
    DATE_ORDER_ADVICE,
    MISSING,
    NO_DATE,
    column_kind,
    is_among,
    parse_datetimes,
)
from basketry.errors import InvalidParameterError
from basketry.hints import Hint
from basketry.kernels.threads import in_threads
from basketry.reading import basket_statistics, is_missing
from basketry.reading.files import Source
from basketry.suggestions import quote_names

_MOST_MERGED_NAMES = 100
_LISTED_COLUMNS = 1000
_SAMPLED_TIMES = 1000


def describe_dataset(
    sources: Sequence[Source],
    lines: Lines,
    options: ReadOptions,
    catalog: Catalog | None,
    lookup_tables: Sequence[Catalog],
    merged_between_sources: Sequence[MergedName],
    threads: int,
) -> Profile:
    profiles = [source.profile for source in sources]
    profile = profiles[0].model_copy(
        update={"read_as": options, "dropped": _total_dropped(profiles)}
    )
    if len(profiles) > 1 or catalog or lookup_tables:
        profile = profile.model_copy(update=basket_statistics(lines, threads))
        merged = [name for each in profiles for name in each.merged_names]
        profile.merged_names = _unite_merged_names([*merged, *merged_between_sources], lines)
    profile.hints = _file_hints([source.profile for source in sources if not source.is_base])
    profile.hints += [
        *_missing_value_hints(profile.top_items, options),
        *money_hints(lines, options),
    ]
    profile.columns = in_threads(
        lambda name: _summarize_column(lines, name, options),
        islice(lines.columns, _LISTED_COLUMNS),
        threads,
    )
    if unclear := [each.name for each in profile.columns if each.has_days and not each.first]:
        profile.hints.append(
            Hint(
                "date_order_unclear",
                f"The dates in {quote_names(unclear)} may have the day or the month first. "
                f"{DATE_ORDER_ADVICE}, to select by them.",
                {"columns": unclear},
            )
        )
    profile.hints += _utc_hints(lines, profile.columns, options)
    if lines.labels is not None:
        top = NameIndex(lines.names, exact=True).find([each.item for each in profile.top_items])
        profile.top_items = [
            each.model_copy(update={"label": lines.labels[item].as_py()})
            for each, item in zip(profile.top_items, top, strict=True)
        ]
    if catalog:
        missing = lines.names.take(np.flatnonzero(rows_of_items(catalog, lines) < 0))
        joined = joined_names([catalog, *lookup_tables], lines)[0]
        rows = len(catalog.columns[catalog.key].codes)
        profile.catalog = CatalogUse(
            rows=rows, columns=joined[:_LISTED_COLUMNS], missing_items=len(missing)
        )
        if len(missing):
            profile.hints.append(_missing_items_hint(missing, len(lines.names)))
    profile.lookups = []
    for table, names in zip(lookup_tables, joined_names(lookup_tables, lines), strict=True):
        use, hints = lookups.describe(table, names[:_LISTED_COLUMNS], lines)
        profile.lookups.append(use)
        profile.hints += hints
    return profile


def _file_hints(files: Sequence[Profile]) -> list[Hint]:
    """A hint that a filter removes no row holds only if it does for every file."""
    return [
        hint
        for hint in dict.fromkeys(hint for file in files for hint in file.hints)
        if not hint.code.startswith("filter_") or all(hint in file.hints for file in files)
    ]


def _missing_items_hint(missing: pa.Array, items: int) -> Hint:
    examples = missing[:3].to_pylist()
    return Hint(
        "catalog_lacks_items",
        f"The catalogue lacks {len(missing):,} of the {items:,} items, such as "
        f"{quote_names(examples)}. Their cells in its columns are blank.",
        {"missing_items": len(missing), "items": items, "examples": examples},
    )


def _missing_value_hints(top_items: Sequence[ItemCount], options: ReadOptions) -> Iterator[Hint]:
    """A common item such as `NONE` is kept, as it may be a name, but more often marks a gap."""
    for name in (top.item for top in top_items if is_missing(top.item)):
        if options.layout in ("long", "baskets"):
            where = options.item_column and f"{options.item_column}!={name}"
            way = f"where={where}" if where else f"padding={name}"
            yield Hint(
                "item_may_be_missing_value",
                f"{name!r} is read as an item. If it means that there is none, send {way}.",
                {"item": name, "column": options.item_column},
                change={"where": [where]} if where else {"padding": name},
            )


def _summarize_column(lines: Lines, name: str, options: ReadOptions) -> ColumnSummary:
    column = lines.columns[name]
    texts = column.texts
    per = "transaction" if column.per == "line" and seldom_varies(lines, column) else column.per
    summary = ColumnSummary(name=name, kind=column_kind(texts), per=per, distinct=len(texts) - 1)
    if summary.kind == "number" and _holds_dates_as_numbers(lines, name, options):
        summary.kind = "date"
    if summary.kind == "date":
        read, *others = parse_datetimes(texts, lines.date_order)
        if lines.date_order and (unfit := np.isnat(read) & ~is_among(texts, MISSING)).any():
            raise InvalidParameterError(
                f"The column {name!r} has {texts[int(unfit.argmax())].as_py()!r}, which is no date "
                f"under date_order={lines.date_order}. Send the other order, write all dates in "
                "one way, or name the column in discard_columns."
            )
        days = read.astype("datetime64[D]")
        summary.has_times = bool((read > days).any())
        days = days[days > NO_DATE]
        summary.has_days = bool(len(days))
        if len(days) and not others:
            summary.first, summary.last = days.min().item(), days.max().item()
    return summary


def _holds_dates_as_numbers(lines: Lines, name: str, options: ReadOptions) -> bool:
    """`45718` and `20250302` are dates only in a column whose name, or `date_column`, says so."""
    is_named = names_sale_date(name) or columns_named([name], options.date_column or "")
    if not is_named or name in lines.money:
        return False
    texts = lines.columns[name].texts
    return not np.isnat(parse_datetimes(texts.filter(~is_among(texts, MISSING)))[0]).any()


def _total_dropped(profiles: Sequence[Profile]) -> dict[DropReason, Dropped]:
    """The counts are those of all files, and the rows those of the last that had any."""
    total: dict[DropReason, Dropped] = {}
    for profile in profiles:
        for reason, dropped in profile.dropped.items():
            before = total[reason].count if reason in total else 0
            total[reason] = Dropped(count=before + dropped.count, rows=dropped.rows)
    return total


def _unite_merged_names(merged: Sequence[MergedName], lines: Lines) -> list[MergedName]:
    """One entry for each item, under the spelling that the whole data set shows."""
    if not merged:
        return []
    spellings: dict[str, dict[str, None]] = {}
    items = NameIndex(lines.names, exact=False).find([each.item for each in merged])
    for each, item in zip(merged, items, strict=True):
        if item >= 0:
            known = spellings.setdefault(lines.names[item].as_py(), {})
            known |= dict.fromkeys([each.item, *each.spellings])
    return [
        MergedName(item=item, spellings=[other for other in known if other != item])
        for item, known in list(spellings.items())[:_MOST_MERGED_NAMES]
    ]


def _utc_hints(
    lines: Lines, summaries: Sequence[ColumnSummary], options: ReadOptions
) -> Iterator[Hint]:
    if options.time_zone:
        return
    dates = [summary.name for summary in summaries if summary.kind == "date"]
    if in_utc := [name for name in dates if _has_utc(lines.columns[name].texts)]:
        yield Hint(
            "times_in_utc",
            f"The times in {quote_names(in_utc)} are in UTC, so their days and hours may not be "
            "the shop's. Give the data set its time_zone, as in time_zone=America/New_York.",
            {"columns": in_utc},
        )


def _has_utc(texts: pa.Array) -> bool:
    """Checks evenly spaced texts, including the last, which comes from the newest file."""
    sample = texts.take(
        np.linspace(0, len(texts) - 1, min(len(texts), _SAMPLED_TIMES)).astype(np.int64)
    )
    return bool((utc_offsets(sample) == np.timedelta64(0, "s")).any())
