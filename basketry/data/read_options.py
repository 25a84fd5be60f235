"""How a file is to be read."""

import codecs
import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from basketry.data.conditions import Condition, Filters
from basketry.data.instants import known_time_zone
from basketry.data.values import DateOrder, DecimalMark
from basketry.fields import Name, Names

Layout = Literal["baskets", "long", "onehot", "attributes"]

# The column that holds the weights of an ARFF file's rows.
ARFF_WEIGHT = "{weight}"
DELIMITER_NAMES = {
    "tab": "\t",
    "space": " ",
    "comma": ",",
    "semicolon": ";",
    "pipe": "|",
    "newline": "\n",
}
MARK_NAMES = {character: name for name, character in DELIMITER_NAMES.items()}
# One ASCII character, or a few that are not letters or digits, so that a misspelt name is refused.
_SEPARATOR = re.compile(r'(?!.*["\r\n\0])(?:[\x01-\x7f]|[\t -/:-@\[-`{-~]{2,5})', re.DOTALL)
_OF_ONE_FILE = {
    *("delimiter", "encoding", "sheet", "title_rows", "subheader_rows", "footer_rows"),
    *("repeated_headers", "row_names", "list_brackets", "padding", "fill_down", "overlap"),
    *("strip_decimals", "decimal_mark"),
}
_LAYOUT_OF_OPTION: dict[str, Layout] = {
    "transaction_column": "long",
    "item_column": "long",
    "items_column": "baskets",
    "fill_down": "long",
    "present": "onehot",
    "absent": "onehot",
    "transposed": "onehot",
    "bins": "attributes",
}

RowCount = Annotated[int, Field(ge=0, le=10**9)]


def as_list(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def single_or_list(names: str | list[str] | None) -> str | list[str] | None:
    names = as_list(names)
    return names if len(names) > 1 else next(iter(names), None)


def one_or_several(names: str | list[str] | None) -> str | list[str] | None:
    """An option that can be repeated, but seldom is, stays a single value when it has one."""
    return single_or_list(list(dict.fromkeys(as_list(names))))


OneOrSeveralNames = Annotated[Name | list[Name] | None, AfterValidator(one_or_several)]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    layout: Literal["auto", "baskets", "long", "onehot", "attributes"] = "auto"
    """`baskets`: a transaction a row. `long`: an item a row. `onehot`: an item a column.
    `attributes`: each cell is the item `column=value`. `auto` finds it, or says what to send."""
    delimiter: str | None = None
    """What stands between cells: a character, a few signs such as `::`, or `tab`, `space`,
    `comma`, `semicolon` or `pipe`. Found from the file by default."""
    encoding: str | None = None
    """The text's encoding, such as `utf-8`, `cp1252` or `shift_jis`. Found from the file by
    default."""
    header: bool | None = None
    """Whether the table starts with a row of column names. Found from the file by default.
    Without one, columns are named `1`, `2` and so on."""
    title_rows: RowCount | None = None
    """How many rows at the top are left out, not counting blank ones. Found by default."""
    subheader_rows: RowCount | None = None
    """How many rows below the header, such as units or dashes, are left out. Found by default."""
    footer_rows: RowCount | None = None
    """How many rows at the end, such as totals, are left out. Found by default."""
    repeated_headers: bool | None = None
    """Whether copies of the header are left out, as in files that were joined. Found by default."""
    row_names: bool | None = None
    """Whether the header has no cell above the first column, as R writes it. Found by default."""
    sheet: OneOrSeveralNames = None
    """The sheet of a workbook, by name or by position from 1. Repeatable: sheets are then read as
    several files are."""
    transaction_column: Names = []
    """For `long`: the column that tells transactions apart. Repeat it where several columns do so
    together, such as a customer and a date."""
    item_column: Name | None = None
    """For `long`: the column that names the item."""
    items_column: Name | None = None
    """A column whose cells each hold a whole basket: `a,b`, `['a', 'b']`, `{a,b}`, or a JSON or
    Parquet list."""
    list_separator: str | None = None
    """What stands between a list's items, named as for `delimiter`, or `newline`. Without
    `items_column`, each row is one such cell. Found from the file by default."""
    list_brackets: bool | None = None
    """Whether lists are in brackets, as programs print them. Found from the file by default."""
    strip_quantities: bool = False
    """For `baskets`: take `2 x tea`, `tea x2` and `tea (2)` as `tea`."""
    strip_decimals: bool | None = None
    """Whether a cell such as `7.0` is `7`, as it is where pandas wrote a column that has blanks.
    Found from the file by default."""
    padding: Name | None = None
    """For `baskets`: a text that only fills rows out, such as `NA`; or `blank` if none does. Found
    from the file by default."""
    present: Names = []
    """For `onehot`: the words that mean that the item is there, besides numbers above 0. By
    default `true`, `yes`, `x` and the like. Repeatable."""
    absent: Names = []
    """For `onehot`: words or numbers that mean that it is not, besides `false`, `no`, `NA` and the
    like. Repeatable."""
    transposed: bool | None = None
    """For `onehot`: whether a row is an item, named in the first column that is not left out, and
    each other column a transaction. Found from the file by default."""
    columns: Names = []
    """Take items from these columns only. Repeatable."""
    skip_columns: Names = []
    """Take no items from these columns. Repeatable."""
    where: Filters = []
    """Keep only the rows that pass: a column, one of `=` `!=` `>` `>=` `<` `<=` `~` `!~`, and a
    value, as in `Date>=2024-01-31` or `Country~France|Germany`. Repeatable."""
    date_order: DateOrder | None = None
    """How all the data set's dates such as `01/02/2024` are read. By default, each column has to
    show that by a date such as `25/02/2024`."""
    decimal_mark: DecimalMark | None = None
    """How numbers such as `1,659` are read in a file that does not show it by one such as `2,50`.
    It holds for this request's files, and never for numbers that a file stores as numbers."""
    time_zone: Annotated[str, AfterValidator(known_time_zone)] | None = None
    """An IANA name, such as `Europe/Paris`. Times that have an offset or a zone are shown on that
    clock. By default they keep the clock that the file gives."""
    bins: Annotated[int, Field(ge=2, le=1000)] | None = None
    """For `attributes`: cut each numeric column into this many ranges of about equal frequency."""
    names: Literal["folded", "exact"] = "folded"
    """`folded`: spellings that differ only in letter case, spaces, invisible characters or Unicode
    form are one item. Case still counts in a code: one word with a digit in it."""
    quantity_column: Name | None = None
    """A line whose quantity here is 0 or less is a return, and is dropped. Found by its name or
    its values by default."""
    keep_returns: bool = False
    """Keep the lines whose quantity is 0 or less."""
    fill_down: bool | None = None
    """For `long`: whether a blank key belongs to the transaction above, as with merged cells.
    Found from the file by default."""
    weight_column: Name | None = None
    """A whole number: the transaction counts that many times."""
    label_column: OneOrSeveralNames = None
    """An item's commonest value here is its label. Repeatable: values are joined with a space."""
    value_column: Name | None = None
    """A line's money. Never guessed."""
    price_column: Name | None = None
    """A line's money is this times its quantity. Never guessed."""
    customer_column: Name | None = None
    """Who bought. A transaction that is blank here counts as a customer of its own. Found by its
    name by default."""
    date_column: Name | None = None
    """When it was bought. Found by its name by default."""
    discard_columns: Names = []
    """Columns not to store, such as addresses. Repeatable."""
    overlap: Literal["refuse", "replace", "merge"] = "refuse"
    """What a key found in two files, or in the base and a file, means: a refusal, that the later
    transaction replaces the earlier, or that they are one."""
    catalog_key: Name | None = None
    """The catalogue's column that names the item. Found from the items by default."""
    lookup_key: Annotated[Name | list[Name] | None, AfterValidator(single_or_list)] = None
    """The column that a lookup is joined on, or `COLUMN=KEY` where the lookup calls it `KEY`.
    Repeatable, in the lookups' order. By default the one column that it shares with the lines."""

    @property
    def column_names(self) -> list[str]:
        """Every column that the options refer to."""
        single = [name for name in (self.item_column, self.items_column) if name]
        filtered = [Condition.parse(text).column for text in self.where]
        return [*self.transaction_column, *single, *self.columns, *self.skip_columns, *filtered]

    def for_another_file(self, sent: Self) -> Self:
        """Options that read a further file as this `read_as` read its own.

        What belongs to one file is found again, and whatever was `sent` with the new one holds.
        """
        options = self.model_dump(exclude=_OF_ONE_FILE)
        if not self.items_column:
            del options["list_separator"]
        # `layout=baskets` with `header=false` would take the next file's title for a basket.
        if (
            self.header is False
            and self.layout == "baskets"
            and (self.title_rows or self.footer_rows)
        ):
            del options["layout"]
        if self.weight_column == ARFF_WEIGHT:
            del options["weight_column"]
        return self.model_validate(options | sent.model_dump(exclude_defaults=True))

    @field_validator("delimiter", "list_separator")
    @classmethod
    def _valid_separator(cls, mark: str | None, info: ValidationInfo) -> str | None:
        if mark is None:
            return None
        separator = DELIMITER_NAMES.get(mark.lower(), mark.replace("\\t", "\t"))
        # A form sends a line end as CRLF.
        if info.field_name == "list_separator" and separator in ("\n", "\r\n"):
            return "\n"
        if not _SEPARATOR.fullmatch(separator):
            raise ValueError(
                f"{info.field_name} must be one ASCII character other than a quote or a line end, "
                "up to five signs such as ::, or one of tab, space, comma, semicolon, pipe"
            )
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        if encoding is None:
            return None
        try:
            # Unlike a look-up alone, this refuses codecs that are not for text, such as zlib.
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError(
                f"{encoding!r} is not a text encoding; try utf-8, cp1252 or gb18030"
            ) from None
        return codecs.lookup(encoding).name

    @model_validator(mode="after")
    def _options_agree(self) -> Self:
        if self.value_column and self.price_column:
            raise ValueError("value_column and price_column each give the money; send only one")
        if self.header is False and self.subheader_rows:
            raise ValueError("subheader_rows needs a header; send title_rows instead")
        if self.transposed and self.weight_column:
            raise ValueError("a transposed table has no column that could weigh its transactions")
        chosen_by = "layout"
        for option, layout in _LAYOUT_OF_OPTION.items():
            if not getattr(self, option):
                continue
            if self.layout == "auto":
                self.layout, chosen_by = layout, option
            elif self.layout != layout:
                raise ValueError(
                    f"{option} is for layout={layout}, but {chosen_by} selects "
                    f"layout={self.layout}; send only one of them"
                )
        return self
