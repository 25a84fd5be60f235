"""Delimited text, of which FIMI and SPMF files are the kind with integers and spaces."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from basketry.reading.context import Reading
from basketry.reading.formats import spmf
from basketry.reading.formats.csv.tokeniser import Dialect, tokenise
from basketry.reading.guessing.delimiters import QUOTED_CELL, find_delimiter
from basketry.reading.guessing.frames.margins import COMMENT_STARTS
from basketry.reading.guessing.separators import bracket_contents
from basketry.reading.tables.row_table import RowTable
from basketry.reading.tables.table import ELEMENT_MARK, PADDING

_SAMPLE_BYTES = 1 << 15
_SAMPLE_LINES = 200
_MOST_BLOCKS_AHEAD = 32
_POSSIBLE_DELIMITER = re.compile(rb'[,;|\t"@\[{]| (?<=\S ) *\S')
_SEPARATOR_LINE = re.compile(rb'"?sep=([^"\r\n\x80-\xff])"?[,;\t ]*(?:\r\n?|\n)', re.IGNORECASE)
_QUOTED = re.compile(r'(?<![^,;|\t\r\n ])"[^"]*+(?:""[^"]*+)*+"')
_SINGLE_QUOTED = re.compile(r"(?:'[^']*'[,;|\t ]*)+")
# The commas that Chinese and Japanese keyboards type.
_WIDE_COMMA = re.compile("\uff0c|\u3001".encode())


def read_delimited(blocks: Iterator[bytes], reading: Reading) -> RowTable:
    head, first_line = next(blocks, b""), 1
    delimiter = reading.options.delimiter
    # Excel's way to state the delimiter.
    if stated := _SEPARATOR_LINE.match(head):
        head, first_line = head[stated.end() :], 2
        delimiter = delimiter or stated[1].decode()
    lines, blocks = _sample_lines(head, blocks)
    if delimiter in (None, " ") and spmf.is_spmf(lines):
        return spmf.read_spmf(blocks, reading, first_line)
    if delimiter is None and _are_lists(lines):
        return tokenise(blocks, Dialect(ELEMENT_MARK, quotes=""), reading, first_line)
    delimiter = delimiter or find_delimiter(_without_comments(lines)) or ","
    reading.found["delimiter"] = delimiter
    if (
        delimiter == ","
        and not any("," in line for line in lines)
        and _WIDE_COMMA.search("".join(lines).encode())
    ):
        blocks = (_WIDE_COMMA.sub(b",", block) for block in blocks)
    quotes = "\"'" if lines and all(map(_SINGLE_QUOTED.fullmatch, lines)) else '"'
    return tokenise(blocks, Dialect.cut_at(delimiter, quotes), reading, first_line)


def _sample_lines(head: bytes, rest: Iterator[bytes]) -> tuple[list[str], Iterator[bytes]]:
    """Lines that show the delimiter, and all the blocks. The first may hold one item each."""
    lines, ahead = _first_lines(head), [head]
    if not _POSSIBLE_DELIMITER.search("\n".join(lines).encode()):
        while (
            not (found := _POSSIBLE_DELIMITER.search(ahead[-1])) and len(ahead) < _MOST_BLOCKS_AHEAD
        ):
            ahead.append(next(rest, b""))
        if found:
            lines = _first_lines(ahead[-1][ahead[-1].rfind(b"\n", 0, found.start()) + 1 :])
    return lines, chain(filter(None, ahead), rest)


def _first_lines(head: bytes) -> list[str]:
    """The first lines that are not blank, with each quoted cell emptied."""
    text = head.lstrip()[:_SAMPLE_BYTES].decode(errors="ignore")
    if '"' in text:
        text = _QUOTED.sub(QUOTED_CELL, text)
    lines = text.replace("\r", "\n").split("\n", 2 * _SAMPLE_LINES)
    complete = lines[:-1] or [text.rpartition(" ")[0] or text]
    return [line for line in complete if line.strip(PADDING)][:_SAMPLE_LINES]


def _without_comments(lines: Iterable[str]) -> list[str]:
    return [line for line in lines if not line.startswith(COMMENT_STARTS)]


def _are_lists(lines: list[str]) -> bool:
    """Whether each line is one list in brackets, as a program prints them."""
    contents = (bracket_contents(line.strip(PADDING)) for line in lines[1:] or lines)
    return bool(lines) and None not in contents
