"""What a comparison's report shows beside its rows: which way the rules moved, and where."""

from typing import Any, NamedTuple

import numpy as np

from basketry.report import plots
from basketry.report.formatting import VERDICT_WORDS
from basketry.report.listing import Listing
from basketry.results.columns import needed_columns
from basketry.results.exports.lines import Record, records
from basketry.results.verdicts import FEW_BASKETS, SIGNIFICANCE, VERDICTS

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
    """The template's variables."""
    segments = _segments(listing)
    parts: dict[str, Any] = {
        "significance": SIGNIFICANCE,
        "few_baskets": FEW_BASKETS,
        "words": VERDICT_WORDS,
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
        baseline, other, verdicts = plots.sample_columns(
            listing, "baseline_confidence", "other_confidence", "verdict"
        )
        if (known := ~np.isnan(baseline + other)).any():
            # The first verdicts are the changes, which are drawn last, on top.
            layers = len(VERDICTS) - 1 - verdicts[known]
            parts["scatter"] = plots.pair_scatter(
                baseline[known], other[known], layers, len(VERDICTS)
            )
    return parts


def _segments(listing: Listing) -> list[Segment]:
    """Those that have rows which pass the filters. Without segments, all the rows are one."""
    view, table = listing.view, listing.view.table
    names = table.segments or [""]
    verdict = view.columns.named("verdict", "report")
    own = ["segment", "other_transactions"] if table.segments else []
    counts = np.zeros((len(names), len(VERDICTS)), np.int64)
    sizes = np.zeros(len(names), np.int64)
    for batch in view.unsorted_batches(needed_columns([verdict], own)):
        cells = verdict.compute(batch)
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
    return [cells[at : at + len(segments)] for at in range(0, len(cells), len(segments))]
