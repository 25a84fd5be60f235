"""The text that a report shows for each item: its label, on one line, short and unique."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz.distance import Prefix

from basketry.report.formatting import on_one_line, shorten
from basketry.results.stored_table import StoredTable

_CHARACTERS = 80
_BRIEF_CHARACTERS = 36


class ItemLabels:
    """The texts for the items of these sets. Each attribute maps an item's name to a text."""

    def __init__(self, table: StoredTable, sets: Iterable[Iterable[str]]) -> None:
        names = list(dict.fromkeys(name for items in sets for name in items))
        labels = _labels(table, names)
        self.text = _shorten_distinctly(labels, _CHARACTERS)
        self.brief = _shorten_distinctly(labels, _BRIEF_CHARACTERS)
        # Only for the items that are not called by their name.
        self.code = _shorten_distinctly({n: n for n in names if labels[n] != n}, _BRIEF_CHARACTERS)
        # Only for the items whose text is cut, so that a search still finds them.
        self.full = {n: labels[n][:1000] for n in names if len(labels[n]) > _CHARACTERS}


def _labels(table: StoredTable, names: list[str]) -> dict[str, str]:
    if table.labels is None:
        return {name: name for name in names}
    known = pa.concat_arrays([table.names, table.unused_names()])
    labels = pa.concat_arrays([table.labels, table.unused_labels()])
    found = labels.take(pc.index_in(pa.array(names, known.type), known)).to_pylist()
    # An item that a job was to leave out need not be in the data.
    return {name: label or name for name, label in zip(names, found, strict=True)}


def _shorten_distinctly(texts: dict[str, str], characters: int) -> dict[str, str]:
    """Texts that would be cut alike show where they differ. Equal ones get a number."""
    alike = defaultdict(list)
    for name, text in texts.items():
        alike[shorten(text, characters)].append(name)
    shown: dict[str, str] = {}
    for cut, names in alike.items():
        ordered = sorted({texts[name] for name in names})
        for name in names:
            at = ordered.index(texts[name])
            neighbours = ordered[max(at - 1, 0) : at] + ordered[at + 1 : at + 2]
            same = max((Prefix.similarity(texts[name], text) for text in neighbours), default=0)
            shown[name] = (
                _excerpt_around(texts[name], same, characters) if same >= characters - 1 else cut
            )
    totals, seen = Counter(shown.values()), Counter[str]()
    for name in sorted(shown):
        if totals[text := shown[name]] > 1:
            seen[text] += 1
            shown[name] = f"{text} ({seen[text]})"
    return shown


def _excerpt_around(text: str, position: int, characters: int) -> str:
    half = characters // 2
    return f"{on_one_line(text[:half])}…{shorten(text[position - half // 3 :], half)}"
