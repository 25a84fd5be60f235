"""What a job may use: threads, limits and the progress callback."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Resources:
    threads: int
    max_itemsets: int
    max_rules: int
    # Takes a stage ("mine" or "rules") and a fraction, from any thread, a few times a second.
    report: Callable[[str, float], None] = lambda stage, fraction: None
