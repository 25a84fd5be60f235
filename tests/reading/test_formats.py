"""The same data gives the same baskets, however it was saved."""

import csv
import gzip
import io
import json
import random
import tracemalloc
from dataclasses import replace
from datetime import date

import pandas as pd
import pyarrow as pa
import pytest

from basketry.data.read_options import ReadOptions
from basketry.reading.context import Reading
from basketry.reading.formats import decoding
from basketry.reading.formats.detection import members, read_table
from basketry.reading.formats.json import parsing as json_format
from tests.reading.reader import (
    LIMITS,
    baskets_of,
    lines,
    old_workbook,
    parquet,
    read,
    refusal,
    sets,
    workbook,
    zipped,
)

EXPECTED = sets("crème rye_bread / crème / rye_bread thé")
TABLES = {
    "baskets": [["crème", "rye bread"], ["crème"], ["rye bread", "thé"]],
    "padded": [
        ["id", "Item 1", "Item 2"],
        [1, "crème", "rye bread"],
        [2, "crème", None],
        [3, "rye bread", "thé"],
    ],
    "lists": [["id", "items"], [1, "crème,rye bread"], [2, "crème"], [3, "rye bread,thé"]],
    "long": [
        ["order", "item", "price"],
        [1, "crème", 2.5],
        [2, "crème", 2.5],
        [3, "rye bread", 1],
        [1, "rye bread", 1],
        [3, "thé", 4],
    ],
    "onehot": [
        ["id", "crème", "rye bread", "thé"],
        [1, True, True, False],
        [2, True, False, False],
        [3, False, True, True],
    ],
}
HEADED = [name for name in TABLES if name != "baskets"]


def text(rows, **dialect):
    csv.writer(content := io.StringIO(), **{"lineterminator": "\n", **dialect}).writerows(rows)
    return content.getvalue()


def frame(rows):
    return pd.DataFrame(rows[1:], columns=rows[0])


SAVED = {
    "semicolons": lambda rows: text(rows, delimiter=";").replace(".", ","),
    "tabs": lambda rows: text(rows, delimiter="\t"),
    "pipes": lambda rows: text(rows, delimiter="|"),
    "CRLF": lambda rows: text(rows, lineterminator="\r\n"),
    "CR": lambda rows: text(rows, lineterminator="\r"),
    "no last line end": lambda rows: text(rows).rstrip(),
    "all quoted": lambda rows: text(rows, quoting=csv.QUOTE_ALL),
    "trailing delimiters": lambda rows: text([[*row, "", ""] for row in rows]),
    "empty rows": lambda rows: "\n" + text(rows, lineterminator="\n,,\n \n"),
    "an empty first column": lambda rows: text([["", *row] for row in rows]),
    "padded cells": lambda rows: text(
        [[f" {'' if c is None else c} " for c in row] for row in rows]
    ),
    "a title": lambda rows: "Sales for March 2024\n\n" + text(rows),
    "a comment": lambda rows: "# exported, in full\n" + text(rows, delimiter=";"),
    "a stray NUL": lambda rows: text(rows) + " " * 200 + "\0",
    **{
        encoding: lambda rows, encoding=encoding: text(rows).encode(encoding)
        for encoding in ("utf-8-sig", "utf-16", "cp1252")
    },
    "gzip": lambda rows: gzip.compress(text(rows).encode()),
    "zip": lambda rows: zipped({"a/b.csv": text(rows), "__MACOSX/._b.csv": "x"}),
    "xlsx": lambda rows: workbook(Empty=[], Data=[[], *rows]),
    "xls": old_workbook,
    "JSON rows": json.dumps,
    "JSON Lines of rows": lambda rows: "\n".join(map(json.dumps, rows)),
}
FRAMES = {
    **{
        orient: lambda table, orient=orient: table.to_json(orient=orient, indent=1)
        for orient in ("records", "columns", "index", "split", "table")
    },
    "lines": lambda table: table.to_json(orient="records", lines=True),
    "lists": lambda table: json.dumps(table.to_dict("list")),
    "CSV with its index": lambda table: table.to_csv(),
    "Parquet": lambda table: table.to_parquet(),
    "Parquet with its index": lambda table: table.to_parquet(index=True),
}


@pytest.mark.parametrize("layout", TABLES)
@pytest.mark.parametrize("saved", SAVED)
def test_each_layout_however_it_is_saved(layout, saved):
    assert baskets_of(SAVED[saved](TABLES[layout])) == EXPECTED


@pytest.mark.parametrize("layout", HEADED)
@pytest.mark.parametrize("saved", FRAMES)
def test_each_layout_as_pandas_writes_it(layout, saved):
    assert baskets_of(FRAMES[saved](frame(TABLES[layout]))) == EXPECTED


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('[["a", "b"], [], ["a", null, " "]]', "a b / - / a"),
        ("[[1, 2.50], [1, 12345678901234567890]]", "1 2.50 / 1 12345678901234567890"),
        ('{"transactions": [["a", "b"], ["a"]], "source": "till"}', "a b / a"),
        ('{"t1": ["a", "b"], "t2": ["a", "c"]}', "a b / a c"),
        ('{"ann": ["a", "b"], "bob": []}', "a b / -"),
        ('[{"id": 1, "items": ["a, b", "c"]}, {"items": [], "id": 2}]', "a,_b c / -"),
        ('{"id": 1, "items": ["a", "b"]}', "a b"),
        ('[{"order": 1, "lines": [{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]}]', "a b"),
        ('[{"a": 1, "b": true}, {"c": 1, "a": 1}, {"b": 1}]', "a b / a c / b"),
        ('[[1, ["a", "b"]], [2, ["a"]]]', "a b / a"),
        ('{"items": {"tea": 2}}', "tea"),
        ('[{"id": 1, "cart": {"a": 2, "b": 1, "c": 0}}, {"id": 2, "cart": {}}]', "a b / -"),
        ('[{"cart": {"id": 1}, "item": "a"}, {"cart": {"id": 1}, "item": "b"}]', "a b"),
        ('["a,b", "a"]', "a b / a"),
        ('["a", "b"]', "a b"),
        ('[["item 1", "item 2"], ["order", "item", "price"]]', "item_1 item_2 / order item price"),
        ('[["a,b"], ["a,c"]]', "a,b / a,c"),
        ('[["a b"], ["a"], ["[b]"]]', "a_b / a / [b]"),
        ('\ufeff[["]\\"["], ["\\\\"]]', ']"[ / \\'),
    ],
)
def test_json_shapes(content, expected):
    assert baskets_of(content) == sets(expected)


def test_quantities_are_not_taken_for_items():
    assert "a list where an item" in refusal('[[["tea", 2], ["jam", 1]], [["tea", 1]]]').detail
    structs = parquet({"items": [{"tea": 2, "jam": 1}, {"tea": 1, "jam": None}]})
    assert {"layout": "onehot"} in refusal(structs).extra["choices"]


def test_a_parquet_file_with_fewer_rows_than_it_states_is_refused():
    content = parquet({"item": ["tea", "jam", "oat"]})
    # In the footer, the row count comes before the list of row groups.
    assert content.count(b"\x16\x06\x19\x1c\x19") == 1
    damaged = content.replace(b"\x16\x06\x19\x1c\x19", b"\x16\x08\x19\x1c\x19")
    assert "it states 4 rows, and has 3" in refusal(damaged).detail


def test_an_object_of_equally_long_lists_is_asked_about():
    content = '{"ann": ["a", "b"], "bob": ["a", "c"]}'
    assert "header=false" in refusal(content).detail
    assert baskets_of(content, header=False) == sets("a b / a c")


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"items": [["a, b", "c"], [], None, ["c", None]]}, "a,_b c / - / c"),
        ({"id": [1, 2], "items": [[7, 8], [7]]}, "7 8 / 7"),
        ({"id": [1], "lines": [[{"sku": "a", "qty": 1}, {"sku": "b", "qty": 2}]]}, "a b"),
        (
            {"order": [1.0, 1.0, float("nan")], "item": [17850.0, 1e15, 2.5]},
            "17850 1000000000000000",
        ),
        ({"order": [1, 1], "item": pa.array(["a", "b"]).dictionary_encode()}, "a b"),
    ],
)
def test_parquet_types(columns, expected):
    assert baskets_of(parquet(columns, row_group_size=2)) == sets(expected)


def test_a_sheet_keeps_numbers_dates_and_late_text():
    rows = [[n, n + 17000, date(2024, 1, 1 + n % 2)] for n in range(1200)]
    content = workbook(Data=[[], ["order", "item", "day"], *rows, [0, "85123A", date(2024, 1, 1)]])
    baskets, profile = read(content, where="day<2024-01-02")
    assert baskets[:2] == sets("17000 85123A / 17002")
    assert profile.dropped["filtered_rows"].rows == [4, 6, 8, 10, 12]


def test_one_of_several_sheets_must_be_named():
    content = workbook(March=[["tea", "jam"]], April=[["oat", "jam"]])
    assert refusal(content).extra["choices"] == [{"sheet": "March"}, {"sheet": "April"}]
    assert baskets_of(content, sheet=" april") == baskets_of(content, sheet="2") == sets("oat jam")
    assert "'March', 'April'" in refusal(content, sheet="May").detail


FLAGS = "% note / @RELATION r / @attribute tea {f,t} / @attribute 'rye, dark' {f,t} / @data"
MIXED = "@relation r / @attribute sky {sunny, 'it\\'s wet'} % why / @attribute heat numeric / @data"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (f"{FLAGS} / t,t / % more / t, f /  / ?,?", "tea rye,_dark / tea / -"),
        (f"{FLAGS} / {{1 t, 0 t}} / {{0 t}}, {{2}} / {{}}", "tea rye,_dark / tea / tea / -"),
        (f"{MIXED} / sunny,0 / 'it\\'s wet',? % end", "sky=sunny heat=0 / sky=it's_wet"),
        (f"{MIXED} / {{}} / {{0 'it\\'s wet', 1 ?}}", "sky=sunny heat=0 / sky=it's_wet"),
        (
            "@relation r / @attribute tid numeric / @attribute item string / @data / 1,a / 1,b",
            "a b",
        ),
    ],
)
def test_arff(content, expected):
    assert baskets_of(lines(content)) == sets(expected)


def test_a_bom_crlf_and_other_scripts():
    content = "\ufeffid,item\r\n1,crème\r\n1,茶\r\n2,crème\r\n"
    assert baskets_of(content) == sets("crème 茶 / crème")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    filler = "tea,jam\n" * (decoding.BLOCK_BYTES // 4 - 1)
    assert read((filler + "tea,crème\n").encode(encoding))[0][-1] == {"tea", "crème"}


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("cp1252", "açúcar pão"),
        ("cp1252", "Käse Brötchen"),
        ("cp1252", "piña"),
        ("cp1252", "Gruyère"),
        ("cp1252", "£5"),
        ("cp1250", "mléko chléb máslo sýr žitný"),
        ("cp1251", "молоко хлеб"),
        ("cp1253", "γάλα ψωμί"),
        ("cp1254", "yoğurt şeker fıstık"),  # noqa: RUF001
        ("gbk", "牛奶 面包 鸡蛋 苹果 啤酒 酸奶 矿泉水 猪肉"),
        ("cp950", "牛奶 麵包"),
        ("cp932", "牛乳 パン"),
        ("cp949", "우유 계란"),
    ],
)
def test_a_few_foreign_names_among_english_ones(encoding, names):
    content = "tea,jam\n" * 500 + ",".join(names.split())
    assert read(content.encode(encoding))[0][-1:] == sets(names)


@pytest.mark.parametrize("start", ["a,b\n", "1 2\n", "@relation r\n@attribute a {t}\n@data\nt\n"])
def test_blank_lines_take_no_memory(start):
    read(start)
    content = start.encode() + b"\n" * 16_000_000
    tracemalloc.start()
    baskets, profile = read(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(baskets) == 1
    assert profile.dropped["blank_rows"].count == 16_000_000
    assert peak < 80_000_000


@pytest.mark.parametrize("encoding", ["windows-1250", "utf-16-le", "utf-32"])
def test_an_encoding_can_be_named(encoding):
    assert baskets_of("masło,żur\n".encode(encoding), encoding=encoding) == sets("masło żur")


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_rows_may_straddle_blocks(monkeypatch, threads, line_end):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 61)
    rng = random.Random(7)
    names = ["".join(rng.choices('ab,"\n é', k=rng.randrange(30))).join("xy") for _ in range(3000)]
    rows = [rng.sample(names, rng.randint(1, 5)) for _ in range(1500)]
    limits = replace(LIMITS, threads=threads)
    content = text(rows, lineterminator=line_end, quoting=csv.QUOTE_ALL)
    options = {
        "delimiter": ",",
        "encoding": "utf-8",
        "header": False,
        "layout": "baskets",
        "names": "exact",
    }
    baskets, profile = read(content + line_end, limits, **options)
    assert baskets == [set(row) for row in rows]
    assert profile.dropped["blank_rows"].rows == [len(content.splitlines()) + 1]
    assert read(json.dumps(rows), limits, names="exact")[0] == baskets


def test_threads_share_out_rows_whose_cells_are_of_any_length(monkeypatch):
    monkeypatch.setattr("basketry.kernels.threads._STEPS_PER_THREAD", 10)
    rng = random.Random(3)
    # Names of every length up to two windows, and twins that differ in one byte.
    names = [f"{'x' * at}{mark}{'x' * rng.randrange(70)}" for at in range(70) for mark in "-+"]
    names += [name.replace("-", "*") for name in names if "-" in name] + ["", ""]
    rows = [[f"id{row}", "tea", *rng.choices(names, k=rng.randrange(40))] for row in range(400)]
    options = {"layout": "baskets", "header": False, "skip_columns": "1"}
    baskets, profile = read(text(rows), replace(LIMITS, threads=3), **options)
    assert baskets == [set(row[1:]) - {""} for row in rows]
    repeats = [len(list(filter(None, row))) - len(set(row) - {""}) for row in rows]
    assert profile.dropped["repeated_items"].count == sum(repeats)
    assert profile.dropped["repeated_items"].rows[0] == 1 + [*map(bool, repeats)].index(True)
    assert (profile.top_items[0].item, profile.top_items[0].count) == ("tea", 400)


@pytest.mark.parametrize("row", [1, 30, 50, 70, 200])
def test_a_fault_in_any_threads_block_stops_them_all(monkeypatch, row):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 160)
    content = "tea,jam\n" * (row - 1) + '"a,b" c\n' + "tea,jam\n" * 200
    assert refusal(content, limits=replace(LIMITS, threads=3)).extra["row"] == row


def test_a_file_may_have_more_names_than_there_is_room_for_at_first():
    rows = [[f"{row:040}", str(row), str(row // 2)] for row in range(2, 20_000)]
    assert read(text(rows), layout="baskets", header=False)[0] == list(map(set, rows))


@pytest.mark.parametrize("layout", ["lines", "array", "indented"])
@pytest.mark.parametrize("odd_one", [None, {"new": 1}, {"a": {"b": 2}}, {"a": "🙂"}, {}])
def test_flat_json_objects_give_what_pythons_parser_does(monkeypatch, layout, odd_one):
    rng = random.Random(f"{layout}{odd_one}")
    texts = ["".join(rng.choices('an"\\/,:[{ é\n\tu0x', k=rng.randrange(20))) for _ in range(50)]
    scalars = [*texts, None, True, False, 7, -2.5, 1e30]
    values = [*scalars, *(rng.sample(scalars, size) for size in range(4))]
    keys = ["a", "b", "a rather long key"]
    records = [
        {key: rng.choice(values) for key in rng.sample(keys, rng.randint(2, 3))} for _ in range(300)
    ]
    records[200:200] = [odd_one] * (odd_one is not None)
    content = {
        "lines": "\n".join(map(json.dumps, records)),
        "array": json.dumps(records, ensure_ascii=False, separators=",:"),
        "indented": json.dumps(records, indent=1),
    }[layout].encode()
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(decoding, "_DETECTION_BYTES", 100)

    def rows():
        table = read_table(io.BytesIO(content), Reading(ReadOptions(), LIMITS))
        named = [{table.header[at]: text for at, text in row.items()} for row in table.rows()]
        return named, table.numbers.tolist()

    quick = rows()
    monkeypatch.setattr(json_format, "_first_keys", lambda head: [])
    assert quick == rows()


def test_an_error_after_many_flat_objects_names_its_line(monkeypatch):
    monkeypatch.setattr(decoding, "BLOCK_BYTES", 100)
    assert refusal('{"order": 1, "item": "a"}\n' * 50 + '{"order": x}\n').extra["row"] == 51


def test_the_files_of_a_zip_come_by_name_without_the_clutter():
    files = {"b.csv": "b", "__MACOSX/._a.csv": "x", "README.md": "x", "a.csv": "a", "c/": ""}
    found = [(name, file.read()) for name, file in members(io.BytesIO(zipped(files)), LIMITS)]
    assert found == [("a.csv", b"a"), ("b.csv", b"b")]
