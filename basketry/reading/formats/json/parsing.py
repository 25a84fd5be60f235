"""JSON and JSON Lines, parsed a block of records at a time."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import IO, Any

import numpy as np
import pyarrow as pa

from basketry.arrays import Bytes, Flags, Int64s
from basketry.errors import UnreadableFileError
from basketry.kernels.compiling import kernel
from basketry.reading.context import Reading, ReadLimits
from basketry.reading.formats.decoding import decode_blocks
from basketry.reading.formats.json.documents import document_table
from basketry.reading.formats.json.flat_objects import FlatObjects
from basketry.reading.formats.json.records import records_table
from basketry.reading.tables.row_table import RowTable

_START = re.compile(
    rb'\s*(?:\[\s*(?:[\[\]{"]|(?:-?[0-9][-+.0-9eE]*|true|false|null)\s*[,\]])|\{\s*(?:\}|"[^"]*"\s*:))'
)
_NESTED_START = re.compile(rb'\s*(?:\[\s*[\[{]|[\[{]\s*$|\{\s*"[^"]*"\s*:)')
_PREAMBLE_BYTES = 4096
_ARRAY_OF_RECORDS = re.compile(rb"\s*\[(?=\s*[\[{])")
_KEY = re.compile(rb'[{,]\s*"([^"\\]*)"\s*:')
_NEXT_OBJECT = re.compile(rb"\}[\s,]*\{")
_SAMPLE_BYTES, _MOST_FLAT_KEYS = 1 << 13, 256
_VALUE_START = re.compile(r"[^\s,]")
# Numbers are names here, so they stay as typed.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_FRACTION = re.compile(r"-?[0-9]+\.[0-9]+(?:[eE][-+]?[0-9]+)?")
_QUOTED_FRACTION = re.compile(rb'" *(%b) *"' % _FRACTION.pattern.encode())
_LONGEST_QUOTED_NUMBER = 64
_QUOTE, _BACKSLASH, _OPEN_LIST, _CLOSE_LIST, _OPEN_OBJECT, _CLOSE_OBJECT = b'"\\[]{}'


def is_json(head: bytes) -> bool:
    return bool(_START.match(head))


def refuse_misplaced_json(head: bytes) -> None:
    """JSON below other text would be cut at its commas, like any other lines."""
    for number, line in enumerate(head[:_PREAMBLE_BYTES].splitlines()[:5], 1):
        if _NESTED_START.match(line):
            raise UnreadableFileError(
                f"JSON starts on line {number}, after other text. Remove that text. If the file "
                "is not JSON, send its delimiter.",
                row=number,
            )


def read_json(blocks: Iterator[bytes], reading: Reading) -> RowTable:
    head = next(blocks)
    array = _ARRAY_OF_RECORDS.match(head)
    blocks = chain([head[array.end() :] if array else head], blocks)
    line, flat = 1 + (array[0].count(b"\n") if array else 0), None
    if keys := _first_keys(head[array.end() if array else 0 :][:_SAMPLE_BYTES]):
        objects = FlatObjects(blocks, [b'"%b"' % key for key in keys], reading)
        blocks, line = objects.rest, line + objects.lines
        flat = replace(objects.table, header=[key.decode() for key in keys])
    batches = filter(
        None,
        _parse_values(_split_after_records(blocks, bool(array), reading.limits), bool(array), line),
    )
    first, second = next(batches, []), next(batches, [])
    is_document = not array and not flat and len(first) == 1 and not second
    reading.format = "json" if array or is_document else "jsonl"
    if is_document:
        return document_table(first[0], reading)
    return records_table(chain([first, second], batches), reading, flat or None)


def typed_numbers(stream: IO[bytes], reading: Reading) -> Callable[[int, pa.Array], Flags]:
    """A text such as `1.125` was a number, unless the file has it in quotes."""

    @cache
    def quoted() -> set[bytes]:
        stream.seek(0)
        found, tail = set[bytes](), b""
        for block in decode_blocks(stream, reading.trying({})):
            text = tail + block
            found.update(_QUOTED_FRACTION.findall(text))
            tail = text[-_LONGEST_QUOTED_NUMBER:]
        return found

    def is_typed(text: str) -> bool:
        return bool(_FRACTION.fullmatch(text)) and text.encode() not in quoted()

    return lambda _, texts: np.array([is_typed(text) for text in texts.to_pylist()], np.bool_)


def _first_keys(head: bytes) -> list[bytes]:
    """The unescaped keys of the first objects, if there are several of those."""
    objects = head[: head.rfind(b"}")]
    keys = list(dict.fromkeys(_KEY.findall(objects)))
    return keys if _NEXT_OBJECT.search(objects) and len(keys) <= _MOST_FLAT_KEYS else []


def _split_after_records(
    blocks: Iterable[bytes], is_array: bool, limits: ReadLimits
) -> Iterator[bytes]:
    """The text, cut after whole records, of which none is too deep or too long to parse."""
    state = np.array([is_array, 0, 0, 0], np.int64)
    pending: list[bytes] = []
    for block in blocks:
        cut = _last_record_end(np.frombuffer(block, np.uint8), int(is_array), state)
        limits.check_nesting(int(state[1]))
        if cut:
            yield b"".join([*pending, block[:cut]])
            pending.clear()
        pending.append(block[cut:])
        limits.check_line(
            sum(map(len, pending)), "One JSON value", "Send a list of records or JSON Lines"
        )
    yield b"".join(pending)


@kernel
def _last_record_end(text: Bytes, record_depth: int, state: Int64s) -> int:
    """`state` carries the depth, the greatest depth, and the place in a string between blocks."""
    depth, deepest, in_string, escaped = state[0], state[1], state[2], state[3]
    end = 0
    for at, byte in enumerate(text):
        if escaped:
            escaped = 0
        elif in_string:
            escaped, in_string = byte == _BACKSLASH, byte != _QUOTE
        elif byte == _QUOTE:
            in_string = 1
        elif byte in (_OPEN_LIST, _OPEN_OBJECT):
            depth += 1
            deepest = max(deepest, depth)
        elif byte in (_CLOSE_LIST, _CLOSE_OBJECT):
            depth -= 1
            if depth == record_depth:
                end = at + 1
    state[0], state[1], state[2], state[3] = depth, deepest, in_string, escaped
    return end


def _parse_values(pieces: Iterable[bytes], is_array: bool, line: int) -> Iterator[list[Any]]:
    """The values of each piece: the array's elements, or those that follow one another."""
    is_open = is_array
    for piece in pieces:
        text, values, at = piece.decode(), [], 0
        try:
            while start := _VALUE_START.search(text, at):
                if is_open and start[0] == "]":
                    at, is_open = start.end(), False
                    continue
                if is_array and not is_open:
                    raise json.JSONDecodeError("Text follows the list", text, start.start())
                value, at = _DECODER.raw_decode(text, start.start())
                values.append(value)
        except json.JSONDecodeError as error:
            raise _invalid_json_error(error.msg, line + error.lineno - 1) from None
        yield values
        line += text.count("\n")
    if is_open:
        raise _invalid_json_error("The list is not closed", line)


def _invalid_json_error(cause: str, line: int) -> UnreadableFileError:
    cause = cause.removesuffix(" at").removesuffix(" starting")
    return UnreadableFileError(
        f"The JSON is not valid on line {line}: {cause}. It may be truncated. If it is not JSON, "
        "send its delimiter.",
        row=line,
    )
