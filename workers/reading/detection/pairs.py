"""Telling a long table that has no header from baskets of equal size."""

from collections import Counter

from workers.reading.detection import long
from workers.reading.detection.doubts import Choice
from workers.reading.detection.sample import Sample
from workers.reading.detection.survey import Survey

_MOST_NUMBER_COLUMNS = 4
_FEWEST_RECORDS = 20


def recognise(survey: Survey) -> Choice | None:
    """Only an id beside a name is plain. Other rows that group like that raise a doubt."""
    sample = survey.sample
    if not sample.is_rectangular:
        return None
    key, item, *more = survey.columns
    if len(set(sample.columns[key])) < 2 or survey.is_unique(key):
        return None
    choice = long.choice(survey, [key], [item])
    kinds = sample.kind(key), sample.kind(item)
    if not more and kinds in (("integer", "word"), ("integer", "code"), ("code", "word")):
        return None if sample.shares_values else {"layout": "long", **choice}

    items_per_key = Counter(
        key for key, _ in {(row.get(key), row.get(item)) for row in sample.rows}
    )
    keys_vary = sum(count > 1 for count in items_per_key.values()) >= 2
    if keys_vary and (_has_id_runs(sample, key, item) or _has_own_columns(survey, key, item)):
        subject = "Each row may be a basket, or one item of a transaction"
        raise survey.doubt(subject, {"if those are the transaction and the item": choice})
    return None


def _has_id_runs(sample: Sample, key: int, item: int) -> bool:
    """Whether rows come in runs of one id, which is not just because baskets were sorted."""
    if len(sample.columns) > _MOST_NUMBER_COLUMNS or sample.kind(key) not in ("integer", "code"):
        return False
    cells = [(row.get(key, ""), row.get(item, "")) for row in sample.rows]
    is_sorted = all((len(first), first) < (len(second), second) for first, second in cells)
    has_runs = len(set(sample.columns[key])) >= 4 and sample.is_grouped(key)
    return has_runs and not (is_sorted and sample.shares_values)


def _has_own_columns(survey: Survey, key: int, item: int) -> bool:
    """Whether each column has values of its own. FIMI and JSON lists are baskets even so."""
    sample = survey.sample
    if survey.format not in ("text", "excel"):
        return False
    if len(survey.columns) == 2:
        keys, items = (len(set(sample.columns[column])) for column in (key, item))
        return not sample.shares_values or (keys >= _FEWEST_RECORDS and keys > 3 * items)
    records = len({tuple(row.values()) for row in sample.rows})
    are_bare_words = sample.kind(item) == "word" and "=" not in sample.columns[item][0]
    return are_bare_words and records >= _FEWEST_RECORDS and not sample.shares_values
