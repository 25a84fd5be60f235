"""Kinds of awkward file, each in two or more forms: read right, asked about, or refused."""

import pytest

from basketry.errors import BasketryError
from tests.reading.reader import lines, read, refusal, sets

BASKETS = [
    ["tea", "jam"],
    ["tea"],
    ["oat", "jam", "egg"],
    ["egg", "tea"],
    ["jam", "oat"],
    ["oat", "tea", "jam"],
    ["egg"],
    ["jam", "egg"],
] * 3
ITEMS = ["tea", "jam", "oat", "egg"]
NUMBERS = {"tea": "1", "jam": "2", "oat": "3", "egg": "24"}
BRACKETED = {item: f"[{item[0].upper()}-1] {item} (tin, 2 kg)" for item in ITEMS}
PREFIXED = {item: f"(new) {item} [large, loose]" for item in ITEMS}
MEASURED = {"tea": "tea 0,5l", "jam": "jam", "oat": "oat 1,25kg", "egg": "egg"}
PEOPLE = [f"{first} {last}" for first in ("Al", "Bo", "Cy", "Di") for last in "ABCDEF"]


def renamed(names):
    return [[names[item] for item in basket] for basket in BASKETS]


def by_line(header, write, baskets=BASKETS):
    """`write` gets a basket's number, a line's number in it, and the line's item."""
    rows = [write(n, at, item) for n, b in enumerate(baskets) for at, item in enumerate(b)]
    return "\n".join([header, *rows]).lstrip("\n") + "\n"


def by_basket(header, write, baskets=BASKETS, footer=""):
    rows = [write(n, basket) for n, basket in enumerate(baskets)]
    return "\n".join([header, *rows, footer]).lstrip("\n")


def marks(basket, there="1", absent="0", separator=","):
    return separator.join(there if item in basket else absent for item in ITEMS)


def with_returns(header, write):
    """Each basket also has a line of figs, whose quantity is negative or, once, 0."""
    baskets = [basket + ["fig"] * (n % 4 == 0) for n, basket in enumerate(BASKETS)]

    def line(n, at, item):
        return write(n, item, -(n % 3) if item == "fig" else 1 + (n * at + n) % 3)

    return by_line(header, line, baskets)


def transposed(corner, there, absent):
    rows = [[item, *(there if item in b else absent for b in BASKETS)] for item in ITEMS]
    return "".join(",".join(row) + "\n" for row in [[corner, *PEOPLE], *rows])


def case(content, baskets=BASKETS, **options):
    return content, baskets, options


RIGHT = {
    "a sales order, camel case": case(
        by_line("ShipDay,SalesOrderNumber,ProductName", lambda n, _, i: f"{700 + n // 4},SO{n},{i}")
    ),
    "a sales order, a document": case(
        by_line(
            "Sales Document;Dlv;Material", lambda n, _, i: f"{9000 + n};2025-03-0{n // 6 + 1};{i}"
        )
    ),
    "line numbers named like items": case(
        by_line("OrderID,LineItem,ProductID", lambda n, at, i: f"{n},{at + 1},{i}")
    ),
    "codes in brackets": case(
        by_line("order,product", lambda n, _, i: f'{n},"{i}"', renamed(BRACKETED)),
        renamed(BRACKETED),
    ),
    "words in brackets": case(
        by_line("Item\tReceipt", lambda n, _, i: f"{i}\tR{n}", renamed(PREFIXED)), renamed(PREFIXED)
    ),
    "returns in pieces": case(with_returns("Bill,Item,Pcs", "{},{},{}".format)),
    "returns in a net quantity": case(with_returns("Order;SKU;Net Quantity", "#{};{};{}.0".format)),
    "a total in Turkish": case(
        by_basket("Fis;Urunler;Tutar", lambda n, b: f"{n};{','.join(b)};2,5", footer="Toplam;;60"),
        items_column="Urunler",
    ),
    "a total in Finnish, one-hot": case(
        by_basket(
            "id,tea,jam,oat,egg", lambda n, b: f"T{n},{marks(b)}", footer="Yhteensä,12,15,9,12"
        )
    ),
    "decimal commas in lists": case(
        by_basket("id;items", lambda n, b: f"{n};{', '.join(b)}", renamed(MEASURED)),
        renamed(MEASURED),
    ),
    "decimal commas in quoted baskets": case(
        by_basket("", lambda _, b: f'"{", ".join(b)}"', renamed(MEASURED)), renamed(MEASURED)
    ),
    "comments after slashes": case(by_basket("// till 4, March", lambda _, b: " ".join(b))),
    "comments after a percent sign": case(by_basket("% a, b\n% c", lambda _, b: ";".join(b))),
    "a fence with a language": case(by_basket("```csv", lambda _, b: ",".join(b), footer="```")),
    "ruled lines": case(by_basket("=====", lambda _, b: "|".join(b), footer="-----")),
    "pandas' header and index between spaces": case(
        by_basket(" 0 1 2", lambda n, b: " ".join([str(n), *b]))
    ),
    "pandas' index between spaces, long": case(
        " order item\n0 7 tea\n1 7 jam\n2 8 tea\n3 9 oat\n4 9 jam\n",
        sets("tea jam / tea / oat jam"),
    ),
    "double colons": case(by_basket("", lambda _, b: "::".join(b))),
    "arrows in lists": case(by_basket("id,items", lambda n, b: f"{n},{' -> '.join(b)}")),
    "a long delimiter that is sent": case(
        by_line("order<>item", lambda n, _, i: f'{n}<>"{i}<>"'),
        renamed({item: f"{item}<>" for item in ITEMS}),
        delimiter="<>",
    ),
    "keys on first rows": case(
        by_line("Invoice,Buyer,Product", lambda n, at, i: f",,{i}" if at else f"I{n},ann,{i}")
    ),
    "keys on first rows, last": case(
        by_line("Artikel;Beleg", lambda n, at, i: f"{i};{'' if at else n + 50}")
    ),
    "a numbered header with ids": case(
        by_basket("Patient,Dx_01,Dx_02,Dx_03", lambda n, b: ",".join([f"P{n}", *b]))
    ),
    "a semicolon in a name under a numbered header": case(
        "id,Item 1,Item 2\n1,tea,jam;figs\n2,tea,\n3,oat,jam\n",
        sets("tea jam;figs / tea / oat jam"),
    ),
    "a numbered header in Polish": case(by_basket("Lek1;Lek2;Lek3", lambda _, b: ";".join(b))),
    "formulas as keys": case(by_line("Bon;Ware", lambda n, _, i: f'="{n:04}";{i}')),
    "formulas as items": case(by_line("cart\tsku", lambda n, _, i: f'{n}\t="{i}"')),
    "tuples": case(by_basket("id;cart", lambda n, b: f"{n};{tuple(b)}")),
    "frozen sets": case(by_basket("id\titems", lambda n, b: f"{n}\t{frozenset(b)}")),
    "French flags": case(by_basket("tea;jam;oat;egg", lambda _, b: marks(b, "Oui", "Non", ";"))),
    "a customer that is sent, before baskets": case(
        by_basket("", lambda n, b: ",".join([PEOPLE[n % 3], *b])), customer_column="1"
    ),
    "a filter on first rows": case(
        by_line(
            "Order,State,Item", lambda n, at, i: f"{n},{'' if at else ['ok', 'void'][n % 2]},{i}"
        ),
        BASKETS[::2],
        where="State=ok",
    ),
}

RIGHT_OR_ASKED = {
    "a finer key with an unknown name": case(
        by_line("customer,Kuitti,item", lambda n, _, i: f"C{n // 3},{n + 100},{i}")
    ),
    "a finer key named as an amount": case(
        by_line("Batch ID,Sales Slip,Product", lambda n, _, i: f"{n // 4},S{n},{i}")
    ),
    "a year beside flags": case(
        by_basket("Vuosi,tea,jam,oat,egg", lambda n, b: f"{2020 + n // 9},{marks(b)}")
    ),
    "a constant beside flags": case(
        by_basket("tea;jam;oat;egg;Aktiv", lambda _, b: f"{marks(b, separator=';')};1")
    ),
    "text beside quantities": case(
        by_basket(
            "Kund,Ort,Obs,tea,jam,oat,egg",
            lambda n, b: (
                f"{PEOPLE[n % 5]},{['Ely', 'Rye'][n % 2]},{'late' * (n % 7 == 0)},"
                + marks(b, str(1 + n % 3), "")
            ),
        )
    ),
    "text after crosses": case(
        by_basket(
            "tea,jam,oat,egg,Remark", lambda n, b: f"{marks(b, 'x', '')},{'gift' * (n % 5 < 1)}"
        )
    ),
    "more other columns than items": case(
        by_basket(
            "Nr,Kassa,Ika,Tunti,Summa,Paino,tea,jam,oat,egg",
            lambda n, b: f"{n},{n % 3 + 1},{20 + n},{n % 24},{n}.5,{300 + n},{marks(b, '2')}",
        )
    ),
    "an age beside true and false": case(
        by_basket("tea,jam,oat,egg,Edad", lambda n, b: f"{marks(b, 'True', 'False')},{30 + n % 7}")
    ),
    "returns in Finnish": case(with_returns("Order,Item,Määrä", "{},{},{}".format)),
    "returns beside a price, with no header": case(with_returns("", "{},{},{},2.50".format)),
    "a fee in every basket": case(
        by_line("order,item", lambda n, _, i: f"{n},{i}", [["Shipping", *b] for b in BASKETS])
    ),
    "subtotals in Czech": case(
        by_line("Doklad;Zbozi", lambda n, _, i: f"{n};{i}", [[*b, "Celkem"] for b in BASKETS])
    ),
    "a note in place of the last list": case(
        by_basket("Ref,Shop,Items", lambda n, b: f"R{n},Ely,{'|'.join(b)}", footer="Checked,Bo,")
    ),
    "spaced lists after numbers": case(by_basket("", lambda n, b: f"{n + 1},{' '.join(b)}")),
    "spaced lists under unknown names": case(
        by_basket("Nro;Sisältö", lambda n, b: f"{n};{' '.join(b)}")
    ),
    "lists in a note": case(
        by_basket("Ticket,Till,Details", lambda n, b: f'{n},{n % 2 + 1},"{"; ".join(b)}"')
    ),
    "lists among figures": case(
        by_basket("Fecha;Folio;Platos;Total", lambda n, b: f"2025-01-02;F{n};{', '.join(b)};{n}")
    ),
    "some quantities after a colon": case(
        by_basket("", lambda n, b: ",".join(f"{i}:2" if n % 4 == 0 else i for i in b))
    ),
    "some quantities before names": case(
        by_basket("id,items", lambda n, b: f"{n},{';'.join('3x ' * (n % 3 < 1) + i for i in b)}")
    ),
    "transposed, with a blank corner": case(transposed("", "1", "0")),
    "transposed, with names": case(transposed("Name", "x", "")),
    "pandas' header between spaces": case(
        by_basket("0 1 2", lambda _, b: " ".join(b), renamed(NUMBERS)), renamed(NUMBERS)
    ),
    "pandas' header and index above numbers": case(
        by_basket(" 0 1 2", lambda n, b: " ".join([str(n), *b]), renamed(NUMBERS)), renamed(NUMBERS)
    ),
    "double colons in a table": case(by_line("", lambda n, _, i: f"{n + 1}::{i}::97830{n}")),
    "tildes around pipes": case(by_line("order~|~item", lambda n, _, i: f"{n}~|~{i}")),
    "spaced dashes between names with dashes": case(
        by_basket("", lambda _, b: " - ".join(f"{i}-mix" for i in b)),
        renamed({item: f"{item}-mix" for item in ITEMS}),
    ),
    "a count that is an item": case(
        by_basket("24", lambda _, b: " ".join(b), renamed(NUMBERS)), renamed(NUMBERS)
    ),
    "a count that is an item, with commas": case(
        by_basket("24", lambda _, b: ",".join(b), renamed(NUMBERS)), renamed(NUMBERS)
    ),
    "an export in Swahili": case(
        by_line("risiti,bidhaa,idadi,bei", lambda n, at, i: f"{n + 70},{i},{at % 2 + 1},{len(i)}00")
    ),
    "an export in abbreviations": case(
        by_line("KZ|LFD|BNR|ATX", lambda n, at, i: f"A|{at + 1}|{n + 500}|{i}")
    ),
    "no header, and the key last": case(by_line("", lambda n, _, i: f"{i};1,5;B{n}")),
    "no header, and a shop first": case(by_line("", lambda n, _, i: f"Ely,09:{n:02},{n},{i}")),
    "a sparse id before the key": case(
        by_line("Id,Name,Lineitem name", lambda n, at, i: f"{'' if at else 900 + n},#{n},{i}")
    ),
    "listeners and bands": case(
        by_line("listener,band,plays", lambda n, at, i: f"u{n},{i},{n + at}")
    ),
    "unknown flags": case(by_basket("tea,jam,oat,egg", lambda _, b: marks(b, "kyllä", "ei"))),
    "a first basket of column words": case(
        by_basket("price,time", lambda _, b: ",".join(b)), [["price", "time"], *BASKETS]
    ),
    "row numbers before item numbers": case(
        by_basket("", lambda n, b: ";".join([str(n + 101), *b]), renamed(NUMBERS)), renamed(NUMBERS)
    ),
}

REFUSED = {
    "rounded keys with a decimal comma": case(
        by_line("Bestellung;Artikel", lambda n, _, i: f"4,0{n // 5}E+15;{i}")
    ),
    "rounded barcodes": case(by_line("order,ean", lambda n, at, _: f"{n},5.0{at}1E+12")),
    "order numbers joined to items": case(by_basket("", lambda n, b: f"#{n}: {';'.join(b)}")),
    "commas in brackets, in a column that is sent": case(
        by_basket("id;items", lambda n, b: f"{n};{', '.join(b)}", renamed(PREFIXED)),
        items_column="items",
    ),
    "a list of staff": case(
        by_basket("Badge,Name,Grade,Pay", lambda n, _: f"{n},{PEOPLE[n]},{n % 3},{900 + n}.5")
    ),
    "readings of a meter": case(
        by_basket("When;Volts;Amps", lambda n, _: f"2025-01-{n + 1:02};{220 + n},5;{n},25")
    ),
}


def same(found, baskets):
    return found == list(map(set, baskets))


@pytest.mark.parametrize(("content", "baskets", "options"), RIGHT.values(), ids=RIGHT)
def test_is_read_right(content, baskets, options):
    found, profile = read(content, **options)
    assert same(found, baskets)
    assert read(content, **profile.read_as.model_dump())[0] == found


@pytest.mark.parametrize(
    ("content", "baskets", "options"), RIGHT_OR_ASKED.values(), ids=RIGHT_OR_ASKED
)
def test_is_read_right_or_the_first_choices_include_the_right_one(content, baskets, options):
    try:
        answers = [read(content, **options)[0]]
    except BasketryError as error:
        if error.code != "ambiguous_file":
            raise
        answers = [read(content, **choice)[0] for choice in error.extra["choices"]]
    assert len(answers) <= 5
    assert all(answers.count(answer) == 1 for answer in answers)
    assert any(same(answer, baskets) for answer in answers[:3])


@pytest.mark.parametrize(("content", "_", "options"), REFUSED.values(), ids=REFUSED)
def test_is_refused(content, _, options):
    assert refusal(content, **options).code == "unreadable_file"


def test_a_price_makes_an_unknown_quantity_worth_a_question():
    content = by_line(
        "order,pos,item,kpl,hinta",
        lambda n, at, i: f"{n},{at + 1},{i},{1 + (n + at) % 3},{ord(i[0])}",
    )
    assert read(content)[1].read_as.quantity_column is None
    choices = refusal(content, price_column="hinta").extra["choices"]
    assert [choice.get("quantity_column") for choice in choices] == ["kpl", None]


def test_items_that_never_recur_are_asked_about():
    content = by_line("order,item id,Nimi", lambda n, at, i: f"{n},L{n}x{at},{i}")
    assert {"transaction_column": ["order"], "item_column": "Nimi"} in refusal(content).extra[
        "choices"
    ]


def test_attributes_with_numbers_are_not_taken_for_quantities():
    assert read(lines("age=3,sex=1 / age=4,sex=1 / age=3,sex=2"))[0][0] == {"age=3", "sex=1"}
