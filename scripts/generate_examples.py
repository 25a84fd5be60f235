"""Writes the example files: made-up sales of a small grocer, with habits planted in them.

In April the nachos go on offer with guacamole, and fewer of those who buy them take salsa.
In the Station store, coffee is sold beside the chocolate.
From May to July, the sales are those of loyalty-card holders, of whom some never buy cheese.
"""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

FOLDER = Path(__file__).parent.parent / "app" / "examples"

# name: (unit price, the share of baskets that hold it for no other reason)
PRODUCTS = {
    "apples": (2.10, 0.14), "bananas": (1.35, 0.20), "basil": (1.50, 0.02),
    "beer": (6.90, 0.06), "bread": (2.40, 0.22), "butter": (2.85, 0.05),
    "carrots": (0.95, 0.09), "cereal": (3.20, 0.07), "cheddar": (3.60, 0.07),
    "chocolate": (1.95, 0.10), "coffee": (5.50, 0.09), "crackers": (1.70, 0.03),
    "crème fraîche": (1.80, 0.02), "eggs": (2.75, 0.12), "flour": (1.20, 0.05),
    "grapes": (2.60, 0.04), "guacamole": (2.50, 0.01), "jam": (2.30, 0.02),
    "lemons": (1.10, 0.04), "milk": (1.25, 0.22), "mozzarella": (1.60, 0.03),
    "nachos": (1.90, 0.08), "olive oil": (7.40, 0.03), "onions": (0.85, 0.09),
    "parmesan": (4.20, 0.01), "pasta": (1.15, 0.12), "red wine": (8.50, 0.05),
    "salsa": (2.20, 0.01), "scones": (2.00, 0.05), "sugar": (1.05, 0.03),
    "tea": (2.90, 0.08), "tomato sauce": (1.45, 0.02), "tomatoes": (1.85, 0.11),
    "yoghurt": (1.40, 0.10),
}  # fmt: skip

# (what the shopper has, what they add): how often
HABITS = {
    (("pasta",), "tomato sauce"): 0.70,
    (("pasta", "tomato sauce"), "parmesan"): 0.55,
    (("tomatoes",), "mozzarella"): 0.35,
    (("tomatoes", "mozzarella"), "basil"): 0.80,
    (("cereal",), "milk"): 0.75,
    (("flour",), "eggs"): 0.65,
    (("flour", "eggs"), "sugar"): 0.70,
    (("bread",), "butter"): 0.30,
    (("scones",), "jam"): 0.75,
    (("scones", "jam"), "tea"): 0.60,
    (("red wine",), "cheddar"): 0.45,
    (("red wine", "cheddar"), "crackers"): 0.70,
    (("nachos",), "salsa"): 0.75,
    (("nachos",), "guacamole"): 0.10,
    (("nachos", "salsa"), "beer"): 0.45,
}
APRIL_HABITS = HABITS | {(("nachos",), "salsa"): 0.30, (("nachos",), "guacamole"): 0.65}

# store: (its share of the invoices, the habits of its own)
STORES = {
    "High Street": (0.45, {}),
    "Harbour": (0.30, {}),
    "Station": (0.25, {(("coffee",), "chocolate"): 0.80}),
}

DEPARTMENTS = {
    "Fresh": {
        "Fruit": ["apples", "bananas", "grapes", "lemons"],
        "Vegetables": ["basil", "carrots", "onions", "tomatoes"],
        "Dips": ["guacamole", "salsa"],
    },
    "Dairy": {
        "Cheese": ["cheddar", "mozzarella", "parmesan"],
        "Milk and eggs": ["butter", "crème fraîche", "eggs", "milk", "yoghurt"],
    },
    "Bakery": {"Bread and cakes": ["bread", "scones"]},
    "Pantry": {
        "Baking": ["flour", "sugar"],
        "Breakfast": ["cereal", "jam"],
        "Cooking": ["olive oil", "pasta", "tomato sauce"],
        "Snacks": ["chocolate", "crackers", "nachos"],
    },
    "Drinks": {"Beer and wine": ["beer", "red wine"], "Hot drinks": ["coffee", "tea"]},
}
CODES = {name: f"P{101 + number}" for number, name in enumerate(PRODUCTS)}
COLUMNS = ["InvoiceNo", "InvoiceDate", "Store", "StockCode", "Description", "Quantity", "UnitPrice"]


def shop(dice, habits):
    basket = []
    while not basket:
        basket = [name for name, (_, share) in PRODUCTS.items() if dice.random() < share]
    for (has, adds), chance in habits.items():
        if set(has) <= set(basket) and adds not in basket and dice.random() < chance:
            basket.append(adds)
    dice.shuffle(basket)
    return basket


def line(dice, name, quantity):
    """Now and then a cashier marks a product down, and the till changes its description."""
    price = PRODUCTS[name][0]
    if dice.random() < 0.02:
        return [CODES[name], f"{name} (reduced)", quantity, f"{price / 2:.2f}"]
    return [CODES[name], name, quantity, f"{price:.2f}"]


def catalog_rows():
    yield ["StockCode", "Department", "Aisle"]
    for department, aisles in DEPARTMENTS.items():
        for aisle, names in aisles.items():
            yield from ([CODES[name], department, aisle] for name in names)


def invoice_rows(dice, habits, month, invoices):
    yield COLUMNS
    for index in range(invoices):
        number = month * 10_000 + index
        day = date(2026, month, 1 + index * 30 // invoices)
        [store] = dice.choices(list(STORES), [share for share, _ in STORES.values()])
        basket = shop(dice, habits | STORES[store][1])
        for name in basket:
            yield [number, day, store, *line(dice, name, dice.choice([1, 1, 1, 2, 2, 3]))]
        if dice.random() < 0.03:
            yield [f"R{number}", day, store, *line(dice, basket[0], -1)]
        if dice.random() < 0.01:
            yield [""] * len(COLUMNS)


def household_rows(dice, cards):
    """Not everyone filled in the form."""
    yield ["CustomerID", "Household", "Newsletter"]
    for card in cards:
        if dice.random() < 0.9:
            kind = dice.choice(["single", "couple", "family"])
            yield [card, kind, "yes" if dice.random() < 0.6 else "no"]


def loyalty_rows(dice, cards, invoices):
    yield [*COLUMNS[:2], "CustomerID", *COLUMNS[3:]]
    visits = [dice.uniform(1, 6) for _ in cards]
    cheeses = DEPARTMENTS["Dairy"]["Cheese"]
    never_buys = {card: cheeses if dice.random() < 0.15 else [] for card in cards}
    for index in range(invoices):
        day = date(2026, 5, 1) + timedelta(days=index * 92 // invoices)
        [card] = dice.choices(cards, visits)
        for name in shop(dice, HABITS):
            if name not in never_buys[card]:
                yield [50_000 + index, day, card, *line(dice, name, dice.choice([1, 1, 1, 2]))]


def write(name, rows):
    with (FOLDER / name).open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    dice = random.Random(1)
    write("baskets.csv", (shop(dice, HABITS) for _ in range(1000)))
    write("catalog.csv", catalog_rows())
    write("invoices-march.csv", invoice_rows(dice, HABITS, month=3, invoices=900))
    write("invoices-april.csv", invoice_rows(dice, APRIL_HABITS, month=4, invoices=900))
    cards = [f"C{number}" for number in range(1001, 1301)]
    write("households.csv", household_rows(dice, cards))
    write("loyalty-sales.csv", loyalty_rows(dice, cards, invoices=1800))
