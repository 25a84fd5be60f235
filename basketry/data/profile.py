"""What a user is shown of a data set, to check that it was read as meant."""

from datetime import date
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field

from basketry.data.read_options import ReadOptions
from basketry.data.values import ColumnKind
from basketry.hints import Hinted

DropReason = Literal[
    "title_rows",
    "blank_rows",
    "comment_rows",
    "repeated_headers",
    "footer_rows",
    "filtered_rows",
    "returns",
    "zero_weights",
    "blank_keys",
    "blank_items",
    "padding",
    "missing_values",
    "repeated_items",
]


class Dropped(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)

    count: int
    rows: list[int]
    """The first few rows concerned, counted from 1: lines of a text file, rows of a sheet, or
    records of JSON and Parquet."""


def _is_none(value: object) -> bool:
    return value is None


class ItemCount(BaseModel):
    item: str
    label: str | None = Field(default=None, exclude_if=_is_none)
    count: int


class MergedName(BaseModel):
    item: str
    spellings: list[str]


class ColumnSummary(BaseModel):
    name: str
    kind: ColumnKind
    per: Literal["transaction", "item", "line"] = Field(
        default="line",
        description="What it has one value for. A store is per transaction, a category per item.",
    )
    distinct: int = Field(description="The number of its values, not counting the blank.")
    has_days: bool | None = Field(default=None, exclude_if=_is_none)
    has_times: bool | None = Field(default=None, exclude_if=_is_none, description="For dates.")
    first: date | None = Field(default=None, exclude_if=_is_none)
    last: date | None = Field(
        default=None, exclude_if=_is_none, description="For days, unless they need a `date_order`."
    )


class CatalogUse(BaseModel):
    rows: int
    columns: list[str] = Field(description="The data set's columns that come from it.")
    missing_items: int = Field(description="The data set's items that the catalogue lacks.")


class LookupUse(BaseModel):
    key: str = Field(description="The lookup's column that tells its rows apart.")
    joins_on: str = Field(description="The data set's column that the key is matched with.")
    rows: int
    columns: list[str] = Field(description="The data set's columns that come from it.")
    missing_keys: int = Field(description="The values of `joins_on` that the lookup lacks.")


class BasketSizes(BaseModel):
    min: int
    median: float
    mean: float
    max: int


class Profile(Hinted):
    MOST_COLUMN_NAMES: ClassVar[int] = 100

    transactions: int
    items: int
    """The number of distinct items."""
    format: str
    """The kind of file, such as `text` or `parquet`, as told from its content."""
    read_as: ReadOptions
    """The options that were sent or found. Sending them back gives the same reading."""
    column_names: list[str]
    """The first hundred names in the header, if the file has one."""
    columns: list[ColumnSummary] = []
    """The columns that are kept to select by, the catalogue's among them. At most a thousand."""
    catalog: CatalogUse | None = None
    """How well the catalogue, if one was sent, covers the items."""
    lookups: list[LookupUse] = []
    """How each lookup was joined."""
    dropped: dict[DropReason, Dropped]
    """What was left out, by reason. `padding`, `missing_values` and `repeated_items` count
    cells, and the others count rows."""
    merged_names: list[MergedName] = []
    """The first hundred items that the file spells in several ways, with their other spellings."""
    first_baskets: list[list[str]]
    """The first five baskets, each cut at fifty items."""
    top_items: list[ItemCount]
    """The twenty most frequent items."""
    basket_sizes: BasketSizes
