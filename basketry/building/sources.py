"""What a data set is put together from: its base, and each of its files."""

from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa

from basketry.data.lines import Lines


class Source(NamedTuple):
    # As messages call it.
    name: str
    lines: Lines
    # The filters that it was read with.
    where: Sequence[str] = ()
    # The keys of the file's transactions that lost all their lines.
    dropped_keys: pa.LargeStringArray | None = None
