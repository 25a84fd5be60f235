"""The threads and limits of work in this process.

The service's environment variables set them here too, since the errors name those.
"""

import os

from basketry.errors import InvalidParameterError
from basketry.interface.supervising import Report
from basketry.reading.context import ReadLimits
from basketry.resources import DEFAULT_LIMITS, Resources, usable_cores


def read_limits() -> ReadLimits:
    return ReadLimits(
        _limit("max_unpacked_bytes"), _limit("max_nesting"), _limit("max_line_bytes"), _threads()
    )


def resources(report: Report) -> Resources:
    return Resources(_threads(), _limit("max_itemsets"), _limit("max_rules"), report)


def _threads() -> int:
    return _setting("threads") or usable_cores()


def _limit(name: str) -> int:
    return _setting(name) or DEFAULT_LIMITS[name]


def _setting(name: str) -> int | None:
    variable = f"BASKETRY_{name.upper()}"
    if not (text := os.environ.get(variable, "").strip()):
        return None
    if not (text.isdecimal() and int(text)):
        raise InvalidParameterError(f"{variable} must be a whole number above 0.")
    return int(text)
