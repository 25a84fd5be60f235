"""The report's two pictures, as inline SVG."""

import io
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import TypeVar
from unicodedata import east_asian_width

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from app.domain.significance import Floats
from app.results.columns import SIDES
from app.results.exports.lines import Record
from app.results.report.wording import short

_Node = TypeVar("_Node")
_Item = tuple[float, str]  # Its column and its name: an item can be on both sides.

_INK, _MUTED, _RULE, _ACCENT = "#1d2733", "#5b6877", "#e3e7ec", "#0f6b66"
_LIFT_COLOURS = LinearSegmentedColormap.from_list(
    "lift", ["#a9d3cc", "#2a8f8a", "#28407a", "#c2361c"]
)
_SIZE = (5.6, 4.4)
_LOG_SCALE_FROM = 20  # The ratio of the greatest value to the least.
_LABEL_CHARACTERS = 24
_UNTANGLING_ROUNDS = 8
_ITEM_COLUMN = 0.3  # How far from the rules, in the middle, the items are. The edge is at 1.

mpl.rcParams.update(
    {
        # The browser sets the text, so every script shows, and `$` is no formula.
        "svg.fonttype": "none",
        "text.parse_math": False,
        "svg.hashsalt": "basketry",
        "font.size": 9,
        "text.color": _INK,
        "axes.labelcolor": _MUTED,
        "axes.edgecolor": _RULE,
        "xtick.color": _RULE,
        "ytick.color": _RULE,
        "xtick.labelcolor": _MUTED,
        "ytick.labelcolor": _MUTED,
        "grid.color": _RULE,
        "axes.axisbelow": True,
    }
)
warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
_one_at_a_time = threading.Lock()  # Matplotlib is not thread-safe.


def scatter(support: Floats, confidence: Floats, lift: Floats) -> Markup:
    with _one_at_a_time:
        figure = Figure(_SIZE)
        axes = figure.add_axes((0.135, 0.11, 0.715, 0.86))
        on_top = np.argsort(lift, kind="stable")
        dots = axes.scatter(
            support[on_top],
            confidence[on_top],
            c=lift[on_top],
            s=np.clip(9000 / len(lift), 9, 44),
            cmap=_LIFT_COLOURS,
            norm=LogNorm() if _is_wide(lift) else Normalize(),
            linewidths=0,
            alpha=0.85,
            rasterized=True,
        )
        if _is_wide(support):
            axes.set_xscale("log")
        axes.set(xlabel="Support", ylabel="Confidence")
        axes.grid(linewidth=0.6)
        scale = figure.colorbar(dots, figure.add_axes((0.87, 0.11, 0.02, 0.86)), label="Lift").ax
        for axis, values in ((axes.xaxis, support), (scale.yaxis, lift)):
            axis.set_major_locator(LogLocator(subs=(1, 3)) if _is_wide(values) else MaxNLocator(5))
            axis.set_minor_locator(NullLocator())
        scale.yaxis.set_major_formatter("{x:g}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(_share_label)
        return _svg(figure)


def graph(rules: Mapping[int, Record]) -> Markup:
    """Items on the left lead, through numbered rules, to items on the right."""
    with _one_at_a_time:
        figure = Figure(_SIZE)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(1, 0))
        axes.set_axis_off()
        links = [
            (number, (x, item))
            for number, rule in rules.items()
            for side, x in zip(SIDES, (-_ITEM_COLUMN, _ITEM_COLUMN), strict=True)
            for item in rule[side]
        ]
        heights, item_heights = _untangle(links)
        for number, (x, item) in links:
            axes.add_artist(_link(heights[number], x, item_heights[x, item]))
        for (x, item), y in item_heights.items():
            side = "left" if x > 0 else "right"
            axes.text(1.1 * x, y, _label(item), size=8, ha=side, va="center_baseline")
        item_columns = [x for x, _ in item_heights]
        axes.scatter(item_columns, list(item_heights.values()), s=16, c=_INK, zorder=3)
        axes.scatter([0] * len(heights), list(heights.values()), s=330, c=_ACCENT, zorder=3)
        for number, y in heights.items():
            axes.text(0, y, str(number), color="white", size=8, ha="center", va="center_baseline")
        return _svg(figure)


def _untangle(links: list[tuple[int, _Item]]) -> tuple[dict[int, float], dict[_Item, float]]:
    """The heights of rules and items. Each moves towards its neighbours, so fewer lines cross."""
    rules = _spread((number, number) for number, _ in links)
    for _ in range(_UNTANGLING_ROUNDS):
        items = _spread((item, rules[number]) for number, item in links if item[0] < 0)
        items |= _spread((item, rules[number]) for number, item in links if item[0] > 0)
        rules = _spread((number, items[item]) for number, item in links)
    return rules, items


def _spread(pulls: Iterable[tuple[_Node, float]]) -> dict[_Node, float]:
    """Even heights from 0 to 1, in the order of the mean height that each node is pulled to."""
    heights = defaultdict(list)
    for node, height in pulls:
        heights[node].append(height)
    nodes = sorted(heights, key=lambda node: fmean(heights[node]))
    return {node: (position + 0.5) / len(nodes) for position, node in enumerate(nodes)}


def _link(rule_y: float, x: float, y: float) -> FancyArrowPatch:
    curve = [(0, rule_y), (x / 2, rule_y), (x / 2, y), (0.97 * x, y)]
    path = Path(curve, [Path.MOVETO, *[Path.CURVE4] * 3])
    colour, tip = (_ACCENT, "-|>") if x > 0 else (_MUTED, "-")
    return FancyArrowPatch(path=path, arrowstyle=tip, mutation_scale=8, color=colour, alpha=0.5)


def _label(item: str) -> str:
    is_double_width = "W" in map(east_asian_width, item[:_LABEL_CHARACTERS])
    return short(item, _LABEL_CHARACTERS * 2 // 3 if is_double_width else _LABEL_CHARACTERS)


def _share_label(share: float, _position: float) -> str:
    return f"{100 * share:g}%" if round(share, 9) <= 1 else ""


def _is_wide(values: Floats) -> bool:
    return bool(values.max() > _LOG_SCALE_FROM * values.min())


def _svg(figure: Figure) -> Markup:
    file = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(file, format="svg", dpi=170, metadata=no_metadata)
    document = file.getvalue()
    return Markup(document[document.index("<svg") :])
