"""An uploaded file to lines, in three steps that `files` runs.

`formats` turns bytes into a table, `guessing` finds the options that were left out, and `layouts`
turns the table into transactions as the options say.
"""

from basketry.reading.context import ReadLimits
from basketry.reading.files import read_catalog, read_lines
from basketry.reading.formats.detection import members
from basketry.reading.guessing.cell_types import is_missing
from basketry.reading.profiling import basket_statistics

__all__ = ["ReadLimits", "basket_statistics", "is_missing", "members", "read_catalog", "read_lines"]
