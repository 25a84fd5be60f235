"""Where the parts of the report's pictures go, in percent of each picture's width and height.

The templates draw them. A picture from a plotting library would shrink as a whole on a phone, and
its text with it; these stretch to any width while their text keeps its size.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import product
from statistics import fmean
from typing import NamedTuple, TypeVar

import numpy as np

from basketry.arrays import Floats
from basketry.report.listing import Listing, items_of
from basketry.results.columns import SIDES, NumberArray, needed_columns
from basketry.results.paging import sample

_Node = TypeVar("_Node")
_Item = tuple[str, str]  # Its side and its name: an item can be on both sides.

_SAMPLED_RULES = 2000
_LOG_SCALE_FROM = 20  # The ratio of the greatest value to the least.
_MOST_TICKS = 6
_MARGIN = 0.04
_LIFT_CLASSES = 4

_GRAPH_RULES = 12
_GRAPH_ITEMS_A_SIDE = 12
_GRAPH_LINES = 36
_LAYOUT_ROUNDS = 8


class Scatter(NamedTuple):
    # Of each class, in the order to draw them: the dots' distinct (x, y), from the top left.
    dots: list[list[list[float]]]
    # (position, share) pairs.
    x_ticks: list[tuple[float, float]]
    y_ticks: list[tuple[float, float]]
    rows: int
    # The values between the classes, if they are ranges of one.
    bounds: Sequence[float] = ()


class Graph(NamedTuple):
    """Heights. A rule goes by its number in the report's table."""

    rules: dict[int, float]
    items: dict[_Item, float]
    links: list[tuple[int, _Item]]
    # The most nodes in one column.
    size: int


def sample_columns(listing: Listing, *names: str) -> list[NumberArray]:
    """These columns of the listed rules, and of an even sample of the others."""
    view = listing.view
    rows = listing.rows
    if listing.total > len(rows):
        rows = np.union1d(sample(view, _SAMPLED_RULES).rows, rows[:_SAMPLED_RULES])
    columns = [view.columns.named(name, "report") for name in names]
    batch = view.fetch(rows, needed_columns(columns))
    return [column.compute(batch) for column in columns]


def rule_scatter(listing: Listing) -> Scatter:
    """By support and confidence, in classes of lift that have about as many rules each."""
    support, confidence, lift = sample_columns(listing, "support", "confidence", "lift")
    quantiles = np.quantile(lift, np.arange(1, _LIFT_CLASSES) / _LIFT_CLASSES)
    rounded = {float(f"{quantile:.2g}") for quantile in quantiles}
    bounds = sorted(bound for bound in rounded if lift.min() < bound <= lift.max())
    is_wide = bool(0 < _LOG_SCALE_FROM * support.min() < support.max())
    classes = np.searchsorted(bounds, lift, side="right")
    axes = _axis(support, is_logarithmic=is_wide), _axis(confidence)
    return _scatter(*axes, classes, len(bounds) + 1)._replace(bounds=bounds)


def pair_scatter(x: Floats, y: Floats, classes: NumberArray, count: int) -> Scatter:
    """Shares on two equal axes, so that the diagonal is where they agree."""
    positions, ticks = _axis(np.concatenate([x, y]))
    return _scatter((positions[: len(x)], ticks), (positions[len(x) :], ticks), classes, count)


_Axis = tuple[Floats, list[tuple[float, float]]]


def _scatter(x: _Axis, y: _Axis, classes: NumberArray, count: int) -> Scatter:
    points = np.stack([x[0], 100 - y[0]], axis=1).round(1)
    dots = [np.unique(points[classes == own], axis=0).tolist() for own in range(count)]
    return Scatter(dots, x[1], [(100 - at, share) for at, share in y[1]], len(points))


def _axis(shares: Floats, *, is_logarithmic: bool = False) -> _Axis:
    """The positions of shares from 0 to 1, and ticks at round ones."""
    low, high = float(shares.min()), float(shares.max())
    if is_logarithmic:
        powers = range(math.floor(math.log10(low)), 1)
        factors = (1, 3) if high < 300 * low else (1,)
        ticks = np.array([factor * 10.0**power for power in powers for factor in factors])
        shares, marks, low, high = np.log(shares), np.log(ticks), math.log(low), math.log(high)
    else:
        if high - low < 0.01 * high or not high:
            low, high = 0.8 * low, min(1.2 * high, 1) or 1
        least = (high - low) / _MOST_TICKS
        power = 10.0 ** math.floor(math.log10(least))
        step = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        marks = ticks = step * np.arange(math.floor(low / step), math.ceil(high / step) + 1)

    def to_position(values: Floats) -> Floats:
        return 100 * (_MARGIN + (1 - 2 * _MARGIN) * (values - low) / (high - low))

    shown = zip(to_position(marks).round(1).tolist(), ticks.round(12).tolist(), strict=True)
    return to_position(shares), [
        (at, share) for at, share in shown if 0 <= at <= 100 and share <= 1
    ]


def graph(listing: Listing) -> Graph | None:
    """The strongest listed rules that fit, one for each itemset, with few lines crossing."""
    links: list[tuple[int, _Item]] = []
    itemsets: set[frozenset[str]] = set()
    # The table's first rules are about different items, so they would show no connection.
    for number, rule in sorted(enumerate(listing.rules, 1), key=lambda it: -abs(it[1]["beyond"])):
        more = links + [(number, (side, name)) for side in SIDES for name in rule[side]]
        sides = [side for side, _ in {item for _, item in more}]
        fits = len(more) <= _GRAPH_LINES and max(map(sides.count, SIDES)) <= _GRAPH_ITEMS_A_SIDE
        if fits and items_of(rule) not in itemsets:
            links = more
            itemsets.add(items_of(rule))
        if len(itemsets) == _GRAPH_RULES:
            break
    if not links:
        return None
    # Rules that share an item start side by side. Then each node moves towards its neighbours.
    starts = {number: number for number, _ in links}
    for _ in starts:
        for (number, item), (other, other_item) in product(links, links):
            if item == other_item:
                starts[number] = min(starts[number], starts[other])
    rules = _spread(starts.items())
    for _ in range(_LAYOUT_ROUNDS):
        left, right = (
            _spread((item, rules[number]) for number, item in links if item[0] == side)
            for side in SIDES
        )
        items = left | right
        rules = _spread((number, items[item]) for number, item in links)
    return Graph(rules, items, links, max(len(left), len(right), len(rules)))


def _spread(pulls: Iterable[tuple[_Node, float]]) -> dict[_Node, float]:
    """Even heights, in the order of the mean height that each node is pulled to."""
    heights = defaultdict(list)
    for node, height in pulls:
        heights[node].append(height)
    nodes = sorted(heights, key=lambda node: fmean(heights[node]))
    return {node: round(100 * (at + 0.5) / len(nodes), 1) for at, node in enumerate(nodes)}
