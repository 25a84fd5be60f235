"""An uploaded file to lines. `formats` makes a table, `proposing` finds the options that were
left out, and `trimming` and `layouts` do what the options say."""

from workers.reading.context import ReadLimits
from workers.reading.files import read_catalog, read_lines
from workers.reading.formats import members
from workers.reading.kinds import is_missing
from workers.reading.profile import figures

__all__ = ["ReadLimits", "figures", "is_missing", "members", "read_catalog", "read_lines"]
