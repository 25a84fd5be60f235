"""Runs every kernel once, so that no job has to compile or load one."""

import numpy as np
import pyarrow as pa

from basketry.data.lines import Lines
from basketry.fingerprints.hashing import fingerprints_of


def warm_up() -> None:
    one = np.ones(1, np.int64)
    lines = Lines(np.arange(2), np.zeros(1, np.int32), pa.array("a", pa.large_string()), one, one)
    fingerprints_of(lines, None)
