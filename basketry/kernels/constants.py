"""Numbers that several packages' kernels agree on."""

import numpy as np

# The multiplier of Fibonacci hashing.
HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Stands for a dropped item, and ends each row, so that a loop over a row needs no length.
END = np.iinfo(np.int32).max
# Keeps a column of a chunk near 1 MiB, the size that Redis takes fastest.
CHUNK_ROWS = 65_536
# An item code in a result has the narrowest of these types that fits.
CODE_TYPES = (np.uint8, np.uint16, np.int32)
