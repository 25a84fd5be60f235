"""What a comparison's report shows beside its rows: which way the rules moved, and where."""

from typing import Any, NamedTuple

import numpy as np

from basketry.report import plots
from basketry.report.listing import Listing
from basketry.results.columns import NumberArray, needed_columns
from basketry.results.exports.lines import Record, records

SIGNIFICANCE = 0.05
VERDICTS = ("untested", "steady", "lower", "higher")

_VERDICT_COLUMNS = ("adjusted_change_p_value", "confidence_change")
_GRID_RULES = 12
_GRID_SEGMENTS = 13
_LISTED_SEGMENTS = 100


class Segment(NamedTuple):
    number: int
    name: str
    transactions: int
    # How many of its rows have each verdict.
    verdicts: dict[str, int]


def describe(listing: Listing) -> dict[str, Any]:
    """The template's variables. Also gives each listed rule its `verdict`."""
    segments = _segments(listing)
    _add_verdicts(listing.rules)
    parts: dict[str, Any] = {
        "significance": SIGNIFICANCE,
        "verdicts": {name: sum(s.verdicts[name] for s in segments) for name in VERDICTS},
        "segment_total": len(segments),
        "segments": _largest(segments, _LISTED_SEGMENTS),
        "scatter": None,
        "grid": None,
    }
    if listing.rules and listing.view.table.segments:
        columns = _largest(segments, _GRID_SEGMENTS)
        parts |= {"grid_segments": columns, "grid": _grid(listing, columns)}
    elif listing.rules:
        own, other, *verdict_columns = plots.sample_columns(
            listing, "confidence", "other_confidence", *_VERDICT_COLUMNS
        )
        if (known := ~np.isnan(other)).any():
            classes = _verdicts(*verdict_columns)[known]
            parts["scatter"] = plots.pair_scatter(own[known], other[known], classes, len(VERDICTS))
    return parts


def _verdicts(p_values: NumberArray, changes: NumberArray) -> NumberArray:
    """Positions in VERDICTS."""
    differs = p_values <= SIGNIFICANCE
    return np.select([np.isnan(p_values), differs & (changes < 0), differs], [0, 2, 3], 1)


def _add_verdicts(rules: list[Record]) -> None:
    columns = (np.array([rule[name] for rule in rules], np.float64) for name in _VERDICT_COLUMNS)
    for rule, verdict in zip(rules, _verdicts(*columns), strict=True):
        rule["verdict"] = VERDICTS[verdict]


def _segments(listing: Listing) -> list[Segment]:
    """Those that have rows which pass the filters. Without segments, all the rows are one."""
    view, table = listing.view, listing.view.table
    names = table.segments or [""]
    verdict_columns = [view.columns.named(name, "report") for name in _VERDICT_COLUMNS]
    own = ["segment", "other_transactions"] if table.segments else []
    counts = np.zeros((len(names), len(VERDICTS)), np.int64)
    sizes = np.zeros(len(names), np.int64)
    for batch in view.unsorted_batches(needed_columns(verdict_columns, own)):
        cells = _verdicts(*(column.compute(batch) for column in verdict_columns))
        if own:
            segment = batch["segment"].to_numpy()
            sizes[segment] = batch["other_transactions"].to_numpy()
            cells += segment * len(VERDICTS)
        counts += np.bincount(cells, minlength=counts.size).reshape(counts.shape)
    return [
        Segment(
            at, names[at], int(sizes[at]), dict(zip(VERDICTS, counts[at].tolist(), strict=True))
        )
        for at in np.flatnonzero(counts.sum(axis=1)).tolist()
    ]


def _largest(segments: list[Segment], most: int) -> list[Segment]:
    """In their own order, since months and hours make no sense in another."""
    return sorted(sorted(segments, key=lambda segment: -segment.transactions)[:most])


def _grid(listing: Listing, segments: list[Segment]) -> list[list[Record]]:
    """The first listed rules, each with its row for each of these segments."""
    width = len(listing.view.table.segments)
    # A comparison stores a rule's rows together, in the segments' order.
    firsts = list(dict.fromkeys((listing.rows // width * width).tolist()))[:_GRID_RULES]
    cells = records(listing.view, np.add.outer(firsts, [s.number for s in segments]).ravel())
    _add_verdicts(cells)
    return [cells[at : at + len(segments)] for at in range(0, len(cells), len(segments))]
