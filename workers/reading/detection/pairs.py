"""Telling a long table that has no header from baskets of equal size."""

import numpy as np

from workers.reading.detection import long
from workers.reading.detection.doubts import Choice
from workers.reading.detection.sample import Sample
from workers.reading.detection.survey import Survey

_MOST_COLUMNS = 6
_MANY = 20


def recognise(survey: Survey) -> Choice | None:
    """Only an id beside a name is plain. Other rows that group like that raise a doubt."""
    sample = survey.sample
    if not sample.is_rectangular or len(survey.columns) > _MOST_COLUMNS:
        return None
    key, *others = survey.columns
    if len(set(sample.columns[key])) < 2 or survey.is_unique(key):
        return None
    plain = [["integer", "word"], ["integer", "code"], ["code", "word"]]
    if list(map(sample.kind, survey.columns)) in plain and not sample.shares_values:
        return {"layout": "long", **long.choice(survey, [key], others)}

    keys = survey.table.column(key)
    key_count = int(np.count_nonzero(np.bincount(keys)))
    for item in sorted(others, key=lambda column: sample.kind(column) != "word"):
        items = survey.table.column(item)
        if round(survey.split_share(keys, items) * key_count) < 2:
            continue
        has_more_keys = key_count >= max(_MANY, 2 * int(np.count_nonzero(np.bincount(items))))
        if has_more_keys or _has_id_runs(sample, key, item) or _are_records(survey, key_count):
            choice = long.choice(survey, [key], [item])
            subject = "Each row may be a basket, or one item of a transaction"
            raise survey.doubt(subject, {"if those are the transaction and the item": choice})
    return None


def _has_id_runs(sample: Sample, key: int, item: int) -> bool:
    """Whether rows come in runs of one id, which is not just because baskets were sorted."""
    fewest_runs = 8 if sample.shares_values else 4
    if sample.kind(key) not in ("integer", "code") or len(set(sample.columns[key])) < fewest_runs:
        return False
    cells = [(row.get(key, ""), row.get(item, "")) for row in sample.rows]
    is_sorted = all((len(first), first) < (len(second), second) for first, second in cells)
    return sample.is_grouped(key) and not (is_sorted and sample.shares_values)


def _are_records(survey: Survey, key_count: int) -> bool:
    """Whether each column has values of its own. FIMI and JSON lists need more to show for it."""
    sample = survey.sample
    if sample.shares_values or all("=" in text for text in sample.counts):
        return False
    if survey.format not in ("text", "excel"):
        return key_count >= _MANY
    return len(survey.columns) == 2 or len({tuple(row.values()) for row in sample.rows}) >= _MANY
