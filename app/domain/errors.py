"""The one error tree. Each error becomes an RFC 9457 problem document."""

from collections.abc import Iterable
from typing import Any

from rapidfuzz import fuzz, process


class BasketryError(Exception):
    """A failure to tell the user of. `detail` names the cause and the way out.

    `extra` holds JSON values that become further members of the problem document.
    """

    status = 422
    code = "invalid_request"
    title = "The request is not valid"

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra


class InvalidParameterError(BasketryError):
    code = "invalid_parameter"
    title = "A parameter is not valid"


class UnknownItemError(BasketryError):
    code = "unknown_item"
    title = "An item is not in the data"

    def __init__(self, parameter: str, name: str, known: Iterable[str]) -> None:
        matches = process.extract(
            name, list(known), scorer=fuzz.ratio, processor=str.casefold, limit=3, score_cutoff=60
        )
        nearest = [match for match, *_ in matches]
        advice = (
            f"The nearest names are {', '.join(map(repr, nearest))}."
            if nearest
            else "No name is close to it; the data set lists its most frequent items."
        )
        super().__init__(
            f"{parameter} names {name!r}, which is not an item of the data set. {advice}",
            nearest=nearest,
        )


class UnreadableFileError(BasketryError):
    code = "unreadable_file"
    title = "The file cannot be read"


class AmbiguousFileError(BasketryError):
    code = "ambiguous_file"
    title = "The file can be read in more than one way"


class LimitExceededError(BasketryError):
    """`limit` is the setting that was passed, such as BASKETRY_MAX_ITEMSETS."""

    code = "limit_exceeded"
    title = "A limit was exceeded"

    def __init__(self, detail: str, *, limit: str, **extra: Any) -> None:
        super().__init__(detail, limit=limit, **extra)
