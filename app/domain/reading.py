"""How a file is to be read, and what reading it found."""

import codecs
import re
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

Layout = Literal["baskets", "long", "onehot", "attributes"]
Format = Literal["text", "spmf", "arff", "json", "jsonl", "parquet", "excel"]
DropReason = Literal[
    "title_rows",
    "blank_rows",
    "comment_rows",
    "repeated_headers",
    "footer_rows",
    "filtered_rows",
    "blank_keys",
    "blank_items",
    "missing_values",
    "repeated_items",
]

DELIMITER_NAMES = {"tab": "\t", "space": " ", "comma": ",", "semicolon": ";", "pipe": "|"}
_CONDITION = re.compile(r"\s*([^=!<>]*[^=!<>\s])\s*(!=|>=|<=|==?|>|<)(?![=<>])(.*)", re.DOTALL)
_LAYOUT_OF_OPTION: dict[str, Layout] = {
    "transaction_column": "long",
    "item_column": "long",
    "items_column": "baskets",
    "bins": "attributes",
}

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]
Names = Annotated[list[Name], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Condition(NamedTuple):
    """One `where` filter."""

    column: str
    operator: str
    value: str

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (match := _CONDITION.fullmatch(text)):
            raise ValueError(
                f"{text!r} is not a filter; write a column, one of = != > >= < <=, and a value, "
                "as in Quantity>0"
            )
        column, operator, value = match.groups()
        return cls(column, operator.replace("==", "="), value.strip())


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    layout: Literal["auto", "baskets", "long", "onehot", "attributes"] = "auto"
    """`baskets`: a transaction a row. `long`: an item a row. `onehot`: an item a column.
    `attributes`: each cell is the item `column=value`. `auto` finds it, or says what to send."""
    delimiter: str | None = None
    """The character between cells, or `tab`, `space`, `comma`, `semicolon` or `pipe`. Found from
    the file by default."""
    encoding: str | None = None
    """The text's encoding, such as `utf-8`, `cp1252` or `shift_jis`. Found from the file by
    default."""
    header: bool | None = None
    """Whether the table starts with a row of column names. Found from the file by default.
    Without one, columns are named `1`, `2` and so on."""
    sheet: Name | None = None
    """The sheet of a workbook, by name or by position from 1."""
    transaction_column: Names = []
    """For `long`: the column that tells transactions apart. Repeat it where several columns do so
    together, such as a customer and a date."""
    item_column: Name | None = None
    """For `long`: the column that names the item."""
    items_column: Name | None = None
    """A column whose cells each hold a whole basket: `a,b`, `['a', 'b']`, `{a,b}`, or a JSON or
    Parquet list."""
    columns: Names = []
    """Take items from these columns only. Repeatable."""
    skip_columns: Names = []
    """Take no items from these columns. Repeatable."""
    where: Names = []
    """Keep only the rows that pass: a column, one of `=` `!=` `>` `>=` `<` `<=`, and a value, as
    in `Quantity>0` or `Date>=2024-01-31`. Repeatable."""
    bins: Annotated[int, Field(ge=2, le=1000)] | None = None
    """For `attributes`: cut each numeric column into this many ranges of about equal frequency."""

    @property
    def column_names(self) -> list[str]:
        """Every column that the options refer to."""
        single = [name for name in (self.item_column, self.items_column) if name]
        filtered = [Condition.parse(text).column for text in self.where]
        return [*self.transaction_column, *single, *self.columns, *self.skip_columns, *filtered]

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter is None:
            return None
        character = DELIMITER_NAMES.get(delimiter.lower(), delimiter.replace("\\t", "\t"))
        if len(character) != 1 or not character.isascii() or character in '"\r\n\0':
            raise ValueError(
                "delimiter must be one ASCII character other than a quote or a line end, "
                f"or one of {', '.join(DELIMITER_NAMES)}"
            )
        return character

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

    @field_validator("where")
    @classmethod
    def _filters_parse(cls, filters: list[str]) -> list[str]:
        for text in filters:
            Condition.parse(text)
        return filters

    @model_validator(mode="after")
    def _one_layout(self) -> Self:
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


class Dropped(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    count: int
    rows: list[int]
    """The first few rows concerned, counted from 1: lines of a text file, rows of a sheet, or
    records of JSON and Parquet."""


class ItemCount(BaseModel):
    item: str
    count: int


class BasketSizes(BaseModel):
    min: int
    median: float
    mean: float
    max: int


class Profile(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    transactions: int
    items: int
    """The number of distinct items."""
    format: Format
    """The kind of file, as told from its content."""
    read_as: ReadOptions
    """The options that were sent or found. Sending them back gives the same reading."""
    column_names: list[str]
    """The first hundred names in the header, if the file has one."""
    dropped: dict[DropReason, Dropped]
    """What was left out, by reason. `missing_values` and `repeated_items` count cells, and the
    others count rows."""
    first_baskets: list[list[str]]
    """The first five baskets, each cut at fifty items."""
    top_items: list[ItemCount]
    """The twenty most frequent items."""
    basket_sizes: BasketSizes
