"""What a mining job can be asked for: itemsets, and the rules made from them."""

from decimal import Decimal
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from basketry.data.parameters import Selection
from basketry.fields import AS_WRITTEN, Correction, Count, ItemName, Name, Names

DEFAULT_TOP_K = 1000
DEFAULT_TOP_RULES = 100

Algorithm = Literal["vbm", "dhp"]
Target = Literal["frequent", "closed", "maximal", "generators"]

_RULE_PARAMETERS = ("min_lift", "consequent_items", "across", "within", "max_p_value")
_THRESHOLD_RULE_PARAMETERS = (
    "max_antecedent_length",
    "max_consequent_length",
    "antecedent_items",
    "drop_redundant",
)


class MiningParameters(Selection):
    top_rules: Count | None = None
    """Make the rules this many *findings*: the strongest associations that chance does not explain,
    with no threshold to choose. It is 100 when none of `min_support`, `min_count`, `top_k` and
    `min_confidence` is sent."""
    direction: Literal["positive", "negative"] = "positive"
    """`negative` makes the findings the pairs that avoid each other."""
    chance: Literal["matched", "independent"] = "matched"
    """What findings must beat. `matched` compares baskets of the same size, and allows for repeat
    customers. `independent` takes no notice of either."""
    given: Names = []
    """A column with one value for each transaction, or a date and a period as in `Date:month`.
    What it explains is then no finding. Repeatable."""
    rank_by: Literal["excess", "excess_value"] = "excess"
    """What the findings are the greatest by: the transactions, or the money, beyond chance."""
    best_effort: bool = False
    """If the findings take more than a few seconds, keep those of the lengths that were searched,
    and say so. It is true when `top_rules` was not sent."""
    min_support: Annotated[Decimal, AS_WRITTEN] | None = None
    """The least share of transactions that an itemset is in: above 0 and at most 1, as in 0.01 or
    1%. Send at most one of `min_support`, `min_count` and `top_k`. With `top_rules`, the first two
    are instead a floor for the findings."""
    min_count: Count | None = None
    """The least number of transactions that an itemset is in."""
    top_k: Count | None = None
    """Find this many of the most frequent itemsets; ties go to the shorter. With no threshold
    given it is 1000."""
    min_confidence: Annotated[Decimal, Field(ge=0, le=1), AS_WRITTEN] | None = None
    """Makes rules: every A → B where at least this share, from 0 to 1, of the transactions with
    A also hold B. With `top_rules`, it is instead a floor for the findings' confidence."""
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
    min_lift: Annotated[Decimal, Field(ge=0), AS_WRITTEN] | None = None
    """The least lift of a rule."""
    max_antecedent_length: Count | None = None
    """The most items on the left of a rule."""
    max_consequent_length: Count | None = None
    """The most items on the right of a rule."""
    antecedent_items: list[ItemName] = []
    """The left of a rule may hold only these items. Repeatable."""
    consequent_items: list[ItemName] = []
    """The right of a rule may hold only these items. Repeatable."""
    across: Name | None = None
    """Only rules whose two sides share no value of this column, such as a category."""
    within: Name | None = None
    """Only rules whose items all have one value of this column."""
    drop_redundant: bool = False
    """Drop A → B when a non-empty proper subset of A gives B with at least that confidence."""
    max_p_value: Annotated[float, Field(gt=0, le=1), AS_WRITTEN] | None = None
    """Keep the rules whose one-sided Fisher's exact test, corrected by `p_adjust`, is at most
    this. For findings, it replaces 0.05."""
    p_adjust: Correction = "holm"
    """The correction for testing many rules, over all that the search could have made."""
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
        sent = self.sent("min_support", "min_count", "top_k")
        if not (sent or self.top_rules) and self.min_confidence is None:
            self.best_effort |= "best_effort" not in self.model_fields_set
            self.top_rules = DEFAULT_TOP_RULES
        if self.top_rules:
            self.top_k = self.top_k or DEFAULT_TOP_K
            sent = self.sent("min_support", "min_count")
        if len(sent) > 1:
            raise ValueError(f"send only one of {' and '.join(sent)}")
        if not sent:
            self.top_k = self.top_k or DEFAULT_TOP_K
        if self.top_k and self.target == "maximal":
            raise ValueError(
                "target=maximal depends on a threshold, so top_k cannot choose one; "
                "send min_support or min_count, without top_k or top_rules"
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
        return self

    @model_validator(mode="after")
    def _rules_of_one_kind(self) -> Self:
        if self.top_rules:
            if unused := self.sent(*_THRESHOLD_RULE_PARAMETERS, "p_adjust"):
                raise ValueError(
                    f"{unused[0]} does not apply to findings; send min_confidence "
                    "(0 keeps every rule), and no top_rules"
                )
        elif unused := self.sent("direction", "best_effort", "chance", "given", "rank_by"):
            raise ValueError(f"{unused[0]} applies to findings; send top_rules too")
        elif self.min_confidence is None and (
            unused := self.sent(*_THRESHOLD_RULE_PARAMETERS, *_RULE_PARAMETERS)
        ):
            raise ValueError(
                f"{unused[0]} applies to rules; send min_confidence too (0 keeps every rule)"
            )
        return self

    @model_validator(mode="after")
    def _findings_of_one_kind(self) -> Self:
        if self.given and self.chance == "independent":
            raise ValueError("given needs chance=matched; leave out the one or the other")
        if self.rank_by == "excess_value" and self.direction == "negative":
            raise ValueError(
                "pairs that avoid each other may have no money to rank by; leave out rank_by"
            )
        return self

    def sent(self, *names: str) -> list[str]:
        """The named parameters whose value is neither the default nor 0."""
        fields = type(self).model_fields
        return [name for name in names if getattr(self, name) not in (fields[name].default, 0)]
