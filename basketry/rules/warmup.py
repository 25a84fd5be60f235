"""Runs the kernel that only a comparison with customers needs."""

import numpy as np

from basketry.chance.design_effects import CustomerBaskets, design_effects
from basketry.kernels.sets import Sets


def warm_design_effects() -> None:
    zero = np.zeros(1, np.int64)
    sets = Sets(np.arange(2), np.zeros(1, np.int32))
    baskets = CustomerBaskets(sets, zero, zero + 1, zero > 0, zero.astype(np.int32))
    design_effects(sets, sets, zero, baskets, segments=1, threads=1)
