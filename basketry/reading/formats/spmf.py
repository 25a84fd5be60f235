"""FIMI files, and SPMF's additions to them: comments, and `@ITEM=id=name` lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats.csv.tokeniser import Dialect, tokenise
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import PADDING

_COMMENT_MARKS = ("#", "%", "@")
_ITEM_NAME = re.compile(rb"@ITEM=([0-9]+)=([^\r\n]*)")
# Numbers, with or without utilities; or a comment.
_LINE = re.compile(r"\s*+(?:[-0-9 \t]++(?::[-0-9. \t]*:[-0-9. \t]*)?\s*|[#%@].*)")
_TWO_ITEMS = re.compile(r"[^#%@]*?[0-9] +[0-9-]")
_DIALECT = Dialect(" ", quotes="")


def is_spmf(lines: Sequence[str]) -> bool:
    if any(line.startswith(("@ITEM=", "@CONVERTED_FROM_TEXT")) for line in lines[:20]):
        return True
    return all(map(_LINE.fullmatch, lines)) and any(map(_TWO_ITEMS.match, lines))


def read_spmf(blocks: Iterable[bytes], reading: Reading, first_line: int) -> RowTable:
    names: dict[str, str] = {}

    def collect_names() -> Iterator[bytes]:
        for block in blocks:
            if b"@" in block:
                for number, name in _ITEM_NAME.findall(block):
                    names[number.decode()] = name.decode().strip(PADDING) or number.decode()
            yield block

    reading.format, reading.found["delimiter"] = "spmf", " "
    table = tokenise(collect_names(), _DIALECT, reading, first_line)
    if pc.ascii_is_decimal(table.texts).false_count > 1:
        is_comment = pc.is_in(pc.utf8_slice_codeunits(table.texts, 0, 1), pa.array(_COMMENT_MARKS))
        comments = np.asarray(is_comment)[table.column(0)]
        table = reading.drop(table, comments, "comment_rows")
        _refuse_sequences_and_utilities(table)
    table = _apply_item_names(table, names) if names else table
    if reading.options.header or reading.options.title_rows:
        return table
    return replace(table, header=())


def _refuse_sequences_and_utilities(table: RowTable) -> None:
    rows = [list(row.values()) for row in table.take(slice(20)).rows() if row]
    if rows and all(row[-1] in ("-1", "-2") or "".join(row).count(":") == 2 for row in rows):
        raise UnreadableFileError(
            "The lines are in SPMF's format for sequences (-1, -2) or for utilities (:). Send "
            "plain transactions: a line of item numbers for each."
        )


def _apply_item_names(table: RowTable, names: dict[str, str]) -> RowTable:
    texts = [names.get(text, text) for text in table.texts.to_pylist()]
    return table.renamed(pa.array(texts, pa.large_string()))
