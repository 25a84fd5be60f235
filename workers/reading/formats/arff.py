"""Weka's ARFF, with dense or sparse rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from app.domain.errors import UnreadableFileError
from workers.jit import Flags
from workers.reading.context import Reading
from workers.reading.table import Table, TableBuilder
from workers.reading.tokeniser import Dialect, tokenise
from workers.reading.values import FALSE

_START = re.compile(rb"\s*+(?:%[^\r\n]*+\s*+)*+@relation\b", re.IGNORECASE)
_DATA = re.compile(rb"(?<![^\r\n])[ \t]*@data\b[^\r\n]*(?:\r\n?|\n)", re.IGNORECASE)
_VALUE = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}]++)"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_VALUE})\s*(?:\{{\s*({_VALUE})?\s*(,)?|(\w+))", re.IGNORECASE
)
_QUOTED = rb"""('[^'\r\n]*'|"[^"\r\n]*")"""
_COMMENT = re.compile(_QUOTED + rb"|%[^\r\n]*")
# A sparse row's closing brace, and the weight that may follow any row.
_ROW_END = re.compile(rb"(?:,\s*\{[0-9.]+)?\}(?:,\s*\{[0-9.]+\})?[ \t]*(?=[\r\n])")
_SPARSE_START = re.compile(rb"(?<![^\r\n])[ \t]*\{")
_DIALECT = Dialect(", ", quotes="\"'", escapes=True)
_SPARSE = "{"


def is_arff(head: bytes) -> bool:
    return bool(_START.match(head))


def read_arff(blocks: Iterator[bytes], reading: Reading) -> Table:
    reading.format = "arff"
    declarations = []
    for block in blocks:
        if data := _DATA.search(block):
            break
        declarations.append(block)
        reading.limits.check_line(
            sum(map(len, declarations)), "The ARFF header", "Add its @data line"
        )
    else:
        raise UnreadableFileError("The ARFF file has no @data line. It may be truncated.")
    lines = b"".join([*declarations, block[: data.end()]]).splitlines()
    names, defaults = _attributes(lines)
    rows = map(_plain_rows, chain([block[data.end() :]], blocks))
    table = replace(tokenise(rows, _DIALECT, reading, len(lines) + 1), header=names)
    is_sparse = table.column(0) == pc.index(table.texts, _SPARSE).as_py()
    lengths = table.stops - table.starts
    _check(table, ~is_sparse & (lengths != len(names)), f"does not have {len(names)} values")
    _check(table, is_sparse & (lengths % 2 == 0), "is not pairs of an index and a value")
    return _with_sparse_rows(table, is_sparse, defaults, reading) if is_sparse.any() else table


def _attributes(lines: list[bytes]) -> tuple[list[str], list[str]]:
    """Each attribute's name, and the value that a sparse row means by leaving it out."""
    names, defaults = [], []
    for number, line in enumerate(map(bytes.strip, lines), 1):
        if not line.lower().startswith(b"@attribute"):
            continue
        match = _ATTRIBUTE.match(line.decode())
        if not match or (match[4] or "").lower() == "relational":
            raise UnreadableFileError(
                f"Line {number} does not declare a numeric, nominal, string or date attribute.",
                row=number,
            )
        names.append(_unquoted(match[1]))
        is_numeric = (match[4] or "").lower() in ("numeric", "real", "integer")
        defaults.append("0" if is_numeric else _unquoted(match[2]) if match[2] and match[3] else "")
    return names, defaults


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]).strip() if value[0] in "'\"" else value


def _plain_rows(block: bytes) -> bytes:
    """Rows without comments, in which a sparse row's only brace is its first cell."""
    if b"%" in block:
        block = _COMMENT.sub(rb"\1", _DIALECT.hide_escapes(block))
    return _SPARSE_START.sub(b"{ ", _ROW_END.sub(b"", block)) if b"{" in block else block


def _check(table: Table, broken: Flags, problem: str) -> None:
    if broken.any():
        number = int(table.numbers[broken.argmax()])
        raise UnreadableFileError(
            f"Line {number} of the ARFF file {problem}. It may be truncated, or need quotes.",
            row=number,
        )


def _with_sparse_rows(
    table: Table, is_sparse: Flags, defaults: list[str], reading: Reading
) -> Table:
    rows, columns, codes = table.filled()
    is_index = is_sparse[rows] & (columns % 2 == 1)
    digits = pc.match_substring_regex(table.texts, "^[0-9]{1,9}$")
    indices = pc.if_else(digits, table.texts, None).cast(pa.int32()).fill_null(len(defaults))
    is_value = ~is_sparse[rows] | ((columns > 0) & ~is_index)
    columns = np.where(is_sparse[rows], np.roll(indices.to_numpy()[codes], 1), columns)
    rows, columns, codes = rows[is_value], columns[is_value], codes[is_value]
    broken = np.bincount(rows[columns >= len(defaults)], minlength=len(table)) > 0
    _check(table, broken, "has an index that is no attribute's")

    # As flags, the zeros that rows leave out are no items, so the table can stay sparse.
    as_flags = reading.options.layout in ("auto", "onehot") and not reading.options.where
    if not (as_flags and all(not default or default.lower() in FALSE for default in defaults)):
        implied = np.flatnonzero([bool(default) for default in defaults]).astype(np.int32)
        reading.limits.check_unpacked(12 * len(implied) * len(table))
        rows = np.append(rows, np.repeat(np.flatnonzero(is_sparse), len(implied)))
        columns = np.append(columns, np.tile(implied, is_sparse.sum()))
        codes = np.append(codes, np.tile(implied, is_sparse.sum()) + len(table.texts))
    texts = pa.concat_arrays([table.texts, pa.array(defaults, pa.large_string())])
    builder = TableBuilder()
    builder.add_cells(rows, columns, codes, texts, table.numbers)
    return builder.build(table.header)
