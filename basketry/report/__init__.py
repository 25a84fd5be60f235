"""A job as one self-contained HTML page, which can be mailed."""

import base64
import hashlib
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import numpy as np
import pyarrow as pa
from jinja2 import Environment, PackageLoader, StrictUndefined

from basketry.hints import Hint
from basketry.jobs.description import JobDescription
from basketry.report import comparison, formatting, plots, scope
from basketry.report.item_labels import ItemLabels
from basketry.report.listing import ReportQuery, list_rules
from basketry.results.exports.lines import Record, records
from basketry.results.paging import find_page
from basketry.results.parameters import RowQuery
from basketry.results.stored_table import StoredTable
from basketry.results.view import View

__all__ = ["ReportQuery", "render"]

_TOP_ITEMS = 15

_SCRIPT = (files(__name__) / "templates" / "page.js").read_text("utf-8")
_SCRIPT_HASH = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
# In the page and not in a header, so that it goes along with a saved copy.
_POLICY = (
    f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; "
    f"script-src 'sha256-{_SCRIPT_HASH}'"
)

_templates = Environment(
    loader=PackageLoader(__name__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(formatting.FILTERS, in_words=scope.condition_in_words)
# Compiling takes longer than a report does.
for _name in _templates.list_templates(extensions=["html", "css"]):
    _templates.get_template(_name)


def render(
    job: JobDescription,
    rules: StoredTable | None,
    itemsets: StoredTable | None,
    query: ReportQuery,
) -> str:
    table = rules or itemsets
    assert table is not None
    rank_by = getattr(job.parameters, "rank_by", "excess")
    listing = None if rules is None else list_rules(rules, query, rank_by)
    listed = listing.rules if listing else []
    parts: dict[str, Any] = {"top_items": [], "top_itemsets": [], "first_baskets": []}
    if listing and table.kind == "comparison":
        template = "comparison.html"
        parts |= comparison.describe(listing)
    else:
        template = "rules.html"
        parts["distinct_items"], top_items = _items(job, table)
        if listing and listed:
            parts |= {"scatter": plots.rule_scatter(listing), "graph": plots.graph(listing)}
        # A shortlist may go to someone who is to see nothing else.
        if not query.is_shortlist:
            parts |= {"top_items": top_items, **_examples(job, itemsets)}

    sets = [rule[side] for rule in listed for side in ("antecedent", "consequent")]
    sets += [row["items"] for row in parts["top_items"] + parts["top_itemsets"]]
    excluded = _excluded_items(job)
    job_limits, filters = scope.job_limits(job.shown_parameters), scope.limits(query.filters)
    named = [excluded, *(limit.items for limit in job_limits + filters)]
    query_string = urlencode(listing.query_fields if listing else {}, doseq=True)
    return _templates.get_template(template).render(
        parts,
        job=job,
        query=query,
        listing=listing,
        labels=ItemLabels(table, [*sets, *parts["first_baskets"], *named]),
        excluded=excluded,
        job_limits=job_limits,
        filters=filters,
        hints=_hints(job, {item for items in sets for item in items}),
        downloads=_download_links(rules, query_string) | _download_links(itemsets),
        workbench=f"../../../#/jobs/{job.id}/rules?{query_string}".removesuffix("?"),
        script=_SCRIPT,
        policy=_POLICY,
    )


def _excluded_items(job: JobDescription) -> list[str]:
    """An item that the job does not have was not left out."""
    assert job.result
    unknown = {hint.values["item"] for hint in job.result.hints if hint.code == "unknown_item"}
    return [item for item in getattr(job.parameters, "exclude_items", []) if item not in unknown]


def _hints(job: JobDescription, shown_items: set[str]) -> list[Hint]:
    """A doubt about an item is dropped if the report does not show that item."""
    assert job.profile
    assert job.result
    return [
        hint
        for hint in (*job.profile.hints, *job.result.hints)
        if hint.code != "item_may_be_missing_value" or hint.values["item"] in shown_items
    ]


def _download_links(table: StoredTable | None, query: str = "") -> dict[str, str]:
    if table is None:
        return {}
    names = [f"{table.declaration.route}.{extension}" for extension in table.declaration.formats]
    return {name: f"../{table.job_id}/{name}?{query}".removesuffix("?") for name in names}


def _examples(job: JobDescription, itemsets: StoredTable | None) -> dict[str, Any]:
    assert job.profile
    examples: dict[str, Any] = {}
    # The data set's first baskets need not be in a selection.
    if not job.parameters.selection:
        examples["first_baskets"] = job.profile.first_baskets
    if itemsets is not None:
        combinations = View(itemsets, RowQuery(min_length=2))
        examples["top_itemsets"] = records(combinations, find_page(combinations, _TOP_ITEMS).rows)
    return examples


def _items(job: JobDescription, table: StoredTable) -> tuple[int, list[Record]]:
    """How many items the job's selection has, and the commonest, each as an itemset."""
    assert job.profile
    if (stored := table.item_counts()) is None:
        total, top = job.profile.items, [(it.item, it.count) for it in job.profile.top_items]
    else:
        counts = stored.to_numpy().astype(np.int64)
        total = int(np.count_nonzero(counts))
        order = np.argsort(-counts, kind="stable")[: min(total, _TOP_ITEMS)]
        names = pa.concat_arrays([table.names, table.unused_names()]).take(order)
        top = list(zip(names.to_pylist(), counts[order].tolist(), strict=True))
    return total, [{"items": [name], "count": count} for name, count in top]
