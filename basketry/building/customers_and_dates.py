"""The columns that tell who bought, and when: checked if they were named, or else found by name."""

import re
from collections.abc import Sequence
from dataclasses import replace

from basketry.data.column_names import columns_named
from basketry.data.dates import dates_of
from basketry.data.grouping import column_name
from basketry.data.lines import Lines
from basketry.data.profile import ColumnSummary, Profile
from basketry.data.read_options import ReadOptions
from basketry.data.segments import require_per_transaction
from basketry.errors import InvalidParameterError
from basketry.hints import Hint
from basketry.reading.guessing.roles import role_of

CUSTOMER_AND_DATE_OPTIONS = ("customer_column", "date_column")
_WORD = re.compile(r"[A-Z]?[a-zà-ÿ]+|[A-Z]+(?![a-z])|[^\W\d_]+")
_EMAIL_WORDS = frozenset(["email", "mail"])
# The roles of a customer column's words, from the kind that best tells customers apart.
_CUSTOMER_NAMES = ({"party", "id"}, {"party", "email"}, {"email"}, {"party"}, {"party", "name"})
_ARTICLES = frozenset(["del", "der", "des", "the"])
# Beside a word for a date, these still mean the time of the sale.
_SALE_WORDS = frozenset(["sold", "sales", "ordered", "purchased", "placed", "utc"])


def add_customers_and_dates(
    lines: Lines, profile: Profile, sent: ReadOptions
) -> tuple[Lines, Profile]:
    """A column that is only the base's, and no longer fits, is given up with a hint."""
    finders = {
        "customer_column": _find_customer_column,
        "date_column": _find_date_column,
    }
    # In a table of attributes a row is no purchase.
    has_purchases = profile.read_as.layout != "attributes"
    # A store's e-mail address is no customer, and its opening date is no day of sale.
    looked_up = {name for lookup in profile.lookups for name in lookup.columns}
    candidates = [
        each
        for each in profile.columns
        if has_purchases and each.per == "transaction" and each.name not in looked_up
    ]
    chosen: dict[str, str | None] = {}
    hints = list(profile.hints)
    for option, find in finders.items():
        name = getattr(profile.read_as, option)
        try:
            chosen[option] = (
                _checked_column(lines, profile, name, option) if name else find(candidates)
            )
        except InvalidParameterError as fault:
            if getattr(sent, option):
                raise
            chosen[option] = None
            sentence = f"{name!r} is no longer the {option}. {fault.detail}"
            hints.append(Hint("column_given_up", sentence, {"option": option, "column": name}))
    lines = replace(
        lines, customer_column=chosen["customer_column"], date_column=chosen["date_column"]
    )
    read_as = profile.read_as.model_copy(update=chosen)
    profile = profile.model_copy(update={"read_as": read_as})
    profile.hints = hints
    return lines, profile


def _checked_column(lines: Lines, profile: Profile, name: str, option: str) -> str:
    """The data set's own spelling of the column, if it can serve as this option."""
    if columns_named(profile.read_as.discard_columns, name):
        raise InvalidParameterError(f"{option} names {name!r}, which is in discard_columns.")
    name = column_name(lines, name, option)
    require_per_transaction(lines, profile, name, option)
    known_dates = [each.name for each in profile.columns if each.has_days]
    if option == "date_column" and name not in known_dates:
        dates_of(lines, name, "Name a column of dates in date_column.")
    return name


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _roles(name: str) -> set[str]:
    """The role of each word, which is empty for an unknown one, except the likes of `at`."""
    roles = {word: role_of(word) for word in _words(name)}
    return {
        "email" if word in _EMAIL_WORDS else "transaction" if word in _SALE_WORDS else role
        for word, role in roles.items()
        if role or (len(word) > 2 and word not in _ARTICLES)
    }


def _find_customer_column(candidates: Sequence[ColumnSummary]) -> str | None:
    for roles in _CUSTOMER_NAMES:
        # A bare `Member` may hold only yes and no.
        fewest = 3 if roles == {"party"} else 2
        named = [
            each.name
            for each in candidates
            if _roles(each.name) == roles and each.distinct >= fewest and each.kind != "date"
        ]
        if named:
            return named[0] if len(named) == 1 else None
    return None


def _find_date_column(candidates: Sequence[ColumnSummary]) -> str | None:
    return next(
        (each.name for each in candidates if each.has_days and names_sale_date(each.name)), None
    )


def names_sale_date(name: str) -> bool:
    """`Order date` is when it was bought, and `Ship date` and `Date of birth` are not."""
    return _roles(name) - {"transaction"} in ({"date"}, {"time"}, {"date", "time"})
