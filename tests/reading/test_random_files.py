"""Random baskets of awkward words, in every layout: read right or asked about, never misread."""

import csv
import io
import json
import random

import pytest

from basketry.errors import BasketryError
from tests.reading.reader import read

# Words that detection gives a meaning to elsewhere, and plain ones.
AWKWARD = ["order", "total", "date", "0", "dates", "stock", "item", "price", "name", "time", "7"]
PLAIN = ["tea", "jam", "oats", "rye bread", "salt", "egg", "ham", "rice", "figs", "whole milk"]


def random_baskets(dice):
    names = dice.sample(AWKWARD, dice.randint(1, 6)) + dice.sample(PLAIN, dice.randint(3, 10))
    dice.shuffle(names)
    popularity = [1 / (1 + rank) ** dice.choice([0, 1]) for rank in range(len(names))]
    least, most = dice.choice([(1, 3), (1, 6), (2, 4), (2, 2), (3, 3)])
    baskets = []
    for _ in range(dice.choice([6, 12, 30, 150])):
        basket, size = {}, min(len(names), dice.randint(least, most))
        while len(basket) < size:
            basket[dice.choices(names, popularity)[0]] = None
        baskets.append(sorted(basket) if len(names) % 4 == 0 else list(basket))
    return baskets


def bare(baskets, dice):
    return baskets, {"layout": "baskets", "header": False}


def padded(baskets, dice):
    width = max(map(len, baskets))
    stem = dice.choice(["Item ", "V", "drug_"])
    rows = [[f"{stem}{at + 1}" for at in range(width)]]
    rows += [basket + [""] * (width - len(basket)) for basket in baskets]
    if dice.random() < 0.5:
        return rows, {"layout": "baskets", "header": True}
    rows = [[101 + at if at else "TID", *row] for at, row in enumerate(rows)]
    return rows, {"layout": "baskets", "header": True, "skip_columns": "TID"}


def lists(baskets, dice):
    write = dice.choice([",".join, ", ".join, "|".join, repr, json.dumps])
    name = dice.choice(["items", "Inhalt"])
    rows = [["id", name], *([at + 1, write(basket)] for at, basket in enumerate(baskets))]
    return rows, {"items_column": name}


def long(baskets, dice):
    key, item = dice.choice([("order", "item"), ("Invoice No", "Product"), ("kuitti", "tuote")])
    rows = [[1001 + at, name, dice.randint(1, 3)] for at, b in enumerate(baskets) for name in b]
    if dice.random() < 0.3:
        dice.shuffle(rows)
    width, has_header = dice.choice([2, 3]), dice.random() < 0.8
    rows = [row[:width] for row in [[key, item, "qty"]] * has_header + rows]
    if has_header:
        return rows, {"transaction_column": key, "item_column": item}
    return rows, {"transaction_column": "1", "item_column": "2", "header": False}


def onehot(baskets, dice):
    names = list(dict.fromkeys(name for basket in baskets for name in basket))
    there, absent = dice.choice([("1", "0"), ("True", "False"), ("x", ""), ("123", "0")])
    marks = list(there) if there == "123" else [there]
    rows = [names, *([dice.choice(marks) if n in b else absent for n in names] for b in baskets)]
    if dice.random() < 0.5:
        rows = [[at or "id", *row] for at, row in enumerate(rows)]
    return rows, {"layout": "onehot", "header": True, "columns": names}


def attributes(baskets, dice):
    """Replaces the baskets, which must have one value of each attribute."""
    header = dice.choice([["order", "total", "date"], ["colour", "size", "town"]])
    values = dice.sample(AWKWARD + PLAIN, 9)
    rows = [[dice.choice(values[column::3]) for column in range(3)] for _ in baskets]
    baskets[:] = [list(map("=".join, zip(header, row, strict=True))) for row in rows]
    return [header, *rows], {"layout": "attributes", "header": True}


def as_text(rows, dice):
    csv.writer(text := io.StringIO(), delimiter=dice.choice(",,;\t")).writerows(rows)
    return text.getvalue()


def outcome(content, baskets):
    """`right`, `asked` with the right reading among choices that all work, or what went wrong."""
    try:
        found, profile = read(content)
    except BasketryError as error:
        if error.code != "ambiguous_file":
            return f"refused: {error.detail}"
        answers = [read(content, **choice) for choice in error.extra["choices"]]
        previews = [preview["first_baskets"] for preview in error.extra["previews"]]
        assert previews == [profile.first_baskets for _, profile in answers]
        is_offered = any(same(found, baskets) for found, _ in answers)
        return "asked" if is_offered else f"not offered: {error.extra['choices']}"
    assert read(content, **profile.read_as.model_dump())[0] == found
    return "right" if same(found, baskets) else f"misread: {profile.read_as!r}"


def same(found, baskets):
    return sorted(map(sorted, found)) == sorted(map(sorted, baskets))


@pytest.mark.parametrize("layout", [bare, padded, lists, long, onehot, attributes])
def test_a_file_is_read_right_or_asked_about_and_right_given_its_options(layout):
    outcomes = []
    for seed in range(40):
        dice = random.Random(seed)
        baskets = random_baskets(dice)
        rows, options = layout(baskets, dice)
        content = as_text(rows, dice)
        assert same(read(content, **options)[0], baskets), content
        outcomes.append(outcome(content, baskets))
        assert outcomes[-1] in ("right", "asked"), content
    assert layout is attributes or outcomes.count("right") > len(outcomes) / 2
