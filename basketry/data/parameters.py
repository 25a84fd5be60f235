"""The parameters that every kind of job shares."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from basketry.data.conditions import Filters
from basketry.data.read_options import OneOrSeveralNames, as_list
from basketry.errors import InvalidParameterError
from basketry.fields import Count, Names

# What a job on another's rules takes from that one, and what each decides.
_INHERITED = {"basket_by": "baskets", "level": "items", "add_items": "items"}
# Described as a list, since the OpenAPI document decides which query parameters may be repeated.
_Levels = Annotated[
    OneOrSeveralNames,
    WithJsonSchema({"type": "array", "items": {"type": "string"}}, "validation"),
    Field(json_schema_extra={"default": []}),
]


class Selection(BaseModel):
    """Which of a data set's lines to work on, and what their items are."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    where: Filters = []
    """Keep only the lines that pass: a column, one of `=` `!=` `>` `>=` `<` `<=` `~` `!~`, and a
    value, as in `Date>=2024-01-31` or `Country~France|Germany`. Repeatable."""
    basket_by: Names = []
    """Make one transaction of all the lines that share this column's value, such as a customer.
    A date may have a period, as in `Date:week`. Repeatable."""
    level: _Levels = None
    """Take this column's values as the items, such as a category. Repeatable: an item is then the
    values joined, so that one name under two parents stays two items."""
    max_basket_size: Count | None = None
    """Leave out the baskets with more distinct items than this."""
    add_items: Names = []
    """Add this column's values to each basket as further items, `COLUMN=value`: a category, a
    store, or a date with a period, as in `Date:weekday`. Repeatable."""

    @property
    def selection(self) -> dict[str, Any]:
        """Those of these that were sent, without a kind's other parameters."""
        return self.model_dump(include=set(Selection.model_fields), exclude_defaults=True)

    def following(self, source: "Selection", *, names_data: bool) -> Self:
        """These parameters, for a job on the rules of a job with those.

        `names_data` tells whether the request named a data set, which some kinds ask.
        """
        inherited = {name: getattr(source, name) for name in _INHERITED}
        for name, value in inherited.items():
            if (sent := getattr(self, name)) and _folded(sent) != _folded(value):
                raise InvalidParameterError(
                    f"{name} must be that of the job whose rules these are, since it decides their "
                    f"{_INHERITED[name]}. Leave it out."
                )
        most = self.max_basket_size or source.max_basket_size
        return self.model_copy(update={**inherited, "max_basket_size": most})


def _folded(names: str | list[str] | None) -> list[str]:
    return [name.casefold() for name in as_list(names)]


class OtherSide(Selection):
    """The baskets to try another job's rules on."""

    keep_where: bool = True
    """Whether that job's filters hold here too. Those on dates, and those on a column of
    transactions that `where` names, give way to the request's choice. `false` drops them all."""
