"""The question that an ambiguous file ends in. Each choice has been tried on the whole file."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from basketry.data.conditions import listing
from basketry.data.read_options import MARK_NAMES, ReadOptions
from basketry.errors import AmbiguousFileError, UnreadableFileError

_SPELT_CHOICES = 4
_UNCLEAR = "It is not clear what a transaction is here, and what an item"


class Choice(NamedTuple):
    """`options` are what to send, and `read_as` what they then amount to."""

    options: dict[str, Any]
    read_as: ReadOptions
    columns: Sequence[str]
    first_baskets: list[list[str]]
    transactions: int
    mean_size: float
    # Checksums of all the baskets.
    outcome: list[int]


def question(doubt: str, choices: Sequence[Choice]) -> AmbiguousFileError:
    distinct: dict[str, Choice] = {}
    for choice in choices:
        distinct.setdefault(
            str((choice.read_as.sheet, choice.first_baskets, choice.outcome)), choice
        )
    choices = list(distinct.values())
    columns = next((choice.columns for choice in choices if choice.columns), ())
    descriptions = [_description(choice, choices) for choice in choices]
    ways = "; or ".join(
        f"{_spelt(choice.options)} for {description[0].lower()}{description[1:]}"
        for choice, description in zip(choices[:_SPELT_CHOICES], descriptions, strict=False)
    )
    named = f" The columns are {listing(columns)}." if columns else ""
    more = "; or another of the choices" * (len(choices) > _SPELT_CHOICES)
    return AmbiguousFileError(
        f"{doubt or _UNCLEAR}.{named} Send {ways}{more}.",
        columns=list(columns[:100]),
        choices=[choice.options for choice in choices],
        previews=[
            {"description": description, "first_baskets": choice.first_baskets}
            for choice, description in zip(choices, descriptions, strict=True)
        ],
    )


def _description(choice: Choice, choices: Sequence[Choice]) -> str:
    """The layout in words, whatever else sets this choice apart, and the baskets' number."""
    options = choice.read_as
    parts = [_layout(options)]
    if options.skip_columns and options.layout != "long" and not options.items_column:
        parts.append(f"leaving out {listing(options.skip_columns)}")
    for option, words in {
        "sheet": f"from the sheet {options.sheet!r}",
        "delimiter": f"cut at each {MARK_NAMES.get(options.delimiter or '', 'delimiter')}",
        "list_separator": "with cells split" if options.list_separator else "",
        "header": "under a header" if options.header else "with no header",
        "title_rows": "below a title" if options.title_rows else "",
        "present": f"marked by {listing(options.present)}" if options.present else "",
        "where": f"where {' and '.join(options.where)}" if options.where else "",
        "strip_quantities": "without the quantities in names" * options.strip_quantities,
        "weight_column": f"counted {options.weight_column!r} times" * bool(options.weight_column),
    }.items():
        rivals = (other.read_as for other in choices)
        if words and any(getattr(other, option) != getattr(options, option) for other in rivals):
            parts.append(words)
    baskets = f"{choice.transactions:,} basket{'s' * (choice.transactions != 1)}"
    return f"{', '.join(parts)} ({baskets} of {choice.mean_size:.1f} items on average)"


def _layout(options: ReadOptions) -> str:
    if options.layout == "long":
        key = " and ".join(map(_column, options.transaction_column))
        return f"A basket for each value of {key}, of the items in {_column(options.item_column)}"
    if options.transposed:
        return "A basket from each column, with an item for each row"
    if options.items_column:
        return f"A basket from each list in {_column(options.items_column)}"
    return {
        "baskets": "A basket from the cells of each row",
        "onehot": "A basket from each row, with an item for each column",
        "attributes": "A basket from each row, with items that name their column, as size=M",
    }[options.layout]


def _column(label: str | None) -> str:
    position = (label or "").lstrip("#")
    return f"column {position}" if position.isdigit() else repr(label)


def _spelt(options: dict[str, Any]) -> str:
    """Options as the fields of a form."""
    return " and ".join(
        f"{option}={str(value).lower() if isinstance(value, bool) else value}"
        for option, values in options.items()
        for value in (values if isinstance(values, list) else [values])
    )


def implausible(fault: str, options: dict[str, Any], has_header: bool) -> UnreadableFileError:
    """The refusal of a reading that was found, but would be obeyed if it were sent."""
    options = options if has_header else options | {"header": False}
    return UnreadableFileError(f"{fault}. To read the file as it is, send {_spelt(options)}.")


def no_transactions(columns: Sequence[str]) -> UnreadableFileError:
    return UnreadableFileError(
        "The table seems to hold no transactions: no column groups rows of items that recur, and "
        "its rows are not baskets. To read it anyway, send transaction_column and item_column, or "
        "layout=attributes.",
        columns=list(columns[:100]),
    )
