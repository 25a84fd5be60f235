"""Telling a title from a basket, where no header comes between them."""

import re

import numpy as np

from workers.reading.context import Reading
from workers.reading.detection.doubts import Choice, ambiguous
from workers.reading.detection.headers import MOST_TITLES
from workers.reading.detection.sample import Sample, most
from workers.reading.table import Table
from workers.reading.values import kind_of

_TITLE_WORD = re.compile(
    r"(?i)\b(?:baskets?|transactions?|orders|purchases|sales|report|export|data(?:set)?|list"
    r"|20\d\d)\b|:$"
)
_MANY_ROWS = 50


def count_titles(table: Table, sample: Sample) -> int:
    """With no header, a title is a comment, a phrase above a blank row, or one above numbers."""
    gaps = (np.diff(table.numbers[:MOST_TITLES]) > 1).tolist()
    titles = 0
    for at, (row, gap) in enumerate(zip(sample.rows, gaps, strict=False)):
        line = " ".join(row.values())
        is_comment = line.startswith("# ")
        if not is_comment and (sample.has_seen(row) or kind_of(line) != "word"):
            break
        is_set_apart = gap and 5 * sum(gaps[at + 1 :]) <= len(gaps)
        below = [text for other in sample.rows[at + 1 :] for text in other.values()]
        tops_numbers = (
            len(gaps) > 3 and 1 < len(line.split()) <= 10 and all(map(str.isdigit, below))
        )
        is_phrase = len(row) <= 2 and " " in row[min(row)]
        if is_comment or (is_set_apart and is_phrase) or (tops_numbers and not line[0].isdigit()):
            titles = at + 1
        elif not is_phrase:
            break
    return titles


def starts_with_title(table: Table, sample: Sample, reading: Reading) -> bool:
    """Whether a first row that nothing sets apart is a title. If it only may be, this asks."""
    if reading.options.header is not None or reading.format not in ("text", "excel"):
        return False
    first, below = sample.rows[0], Sample(sample.rows[1:])
    line, is_lone = " ".join(first.values()), len(first) == 1
    is_phrase = len(first) <= 2 or reading.found.get("delimiter") == " "
    is_text = any(kind_of(text) in ("word", "date") for text in first.values())
    if not (is_phrase and is_text and below.counts) or any(map(below.counts.get, first.values())):
        return False
    counts = np.bincount(table.filled()[2])
    if counts[table.take(slice(1)).filled()[2]].max() > 1:
        return False
    is_worded = bool(_TITLE_WORD.search(line))
    is_unlike = is_lone and _is_unlike(line, below)
    if is_worded and is_unlike:
        return True
    # How often a basket is one item that no other basket has.
    lone_novelties = np.count_nonzero(counts[table.column(0)[table.widths() == 1]] == 1)
    is_rare = len(table) >= _MANY_ROWS and 100 * (lone_novelties - 1) <= len(table)
    could_be_title = is_lone and (" " in line or (line[0].isupper() and len(line) > 5))
    if not (is_worded or is_unlike or (is_rare and could_be_title)):
        return False
    choices: dict[str, Choice] = {
        "to drop it": {"header": True} if is_lone else {"layout": "baskets", "header": True},
        "to keep it": {"header": False},
    }
    raise ambiguous(f"Row {table.numbers[0]}, {line[:80]!r}, may be a title or a basket", choices)


def end_of_title(sample: Sample, start: int) -> int:
    """The row after a title's last line, which may be one like `Store: Leeds`."""
    for at, row in enumerate(sample.rows[start + 1 : -1], start + 1):
        line = " ".join(row.values())
        if len(row) != 1 or sample.has_seen(row) or not (": " in line or _TITLE_WORD.search(line)):
            return at
    return len(sample.rows) - 1


def _is_unlike(line: str, below: Sample) -> bool:
    """Whether it is far wordier than any item, or has a capital where items have none."""
    is_wordier = line.count(" ") >= 2 + max(text.count(" ") for text in below.counts)
    are_lower = most(text.islower() for text in below.counts if kind_of(text) == "word")
    return is_wordier or (line[:2].istitle() and are_lower and len(below.rows) > 2)
