"""Bytes to a table. The format is told from the content, never from a file name."""

from typing import IO

from workers.reading.context import Reading
from workers.reading.formats import decoding, delimited
from workers.reading.table import Table


def read_table(upload: IO[bytes], reading: Reading) -> Table:
    blocks = decoding.decoded_blocks(upload, reading)
    return delimited.read_delimited(decoding.whole_lines(blocks, reading.limits), reading)
