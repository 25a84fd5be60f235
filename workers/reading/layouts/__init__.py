"""A table to baskets, once the options say which layout it has and which columns matter."""

from app.domain.baskets import Baskets
from workers.reading.context import Reading
from workers.reading.layouts import attributes, baskets, lists, long, onehot
from workers.reading.table import Table

_READERS = {
    "baskets": baskets.read,
    "long": long.read,
    "onehot": onehot.read,
    "attributes": attributes.read,
}


def to_baskets(table: Table, reading: Reading) -> Baskets:
    options = reading.read_as
    read = lists.read if options.items_column else _READERS[options.layout]
    return read(table, reading)
