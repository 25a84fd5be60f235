"""The question that an ambiguous file ends in. Each choice has been tried on the whole file."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from basketry.data.read_options import MARK_NAMES, ReadOptions, as_list
from basketry.errors import AmbiguousFileError, UnreadableFileError
from basketry.suggestions import quote_names

MAX_CHOICES = 5
_UNCLEAR = "It is not clear what a transaction is here, and what an item"


class Choice(NamedTuple):
    """`options` are what to send, and `read_as` what they then amount to."""

    options: dict[str, Any]
    read_as: ReadOptions
    columns: Sequence[str]
    first_baskets: list[list[str]]
    transactions: int
    mean_size: float


def distinct_choices(choices: Iterable[Choice]) -> list[Choice]:
    """The first few choices, without those that would look the same as an earlier one."""
    distinct: dict[str, Choice] = {}
    for choice in choices:
        options = choice.read_as
        # A quantity changes the money even where it changes no basket.
        quantity = options.quantity_column if options.price_column else None
        preview = choice.first_baskets, choice.transactions, choice.mean_size
        distinct.setdefault(str((options.sheet, quantity, preview)), choice)
    return list(distinct.values())[:MAX_CHOICES]


def question(doubt: str, choices: Sequence[Choice]) -> AmbiguousFileError:
    choices = distinct_choices(choices)
    columns = next((choice.columns for choice in choices if choice.columns), ())
    descriptions = [_describe_choice(choice, choices) for choice in choices]
    ways = "; or ".join(
        f"{_as_form_fields(choice.options)} for {description[0].lower()}{description[1:]}"
        for choice, description in zip(choices, descriptions, strict=True)
    )
    named = f" The columns are {quote_names(columns)}." if columns else ""
    return AmbiguousFileError(
        f"{doubt or _UNCLEAR}.{named} Send {ways}.",
        columns=list(columns[:100]),
        choices=[choice.options for choice in choices],
        previews=[
            {"description": description, "first_baskets": choice.first_baskets}
            for choice, description in zip(choices, descriptions, strict=True)
        ],
    )


def _describe_choice(choice: Choice, choices: Sequence[Choice]) -> str:
    """The layout in words, whatever else sets this choice apart, and the baskets' number."""
    options = choice.read_as
    parts, delimiter = [_describe_layout(options)], options.delimiter or ""
    sheets = as_list(options.sheet)
    sheet_or_sheets = "the sheets" if len(sheets) > 1 else "the sheet"
    if options.skip_columns and options.layout != "long" and not options.items_column:
        parts.append(f"leaving out {quote_names(options.skip_columns)}")
    for option, words in {
        "sheet": f"from {sheet_or_sheets} {quote_names(sheets)}",
        "delimiter": f"cut at each {MARK_NAMES.get(delimiter, repr(delimiter))}",
        "list_separator": "with cells split" if options.list_separator else "",
        "header": "under a header" if options.header else "with no header",
        "title_rows": "below a title" if options.title_rows else "",
        "footer_rows": "without the last row" if options.footer_rows else "",
        "quantity_column": f"with quantities from {options.quantity_column!r}"
        if options.quantity_column
        else "",
        "present": f"marked by {quote_names(options.present)}" if options.present else "",
        "where": f"where {' and '.join(options.where)}" if options.where else "",
        "strip_quantities": "without the quantities in names" if options.strip_quantities else "",
        "weight_column": f"counted {options.weight_column!r} times"
        if options.weight_column
        else "",
    }.items():
        others = (other.read_as for other in choices)
        if words and any(getattr(other, option) != getattr(options, option) for other in others):
            parts.append(words)
    baskets = "1 basket" if choice.transactions == 1 else f"{choice.transactions:,} baskets"
    return f"{', '.join(parts)} ({baskets} of {choice.mean_size:.1f} items on average)"


def _describe_layout(options: ReadOptions) -> str:
    if options.layout == "long":
        key = " and ".join(map(_describe_column, options.transaction_column))
        item = _describe_column(options.item_column)
        return f"A basket for each value of {key}, of the items in {item}"
    if options.transposed:
        return "A basket from each column, with an item for each row"
    if options.items_column:
        return f"A basket from each list in {_describe_column(options.items_column)}"
    return {
        "baskets": "A basket from the cells of each row",
        "onehot": "A basket from each row, with an item for each column",
        "attributes": "A basket from each row, with items that name their column, as size=M",
    }[options.layout]


def _describe_column(label: str | None) -> str:
    position = (label or "").lstrip("#")
    return f"column {position}" if position.isdigit() else repr(label)


def _as_form_fields(options: dict[str, Any]) -> str:
    """Options as the fields of a form."""
    return " and ".join(
        f"{option}={str(value).lower() if isinstance(value, bool) else value}"
        for option, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    )


def implausible_error(fault: str, options: dict[str, Any], has_header: bool) -> UnreadableFileError:
    """Refuses guessed options whose result looks wrong. The user may still send them."""
    options = options if has_header else options | {"header": False}
    error = UnreadableFileError(
        f"{fault}. To read the file as it is, send {_as_form_fields(options)}."
    )
    return error.with_way_out(options)


def no_transactions_error(columns: Sequence[str]) -> UnreadableFileError:
    return UnreadableFileError(
        "The table seems to hold no transactions: no column groups rows of items that recur, and "
        "its rows are not baskets. To read it anyway, send transaction_column and item_column, or "
        "layout=attributes.",
        columns=list(columns[:100]),
    )
