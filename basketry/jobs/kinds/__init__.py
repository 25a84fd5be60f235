"""The kinds of job. Each file here declares one as `KIND`: its parameters, summary and work."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Literal

from basketry.arrays import Arrays
from basketry.data.parameters import Selection
from basketry.errors import ResultNotAvailableError
from basketry.resources import Resources
from basketry.results.tables import TABLES
from basketry.summaries import Summary

if TYPE_CHECKING:
    from basketry.jobs.context import JobContext, Parts


@dataclass(frozen=True)
class Kind:
    parameters: type[Selection]
    summary: type[Summary]
    # Returns the summary, or else parts of the work that other workers can share.
    work: Callable[["JobContext"], "Summary | Parts"]
    # What a job is made from: a file or data set; a data set; or another job's rules and a data
    # set. That and `path_ending` give the route that makes one.
    made_from: Literal["upload", "dataset", "rules"]
    path_ending: str
    # The route's text on the docs page.
    description: str
    # The stored table behind each of the routes `itemsets` and `rules`.
    tables: Mapping[str, str] = field(default_factory=dict)
    has_report: bool = False
    # For work that leaves parts: what does one of them, and what follows the last.
    do_part: Callable[[Arrays, Resources], Arrays] | None = None
    join: Callable[["JobContext", Sequence[Arrays]], Summary] | None = None

    def require_usable_rows(self) -> None:
        """Raises for a kind whose rows cannot be compared, evaluated or recommended from."""
        for table in (TABLES[name] for name in self.tables.values()):
            if table.only_describes:
                raise ResultNotAvailableError(
                    f"This job's rows are {table.title}, which only describe. They can be paged, "
                    "filtered and downloaded, but not compared, evaluated or recommended from. "
                    "For that, use a mining job or a recommender."
                )


@cache
def kinds() -> dict[str, Kind]:
    """By name, which is that of the kind's file."""
    names = [module.name for module in iter_modules(__path__)]
    return {name: import_module(f"{__name__}.{name}").KIND for name in names}
