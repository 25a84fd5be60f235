"""A mining job as one self-contained HTML page, which can be mailed."""

import base64
import hashlib
from collections.abc import Mapping
from importlib.resources import files

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from app.domain.records import Job
from app.domain.significance import Floats
from app.domain.tables import StoredTable
from app.results.columns import COUNTS, Numbers
from app.results.exports.lines import Record, records
from app.results.paging import find_page
from app.results.query import ItemsetQuery, RuleQuery
from app.results.report import plots, wording
from app.results.view import View

TOP_RULES = 200
TOP_ITEMSETS = 20
PLOTTED_RULES = 5000
GRAPH_RULES = 12
GRAPH_ITEMS_A_SIDE = 20
GRAPH_LINES = 44

_PLOTTED_MEASURES = ("support", "confidence", "lift")
_SCRIPT = (files(__name__) / "table.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
# In the page and not in a header, so that it goes along with a saved copy.
_POLICY = (
    f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'"
)

_templates = Environment(
    loader=PackageLoader(__name__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(wording.FILTERS)


def render(
    job: Job, itemsets: StoredTable, rules: StoredTable | None, downloads: Mapping[str, str]
) -> str:
    """`downloads` maps a file name, such as rules.csv, to its address."""
    top_rules, points, graphed = [], np.empty((len(_PLOTTED_MEASURES), 0)), {}
    if rules is not None and rules.chunk_rows:
        view = View(rules, RuleQuery(sort=["-lift", "-confidence"]))
        top_rows = find_page(view, TOP_RULES).rows
        top_rules = records(view, top_rows)
        points = _sample(view, also=top_rows)
        graphed = _for_graph(top_rules)
    combinations = View(itemsets, ItemsetQuery(min_length=2))
    top_itemsets = find_page(combinations, TOP_ITEMSETS)
    return _templates.get_template("report.html").render(
        job=job,
        top_rules=top_rules,
        top_itemsets=records(combinations, top_itemsets.rows),
        combinations=top_itemsets.total,
        plotted=points.shape[1],
        scatter=plots.scatter(*points) if top_rules else None,
        graphed=len(graphed),
        graph=plots.graph(graphed) if graphed else None,
        downloads=downloads,
        script=_SCRIPT,
        policy=_POLICY,
    )


def _sample(view: View, also: Numbers) -> Floats:
    """Support, confidence and lift of evenly spaced rules and these, of shape (3, rules)."""
    total = view.chunk_starts[-1]
    rows = np.union1d(np.arange(0, total, -(-total // PLOTTED_RULES)), also)
    counts = view.fetch(rows, COUNTS)
    return np.stack([view.shown[name].compute(counts) for name in _PLOTTED_MEASURES])


def _for_graph(top_rules: list[Record]) -> dict[int, Record]:
    """The best rules that fit, by their number in the table. One rule speaks for its itemset."""
    chosen: dict[int, Record] = {}
    itemsets: list[set[str]] = []
    left: set[str] = set()
    right: set[str] = set()
    for number, rule in enumerate(top_rules, 1):
        antecedent, consequent = set(rule["antecedent"]), set(rule["consequent"])
        fits = max(len(left | antecedent), len(right | consequent)) <= GRAPH_ITEMS_A_SIDE
        lines = sum(map(len, [*itemsets, antecedent, consequent]))
        if fits and lines <= GRAPH_LINES and antecedent | consequent not in itemsets:
            chosen[number] = rule
            itemsets.append(antecedent | consequent)
            left |= antecedent
            right |= consequent
        if len(chosen) == GRAPH_RULES:
            break
    return chosen
