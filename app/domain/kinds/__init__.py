"""The kinds of job. Each file here declares one as `KIND`, and workers/kinds has its work."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import Literal

from app.domain.parameters import Selection
from app.domain.summaries import Summary


@dataclass(frozen=True)
class Kind:
    parameters: type[Selection]
    summary: type[Summary]
    # What a job is made from: a file or data set; a data set; or another job's rules and a data
    # set. That and `path_ending` give the route that makes one.
    made_from: Literal["upload", "dataset", "rules"]
    path_ending: str
    # The route's text on the docs page.
    description: str
    # The stored table behind each of the routes `itemsets` and `rules`.
    tables: Mapping[str, str] = field(default_factory=dict)
    has_report: bool = False


@cache
def kinds() -> dict[str, Kind]:
    """By name, which is that of the kind's file."""
    names = [module.name for module in iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").KIND for name in names}
