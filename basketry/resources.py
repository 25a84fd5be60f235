"""What a job lends to the miners."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Run:
    threads: int
    max_itemsets: int
    max_rules: int
    # Takes a stage ("mine" or "rules") and a fraction, from any thread, a few times a second.
    report: Callable[[str, float], None] = lambda stage, fraction: None
