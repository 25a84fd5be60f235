"""Weka's ARFF, with dense or sparse rows.

SciPy's reader refuses sparse rows and strings, and neither it nor liac-arff reads weights.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from basketry.arrays import Flags
from basketry.data.read_options import ARFF_WEIGHT
from basketry.errors import UnreadableFileError
from basketry.reading.context import Reading
from basketry.reading.formats.csv.tokeniser import Dialect, tokenise
from basketry.reading.formats.table_builder import TableBuilder
from basketry.reading.guessing.cell_types import FALSE
from basketry.reading.tables.row_table import RowTable

_START = re.compile(rb"\s*+(?:%[^\r\n]*+\s*+)*+@relation\b", re.IGNORECASE)
_DATA = re.compile(rb"(?<![^\r\n])[ \t]*@data\b[^\r\n]*(?:\r\n?|\n)", re.IGNORECASE)
_VALUE = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[^\s,{}]++)"""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_VALUE})\s*(?:\{{\s*({_VALUE})?\s*(,)?|(\w+))", re.IGNORECASE
)
_QUOTED = rb"""('[^'\r\n]*'|"[^"\r\n]*")"""
_COMMENT = re.compile(_QUOTED + rb"|%[^\r\n]*")
_WEIGHT = re.compile(rb",\s*\{\s*([0-9.]+)\s*\}[ \t]*(?=[\r\n])")
_SPARSE_END = re.compile(rb"\}[ \t]*(?=[\r\n]| \x1e)")
_SPARSE_START = re.compile(rb"(?<![^\r\n])[ \t]*\{")
_ONE = pa.array(["1"], pa.large_string())
_DIALECT = Dialect(", ", quotes="\"'", escapes=True)
# The first cell of a sparse row, and the start of a cell that is a row's weight.
_SPARSE, _WEIGHT_MARK = "{", "\x1e"


def is_arff(head: bytes) -> bool:
    return bool(_START.match(head))


def read_arff(blocks: Iterator[bytes], reading: Reading) -> RowTable:
    reading.format = "arff"
    # The format has only a decimal point.
    reading.typed_numbers = lambda _, texts: np.asarray(pc.match_substring(texts, "."))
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
    lasts = table.cells[table.stops - 1]
    has_weight = np.asarray(pc.starts_with(table.texts, _WEIGHT_MARK))[lasts]
    table = replace(table, stops=table.stops - has_weight)
    lengths = table.stops - table.starts
    _check(table, ~is_sparse & (lengths != len(names)), f"does not have {len(names)} values")
    _check(table, is_sparse & (lengths % 2 == 0), "is not pairs of an index and a value")
    weights = table.texts.take(lasts[has_weight])
    table = _with_sparse_rows(table, is_sparse, defaults, reading) if is_sparse.any() else table
    return _with_weights(table, has_weight, weights, reading) if len(weights) else table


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
        first_value, has_more_values, type_name = match.group(2, 3, 4)
        if (type_name or "").lower() in ("numeric", "real", "integer"):
            defaults.append("0")
        else:
            defaults.append(_unquoted(first_value) if first_value and has_more_values else "")
    return names, defaults


def _unquoted(value: str) -> str:
    return re.sub(r"\\(.)", r"\1", value[1:-1]).strip() if value[0] in "'\"" else value


def _plain_rows(block: bytes) -> bytes:
    """Rows without comments, in which a sparse row's only brace is its first cell."""
    if b"%" in block:
        block = _COMMENT.sub(rb"\1", _DIALECT.prepare(block))
    if b"{" not in block:
        return block
    return _SPARSE_START.sub(b"{ ", _SPARSE_END.sub(b"", _WEIGHT.sub(b" \x1e\\1", block)))


def _check(table: RowTable, broken: Flags, problem: str) -> None:
    if broken.any():
        number = int(table.numbers[broken.argmax()])
        raise UnreadableFileError(
            f"Line {number} of the ARFF file {problem}. It may be truncated, or need quotes.",
            row=number,
        )


def _with_sparse_rows(
    table: RowTable, is_sparse: Flags, defaults: list[str], reading: Reading
) -> RowTable:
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


def _with_weights(
    table: RowTable, has_weight: Flags, weights: pa.Array, reading: Reading
) -> RowTable:
    """The table with a last column of weights, in which a row that states none has 1."""
    header, count = [*(table.header or ()), ARFF_WEIGHT], len(table.texts)
    if ARFF_WEIGHT not in reading.options.skip_columns:
        reading.found |= reading.unsent({"weight_column": ARFF_WEIGHT})
    rows, columns, codes = table.filled()
    builder = TableBuilder()
    builder.add_cells(
        np.append(rows, np.arange(len(table))),
        np.append(columns, np.full(len(table), len(header) - 1)),
        np.append(codes, count + np.cumsum(has_weight) * has_weight),
        pa.concat_arrays([table.texts, _ONE, pc.utf8_ltrim(weights, _WEIGHT_MARK)]),
        table.numbers,
    )
    return builder.build(header)
