"""The report's two pictures, as inline SVG."""

import io
import threading
import warnings
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import TypeVar

import matplotlib as mpl
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from app.domain.significance import Floats
from app.results.exports.lines import Record
from app.results.report.wording import short

_Key = TypeVar("_Key")

_INK, _MUTED, _RULE, _ACCENT = "#1d2733", "#5b6877", "#e3e7ec", "#0f6b66"
_LIFT_COLOURS = LinearSegmentedColormap.from_list(
    "lift", ["#a9d3cc", "#2a8f8a", "#28407a", "#c2361c"]
)
_SIZE = (5.6, 4.4)
_LOG_SCALE_FROM = 20  # The ratio of the greatest value to the least.
_LABEL_CHARACTERS = 24
_ITEM_COLUMN = 0.4  # How far from the rules, in the middle, the items are. The edge is at 1.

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
        axes = figure.add_axes((0.12, 0.11, 0.73, 0.86))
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
            axis.set_major_formatter(
                FuncFormatter(lambda x, _: f"{100 * x:g}%" * (0 <= x < 1.0001))
            )
        return _svg(figure)


def graph(rules: Mapping[int, Record]) -> Markup:
    """Items on the left lead, through numbered rules, to items on the right."""
    with _one_at_a_time:
        figure = Figure(_SIZE)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-1, 1), ylim=(1, 0))
        axes.set_axis_off()
        # Rules that suggest the same items go together, so that fewer lines cross.
        heights = _spread(sorted(rules, key=lambda n: (rules[n]["consequent"], n)))
        for side, x in (("antecedent", -_ITEM_COLUMN), ("consequent", _ITEM_COLUMN)):
            _draw_side(axes, {heights[number]: rule[side] for number, rule in rules.items()}, x)
        axes.scatter([0] * len(heights), list(heights.values()), s=330, c=_ACCENT, zorder=3)
        for number, y in heights.items():
            axes.text(0, y, str(number), color="white", size=8, ha="center", va="center_baseline")
        return _svg(figure)


def _draw_side(axes: Axes, items_at: Mapping[float, list[str]], x: float) -> None:
    rule_heights = defaultdict(list)
    for height, items in items_at.items():
        for item in items:
            rule_heights[item].append(height)
    heights = _spread(sorted(rule_heights, key=lambda item: fmean(rule_heights[item])))
    axes.scatter([x] * len(heights), list(heights.values()), s=16, c=_INK, zorder=3)
    for item, y in heights.items():
        label = short(item, _LABEL_CHARACTERS)
        axes.text(1.08 * x, y, label, ha="left" if x > 0 else "right", va="center_baseline")
        for rule_y in rule_heights[item]:
            curve = [(0, rule_y), (x / 2, rule_y), (x / 2, y), (0.97 * x, y)]
            path = Path(curve, [Path.MOVETO, *[Path.CURVE4] * 3])
            colour, tip = (_ACCENT, "-|>") if x > 0 else (_MUTED, "-")
            axes.add_artist(
                FancyArrowPatch(
                    path=path, arrowstyle=tip, mutation_scale=8, color=colour, alpha=0.5
                )
            )


def _spread(keys: list[_Key]) -> dict[_Key, float]:
    return {key: (position + 0.5) / len(keys) for position, key in enumerate(keys)}


def _is_wide(values: Floats) -> bool:
    return bool(values.max() > _LOG_SCALE_FROM * values.min())


def _svg(figure: Figure) -> Markup:
    file = io.StringIO()
    no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(file, format="svg", dpi=170, metadata=no_metadata)
    document = file.getvalue()
    return Markup(document[document.index("<svg") :])
