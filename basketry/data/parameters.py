"""The parameters that every kind of job shares."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from basketry.data.conditions import Filters
from basketry.errors import InvalidParameterError
from basketry.fields import Count, Name


class Selection(BaseModel):
    """Which of a data set's lines to work on, and what their items are."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    where: Filters = []
    """Keep only the lines that pass: a column, one of `=` `!=` `>` `>=` `<` `<=` `~` `!~`, and a
    value, as in `Date>=2024-01-31` or `Country~France|Germany`. Repeatable."""
    level: Name | None = None
    """Take this column's values as the items, such as a category."""
    max_basket_size: Count | None = None
    """Leave out the baskets with more distinct items than this."""

    @property
    def selection(self) -> dict[str, Any]:
        """Those of the three that were sent, without a kind's other parameters."""
        return self.model_dump(include=set(Selection.model_fields), exclude_defaults=True)

    def following(self, source: "Selection", *, names_data: bool) -> Self:
        """These parameters, for a job on the rules of a job with those.

        `names_data` tells whether the request named a data set, which some kinds ask.
        """
        if self.level and self.level.casefold() != (source.level or "").casefold():
            raise InvalidParameterError(
                "level must be that of the job whose rules these are, since it decides their "
                "items. Leave it out."
            )
        most = self.max_basket_size or source.max_basket_size
        return self.model_copy(update={"level": source.level, "max_basket_size": most})


class OtherSide(Selection):
    """The baskets to try another job's rules on."""

    keep_where: bool = True
    """Whether that job's filters hold here too. Those on dates, and those on a column of
    transactions that `where` names, give way to the request's choice. `false` drops them all."""
