"""A request for recommendations."""

from typing import TYPE_CHECKING, Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from basketry.data.conditions import Filters
from basketry.results.measures import DEFAULT_MEASURES, EXTRA_MEASURES

if TYPE_CHECKING:
    Score = str
else:
    # A p-value is better when lower, so it cannot be a score.
    Score = Literal[
        *(name for name in ("support", *DEFAULT_MEASURES, *EXTRA_MEASURES) if name != "p_value")
    ]

_Name = Annotated[str, StringConstraints(strip_whitespace=True)]
_Items = list[_Name]
_Limit = Annotated[int, Field(ge=1, le=10_000)]
_MOST_FILTERS = 20


class _Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    limit: Annotated[_Limit, Field(strict=True)] = 5
    """The most items to suggest for each basket."""
    measure: Score | None = None
    """Score an item by the highest value of this among the rules that suggest it. By default that
    is `confidence`, but a recommender adds up those rules' `weight`."""
    exclude: _Items = []
    """Items never to suggest, such as those out of stock. Others take their places."""
    only: _Items | None = None
    """Suggest nothing but these items, such as those on offer."""
    where: Annotated[Filters, Field(max_length=_MOST_FILTERS)] = []
    """Suggest only items that pass these filters on their columns, as in `Department=Dairy` or
    `Price<5`. It needs a recommender."""
    customer: _Name | None = None
    """Whose baskets these are, so that their own purchases count too. It needs a recommender that
    was made with `personal=true`. An unknown customer gets the answer that anyone would."""
    fallback: Literal["popular"] | None = None
    """`popular` fills a short list with the commonest items."""


class RecommendationRequest(_Options):
    model_config = ConfigDict(
        json_schema_extra={"examples": [{"baskets": [["pasta"]], "limit": 5}]}
    )

    baskets: Annotated[list[_Items], Field(max_length=10_000)] = [[]]
    """Each a list of item names. Names that the job does not know are ignored. With `customer`
    it may be left out, which asks what they will buy next."""

    @model_validator(mode="after")
    def _has_baskets(self) -> Self:
        if "baskets" not in self.model_fields_set and self.customer is None:
            raise ValueError("baskets is required, unless a customer is sent")
        return self


class BasketQuery(_Options):
    """A request for one basket, as an address holds it: in text, and with no empty list."""

    item: _Items = []
    """An item of the basket. Repeatable. Names that the job does not know are ignored."""
    limit: _Limit = 5
    """The most items to suggest."""
    only: _Items = []
    """Suggest nothing but these items, such as those on offer. Repeatable."""

    def as_request(self) -> RecommendationRequest:
        options = {name: getattr(self, name) for name in _Options.model_fields}
        return RecommendationRequest(**options | {"only": self.only or None}, baskets=[self.item])
