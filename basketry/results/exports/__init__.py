"""The download formats. Each raises any refusal before it gives its first bytes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from basketry.errors import InvalidParameterError, UnfitFormatError
from basketry.results.exports import lines, parquet, pmml, xlsx
from basketry.results.exports.streams import Stream
from basketry.results.table import Table
from basketry.results.view import View


class Format(NamedTuple):
    write: Callable[[View], Stream]
    media_type: str
    description: str
    is_compressed: bool = False


FORMATS = {
    "csv": Format(
        lines.csv,
        "text/csv",
        "A set is one cell, `{jam,tea}`, with `\\` before a `,` or `\\` inside a name.",
    ),
    "jsonl": Format(lines.json_lines, "application/x-ndjson", "A line for each, as on a page."),
    "parquet": Format(
        parquet.parquet,
        "application/vnd.apache.parquet",
        "A set is a list of strings.",
        is_compressed=True,
    ),
    "xlsx": Format(
        xlsx.xlsx,
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
        f"One sheet, with the cells of the CSV file. Refused past {xlsx.MOST_ROWS:,} rows.",
        is_compressed=True,
    ),
    "txt": Format(lines.spmf, "text/plain", "SPMF's lines, such as `1 2 #SUP: 7`."),
    "pmml": Format(pmml.pmml, "application/xml", "A PMML 4.4 AssociationModel."),
}
_READABLE = {"csv": partial(lines.csv, readable=True), "xlsx": partial(xlsx.xlsx, readable=True)}


def writer_for(table: Table, extension: str, *, readable: bool = False) -> Callable[[View], Stream]:
    formats = table.declaration.formats
    if extension not in formats:
        raise UnfitFormatError(
            f"These rows cannot be written as {extension}. Download one of {', '.join(formats)}."
        )
    if not readable:
        return FORMATS[extension].write
    if extension not in _READABLE:
        raise InvalidParameterError("readable is for csv and xlsx. Download one, or leave it out.")
    return _READABLE[extension]
