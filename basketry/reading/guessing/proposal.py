"""A proposed way to read a table, and how well it fits."""

from enum import IntEnum
from typing import Any, NamedTuple, Self

Options = dict[str, Any]


class Fit(IntEnum):
    NONE = 0
    # Offered as a choice, if there is a question anyway.
    POSSIBLE = 1
    # Too likely to pass over, but not enough to use: it leads to a question.
    LIKELY = 2
    # Used unasked, unless another reading is likely or clear too.
    CLEAR = 3
    # The user's options state it.
    GIVEN = 4


class Proposal(NamedTuple):
    fit: Fit
    # What a user sends to choose this reading.
    options: Options
    # The further options that it needs. They are found again once `options` are sent.
    details: Options
    # Why the user is asked, for the question's text.
    doubt: str = ""
    # Orders the choices of a question, the highest first.
    rank: float = 0
    # A fault in the file that makes this reading wrong, whatever the options.
    damage: str = ""

    @property
    def layout(self) -> str | None:
        return (self.details | self.options).get("layout")

    def at_most(self, fit: Fit) -> Self:
        return self._replace(fit=min(self.fit, fit))


def possible_if(condition: object) -> Fit:
    return Fit.POSSIBLE if condition else Fit.NONE


def clear_if(condition: object) -> Fit:
    """For a reading that is at least possible."""
    return Fit.CLEAR if condition else Fit.POSSIBLE
