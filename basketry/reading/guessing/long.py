"""Proposing the long layout: which columns name the transaction, and which the item."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from basketry.reading.guessing.cell_types import NUMBERS
from basketry.reading.guessing.roles import FIGURES, KEYS, is_known, is_quantity, roles_in
from basketry.reading.guessing.sample import MANY_ROWS, Fit, Options, Proposal, Survey
from basketry.reading.tables.codes import BLANK, split_share
from basketry.reading.tables.columns import find_column

# What a name's role is worth to a key, and to an item. A role that is missing rules it out.
_KEY_POINTS = {"transaction": 6, "id": 3, "party": 3, "name": 0, "place": 0, "date": 0, "": 0}
_ITEM_POINTS = {"item": 5, "name": 3, "id": 1, "": 1, "detail": 0, "party": 0, "transaction": 0}
_IDS = ("integer", "code")


def long(survey: Survey, has_lists: bool) -> Iterator[Proposal]:
    sent, table, labels = survey.sent, survey.table, survey.labels
    key = tuple(find_column(table, name, "transaction_column") for name in sent.transaction_column)
    item = [find_column(table, sent.item_column, "item_column")] if sent.item_column else []
    if key and item:
        yield Proposal(Fit.GIVEN, {}, _details(survey, key, item[0]))
        return
    taken = [*key, *item, *survey.index * (len(survey.columns) > 2)]
    free = [at for at in survey.columns if at not in taken]
    keys: dict[tuple[int, ...], int] = {key: 9} if key else {}
    keys = keys or {(at,): points for at, points in _best(survey, free, True).items()}
    items, best = dict.fromkeys(item, 9) or _best(survey, free, False), next(iter(keys), ())
    others, doubt = [at for at in items if at not in best], ""
    if best and others:
        naming = _naming(survey, [at for at in others if items[at] == items[others[0]]])
        fit = _fit(survey, best[0], keys[best], others[0], items[others[0]], has_lists)
        rivals = [other for (other, *_), points in keys.items() if points == keys[best]][1:]
        if fit is not Fit.RIVAL and not key and (whole := _whole_key(survey, best[0])):
            keys = {whole: keys[best] + 1, **keys}
            doubt = f"{labels[best[0]]!r} alone may not be what makes a transaction"
        elif fit is Fit.RIVAL or (naming and all(_match(survey, best[0], at) for at in rivals)):
            options = _pairing(labels, best, others[0]) | naming
            rank = (keys[best] + items[others[0]]) / 3 + 1
            yield Proposal(fit, options, _details(survey, best, others[0]), rank=rank)
    # A till that numbers no receipts still stamps them.
    if not key and len(moment := (*survey.having("date")[:1], *survey.having("time")[:1])) > 1:
        keys.setdefault(moment, 2)
    for (columns, points), at in product(keys.items(), items):
        if at not in columns:
            options, details = _pairing(labels, columns, at), _details(survey, columns, at)
            yield Proposal(Fit.POSSIBLE, options, details, doubt, (points + items[at]) / 3)


def _pairing(labels: list[str], key: tuple[int, ...], item: int) -> Options:
    return {"transaction_column": [labels[at] for at in key], "item_column": labels[item]}


def _best(survey: Survey, columns: list[int], is_key: bool) -> dict[int, int]:
    """The likeliest few columns and their points. Of equals, ids make keys and words make items."""
    ranks, runs = {}, [at for at in columns if is_key and _is_run_of_ids(survey, at)]
    for at in columns:
        role, kind, texts = survey.roles[at], survey.kind(at), survey.columns[at]
        # `Order 1` beside `Order 2` is one order's column, and no key.
        role = "" if is_key and at in survey.series and role in KEYS else role
        points, name = (_KEY_POINTS if is_key else _ITEM_POINTS).get(role, -1), survey.labels[at]
        is_figure = kind in ("decimal", "flag", "time") or (kind == "date" and not is_key)
        if points < 0 or (is_figure and points < 3 and len(columns) > 2):
            continue
        # In a table of many zeros, it is the quantity of an item that has a column's name.
        if "0" in texts and 3 * survey.counts["0"] > survey.counts.total() and at not in runs:
            points = 0
        elif is_key:
            points = max(points + (points > 3 and is_known(name)), 3 * (at in runs))
            # It would be a row's own number, or be filled down beside a column that need not be.
            points -= survey.is_unique(at) * (points if runs and not survey.is_full(at) else 2)
        elif kind != "word" and (role == "name" or "transaction" in roles_in(name)):
            points = 0
        elif points > 2 and is_known(name):
            points = 6 if survey.having("item") else 4
        is_apt = kind in _IDS if is_key else kind == "word"
        ranks[at] = points, 2 * len(texts) > len(survey.rows), is_apt, len(set(texts))
    return {at: ranks[at][0] for at in sorted(ranks, key=ranks.__getitem__, reverse=True)[:4]}


def _fit(survey: Survey, key: int, key_points: int, item: int, points: int, has_lists: bool) -> Fit:
    """The less that the names say, the more the rows must show."""
    kinds, count = (survey.kind(key), survey.kind(item)), len(set(survey.columns.get(key, ())))
    is_pair = len(survey.columns.keys() - survey.having(*FIGURES) - set(survey.index)) <= 2
    if survey.sent.layout == "long" and (is_pair or key_points + points > 9):
        return Fit.CLEAR
    if survey.is_unique(key) and not _details(survey, (key,), item)["fill_down"]:
        is_clear = points > 4 and key_points > 3 * (not is_pair) and kinds[0] != "word"
        is_clear = is_clear and not has_lists and survey.table.width() == len(survey.header)
    elif survey.header:
        is_plain = is_pair and (len(survey.columns) == 2 or kinds[1] not in NUMBERS)
        is_plain = is_plain and bool(survey.roles[key] or not survey.shares_values)
        is_named = points > 4 or (points > 2 and key_points > 3)
        is_clear = key_points > 5 * has_lists and (is_plain or is_named)
        # Of columns such as `T1`, `T2`, one is no likelier a key than the next.
        is_clear = is_clear and (key not in survey.series or item in survey.series)
    else:
        is_plain = kinds in (("integer", "word"), ("integer", "code"), ("code", "word"))
        is_clear = is_pair and is_plain and key < item and not survey.shares_values
        is_clear = is_clear and min(count, len(set(survey.columns[item]))) > 1
    if is_clear or survey.header or len(survey.columns) > 6:
        return Fit.CLEAR if is_clear else Fit.POSSIBLE
    # Sorted baskets also group under their first item, but under few, and from one vocabulary.
    has_runs = _is_run_of_ids(survey, key) and count > (7 if survey.shares_values else 3)
    is_long = survey.reading.format == "text" and (is_pair or len(survey.rows) > 9)
    are_records = (is_long or count >= MANY_ROWS) and not survey.shares_values
    has_more_keys = count >= max(MANY_ROWS, 2 * len(set(survey.columns[item])))
    splits = split_share(survey.codes(key), survey.codes(item)) * count > 1.5
    is_rival = has_runs or has_more_keys or (are_records and "=" not in survey.columns[key][0])
    return Fit.RIVAL if splits and is_rival else Fit.POSSIBLE


def _is_run_of_ids(survey: Survey, column: int) -> bool:
    is_id = survey.kind(column) in _IDS and survey.roles[column] in ("", "name", *KEYS)
    return is_id and survey.is_full(column) and survey.comes_in_runs(column)


def _match(survey: Survey, first: int, second: int, loosely: bool = False) -> bool:
    """Whether two columns name the same things, and the first is filled wherever the second is."""
    one, other = survey.codes(first), survey.codes(second)
    least, greatest = sorted([split_share(one, other), split_share(other, one)])
    return (least <= 0.5 if loosely else not greatest) and not other[one == BLANK].any()


def _naming(survey: Survey, tied: list[int]) -> Options:
    """Names that match their codes one to one are the items. Otherwise they label the codes."""
    name, *codes = tied
    if all(_match(survey, name, code) for code in codes):
        return {"item_column": survey.labels[name]}
    code, is_name = codes[0], survey.roles[name] and survey.kind(name) == "word"
    are_codes = all(survey.kind(at) in _IDS and _match(survey, code, at) for at in codes)
    is_line_number = len(survey.rows) > 9 and survey.is_unique(code)
    are_paired = is_name and are_codes and not is_line_number and _match(survey, code, name, True)
    label = survey.sent.label_column or survey.labels[name]
    return {"item_column": survey.labels[code], "label_column": label} if are_paired else {}


def _whole_key(survey: Survey, key: int) -> tuple[int, ...]:
    """A key whose rows span days, stores or customers may be only part of a transaction's."""
    dates = [at for at in survey.columns if survey.kind(at) == "date"] or survey.having("date")
    parties, keys = [at for at in survey.having("party") if at != key], survey.codes(key)
    if survey.is_unique(key) and survey.is_full(key):
        return (parties[0], *dates[:1]) if parties and len(survey.table) > 10 else ()
    # An export may carry a few transactions past midnight, or to another till.
    owners = parties + survey.having("place")
    parts = [at for at in owners if split_share(keys, survey.codes(at)) > 0.05]
    # One steady date is enough: the lines of an order may be shipped on different days.
    if all(split_share(keys, survey.codes(at)) > 0.05 for at in dates):
        parts += dates[:1] * all(split_share(keys, survey.table.days(at)) > 0.05 for at in dates)
    return (key, *parts) if parts else ()


def _details(survey: Survey, key: tuple[int, ...], item: int) -> Options:
    """Keys are filled down if each stands on one row only, above rows with an item and no key."""
    if fill_down := not all(map(survey.is_full, key)):
        keys = max(map(survey.codes, key), key=np.count_nonzero)
        is_once = 10 * np.count_nonzero(np.bincount(keys)[1:]) >= 9 * np.count_nonzero(keys)
        fill_down = bool(keys[0] and is_once and survey.codes(item)[keys == BLANK].any())
    found = [at for at in survey.having("quantity") if is_quantity(survey.names[at])]
    found = [at for at in found if any(text[-1].isdigit() for text in survey.columns[at])]
    found = [at for at in found if roles_in(survey.names[at]) == {"quantity"}] or found
    quantity = survey.labels[found[0]] if len(found) == 1 and found[0] not in (*key, item) else None
    return {"layout": "long", "fill_down": fill_down, "quantity_column": quantity}
