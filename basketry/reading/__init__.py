"""An uploaded file to lines. `formats` makes a table, `proposing` finds the options that were
left out, and `trimming` and `layouts` do what the options say."""

from basketry.reading.context import ReadLimits
from basketry.reading.files import read_catalog, read_lines
from basketry.reading.formats import members
from basketry.reading.kinds import is_missing
from basketry.reading.profile import figures

__all__ = ["ReadLimits", "figures", "is_missing", "members", "read_catalog", "read_lines"]
