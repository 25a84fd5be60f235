"""Runs this package's kernel once, so that no job waits for the compiler."""

import numpy as np

from basketry.kernels.sets import Sets
from basketry.sequences.followers import Histories, Scanner


def warm_up() -> None:
    zero = np.zeros(1, np.int32)
    one_set = Sets(np.array([0, 1]), zero)
    Scanner(Histories(zero, zero, one_set, one_set), max_days=1).scan(0)
