"""Data sets, jobs and tables as text for a terminal, and as HTML for a notebook."""

import shutil
from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

from basketry.hints import Hint
from basketry.interface.backend import Json

SHOWN_ROWS = 10
_LONGEST_CELL = 40
_WIDTH_WITHOUT_TERMINAL = 160
_GAP = "  "
# The class names keep Jupyter from typesetting text between two dollar signs as mathematics.
_HTML_OPENING = '<div class="tex2jax_ignore mathjax_ignore">'


class Card(NamedTuple):
    title: str
    rows: Sequence[Json]
    facts: str = ""
    caption: str = ""
    hints: Sequence[Hint] = ()


def summary_card(title: str, summary: Json, hints: Sequence[Hint]) -> Card:
    """A job's plain figures, and the first list of rows in its summary, such as a ladder's."""
    members = {name: value for name, value in summary.items() if not name.startswith("hint")}
    facts = ", ".join(
        f"{name}: {_cell(value)}"
        for name, value in members.items()
        if isinstance(value, str | int | float)
    )
    lists = (value for value in members.values() if isinstance(value, list) and value)
    rows = next((value for value in lists if isinstance(value[0], dict)), [])
    return Card(title, rows, facts, hints=hints)


def as_text(card: Card) -> str:
    lines = [card.title, card.facts, card.caption, *_text_table(card.rows)]
    lines += [f"Hint: {hint}" for hint in card.hints]
    return "\n".join(printable(line) for line in lines if line)


def as_html(card: Card) -> str:
    parts = [_HTML_OPENING, f"<p><strong>{escape(card.title)}</strong></p>"]
    parts += [f"<p>{escape(text)}</p>" for text in (card.facts, card.caption) if text]
    if card.rows:
        header = "".join(f"<th>{escape(name)}</th>" for name in card.rows[0])
        body = "".join(
            f"<tr>{''.join(f'<td>{escape(_cell(value))}</td>' for value in row.values())}</tr>"
            for row in card.rows
        )
        parts.append(f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>")
    parts += [f"<p>Hint: {escape(str(hint))}</p>" for hint in card.hints]
    return "".join([*parts, "</div>"])


def printable(text: str) -> str:
    """Control characters in users' text are spelled out, so that a terminal does not obey them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _text_table(rows: Sequence[Json]) -> list[str]:
    """The columns that fit the terminal, and then the names of those that do not."""
    if not rows:
        return []
    room = shutil.get_terminal_size((_WIDTH_WITHOUT_TERMINAL, 24)).columns
    columns: list[list[str]] = []
    left_out = []
    for name in rows[0]:
        cells = [name, *(_shortened(printable(_cell(row[name]))) for row in rows)]
        width = max(map(len, cells))
        room -= width + len(_GAP)
        if room < 0 and columns:
            left_out.append(name)
            continue
        is_number = any(isinstance(row[name], int | float) for row in rows)
        columns.append([cell.rjust(width) if is_number else cell.ljust(width) for cell in cells])
    lines = [_GAP.join(cells).rstrip() for cells in zip(*columns, strict=True)]
    return [*lines, f"Also: {', '.join(left_out)}"] if left_out else lines


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 1]}…"


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case int():
            return f"{value:,}"
        case float():
            return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.3g}"
        case list():
            return " + ".join(map(str, value))
        case dict():
            return ", ".join(f"{name}: {_cell(each)}" for name, each in value.items())
    return str(value)
