"""A request for recommendations."""

from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from basketry.results.measures import DEFAULT_MEASURES, EXTRA_MEASURES

if TYPE_CHECKING:
    Score = str
else:
    # A p-value is better when lower, so it cannot be a score.
    Score = Literal[
        *(name for name in ("support", *DEFAULT_MEASURES, *EXTRA_MEASURES) if name != "p_value")
    ]

_Items = list[Annotated[str, StringConstraints(strip_whitespace=True)]]


class RecommendationRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        json_schema_extra={"examples": [{"baskets": [["pasta"]], "limit": 5}]},
    )

    baskets: Annotated[list[_Items], Field(max_length=10_000)]
    """Each a list of item names. Names that the job does not know are ignored."""
    limit: Annotated[int, Field(ge=1, le=10_000, strict=True)] = 5
    """The most items to suggest for each basket."""
    measure: Score | None = None
    """Score an item by the highest value of this among the rules that suggest it. By default that
    is `confidence`, but a recommender adds up those rules' `weight`."""
    exclude: _Items = []
    """Items never to suggest, such as those out of stock. Others take their places."""
    fallback: Literal["popular"] | None = None
    """`popular` fills a short list with the commonest items."""
