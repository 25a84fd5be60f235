"""A mining job: itemsets, and the rules made from them."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    field_validator,
    model_validator,
)

from app.domain.kinds import Kind
from app.domain.parameters import Correction, Count, ItemName, Selection
from app.domain.summaries import Compression, Summary

DEFAULT_TOP_K = 1000
_MOST_DIGITS = 400

Algorithm = Literal["vbm", "dhp"]
Target = Literal["frequent", "closed", "maximal", "generators"]


def _of_ordinary_size(number: Decimal) -> Decimal:
    # Exact arithmetic on 1e-999999999 would never end.
    if len(number.as_tuple().digits) + abs(number.adjusted()) > _MOST_DIGITS:
        raise ValueError(f"write the number with at most {_MOST_DIGITS} digits")
    return number


_ORDINARY = AfterValidator(_of_ordinary_size)

_RULE_PARAMETERS = (
    "min_lift",
    "max_antecedent_length",
    "max_consequent_length",
    "antecedent_items",
    "consequent_items",
    "drop_redundant",
    "max_p_value",
)


class MiningParameters(Selection):
    min_support: Annotated[Decimal, _ORDINARY] | None = None
    """The least share of transactions that an itemset is in: above 0 and at most 1, so 0.01 is
    1%. Send at most one of `min_support`, `min_count` and `top_k`."""
    min_count: Count | None = None
    """The least number of transactions that an itemset is in."""
    top_k: Count | None = None
    """Find this many of the most frequent itemsets; ties go to the shorter. With no threshold
    given it is 1000."""
    min_confidence: Annotated[Decimal, Field(ge=0, le=1), _ORDINARY] | None = None
    """Makes rules: every A → B where at least this share, from 0 to 1, of the transactions with
    A also hold B."""
    algorithm: Literal["auto", "vbm", "dhp"] = "auto"
    """`vbm` (compressed bit vectors), `dhp` (perfect hashing), or `auto` for the faster. All give
    the same result."""
    as_published: bool = False
    """Run the named algorithm as its paper has it, without the speed-ups."""
    target: Target = "frequent"
    """`frequent`: all itemsets. `closed`: those with no superset of the same count. `maximal`:
    those with no frequent superset. `generators`: those with no subset of the same count."""
    min_length: Count = 1
    """The fewest items in an itemset."""
    max_length: Count | None = None
    """The most items in an itemset. No cap by default."""
    must_contain: list[ItemName] = []
    """Every itemset holds all of these items. Repeatable."""
    exclude_items: list[ItemName] = []
    """Items to remove before the search. The number of transactions stays. Repeatable."""
    min_lift: Annotated[Decimal, Field(ge=0), _ORDINARY] | None = None
    """The least lift of a rule."""
    max_antecedent_length: Count | None = None
    """The most items on the left of a rule."""
    max_consequent_length: Count | None = None
    """The most items on the right of a rule."""
    antecedent_items: list[ItemName] = []
    """The left of a rule may hold only these items. Repeatable."""
    consequent_items: list[ItemName] = []
    """The right of a rule may hold only these items. Repeatable."""
    drop_redundant: bool = False
    """Drop A → B when a non-empty proper subset of A gives B with at least that confidence."""
    max_p_value: Annotated[float, Field(gt=0, le=1)] | None = None
    """Keep the rules whose one-sided Fisher's exact test, corrected by `p_adjust`, is at most
    this."""
    p_adjust: Correction = "holm"
    """The correction for testing many rules, over those that meet every other parameter."""
    shards: Annotated[int, Field(ge=1, le=256)] = 1
    """Split the search into this many parts, which separate workers can take."""

    @field_validator("min_support")
    @classmethod
    def _support_is_a_fraction(cls, support: Decimal | None) -> Decimal | None:
        if support is not None and support <= 0:
            raise ValueError("min_support must be above 0; for every itemset, send min_count=1")
        if support is not None and support > 1:
            raise ValueError(
                "min_support is a fraction of at most 1 (0.2 is 20%); "
                "for a number of transactions, send min_count"
            )
        return support

    @model_validator(mode="after")
    def _one_threshold(self) -> Self:
        given = [name for name in ("min_support", "min_count", "top_k") if getattr(self, name)]
        if len(given) > 1:
            raise ValueError(f"send only one of {' and '.join(given)}")
        if not given:
            self.top_k = DEFAULT_TOP_K
        if self.top_k and self.target == "maximal":
            raise ValueError(
                "target=maximal depends on a threshold, so top_k cannot choose one; "
                "send min_support or min_count"
            )
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.as_published and self.algorithm == "auto":
            raise ValueError("as_published needs algorithm=vbm or algorithm=dhp")
        if self.max_length and self.min_length > self.max_length:
            raise ValueError("min_length is above max_length; lower the one or raise the other")
        if both := sorted(set(self.must_contain) & set(self.exclude_items)):
            raise ValueError(f"{both[0]!r} is in must_contain and exclude_items; keep it in one")
        unused = [name for name in _RULE_PARAMETERS if getattr(self, name)]
        if unused and self.min_confidence is None:
            raise ValueError(
                f"{unused[0]} applies to rules; send min_confidence too (0 keeps every rule)"
            )
        return self


class MiningSummary(Summary):
    min_count: int
    """The threshold as a count. With `top_k`, the count of the last itemset."""
    algorithm: Algorithm
    """The algorithm that ran."""
    itemsets: int
    """The number of itemsets found."""
    rules: int | None
    """The number of rules made, or null if none were asked for."""
    compression: Compression
    shards: int = 1
    """The number of parts that the search ran in."""


KIND = Kind(
    MiningParameters,
    MiningSummary,
    made_from="upload",
    path_ending="",
    description="Mine a `file`, or a data set that was sent before. Every parameter is optional."
    "\n\nSend `min_confidence` to get rules, and `wait` to get the finished job in the same "
    "request. A `file` becomes a data set too, which stays whatever becomes of the job.",
    tables={"itemsets": "itemsets", "rules": "rules"},
    has_report=True,
)
