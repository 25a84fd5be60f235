"""Frequent itemsets and association rules, in this process or on a service.

    import basketry

    job = basketry.mine("baskets.csv")
    job.rules().to_pandas()

docs/python.md is the manual.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from basketry.errors import BasketryError
    from basketry.interface.entry_points import Client, mine, read
    from basketry.interface.objects import Dataset, Job
    from basketry.interface.table import Table

__all__ = ["BasketryError", "Client", "Dataset", "Job", "Table", "mine", "read"]

# Each is imported on first use, because every process of the service imports this package.
_MODULE_OF = {
    "BasketryError": "errors",
    "Client": "interface.entry_points",
    "Dataset": "interface.objects",
    "Job": "interface.objects",
    "Table": "interface.table",
    "mine": "interface.entry_points",
    "read": "interface.entry_points",
}

# Hidden from type checkers, which would otherwise accept any misspelt name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
