"""A broken or hostile file gets an error that names the cause, and never another exception."""

import gzip
import io
import random
import subprocess
import sys
import tracemalloc
from contextlib import suppress

import pyarrow as pa
import pytest
import xlsxwriter

from basketry.errors import BasketryError
from basketry.reading.warmup import sample_files
from tests.reading.reader import LIMITS, lines, parquet, read, refusal, workbook, zipped
from tests.reading.test_layouts import DOUBTFUL, ORDINARY

LONG = "order,item,qty\n" + "".join(f"{n // 2},item {n % 7},1\n" for n in range(40))
ARFF = "@relation r / @attribute a {t} / @attribute b {t}"

BROKEN = {
    "empty": (b"", "empty"),
    "blank": (b"\xef\xbb\xbf \r\n,,\n", "empty"),
    "no baskets": (b"[]", "empty"),
    "only a header": (b"order,item\n", "no rows below it"),
    "binary": (random.Random(1).randbytes(4000), "binary"),
    "a PDF": (b"%PDF-1.7\n%\x81\x8d\xff\n", "PDF"),
    "a web page": (b"<!DOCTYPE html><p>Sign in, please", "HTML"),
    "an unclosed quote": (lines('a,b / "c,d / e,f'), "line 2"),
    "a quote closed by another": (lines('a,b / a / "c,d / "e, f",g'), "line 3"),
    "an unclosed quote in a list": (
        lines("""id,items / 1,['a'] / 2,"['a', 'b]" / 3,['c']"""),
        "Row 3",
    ),
    "a row cut short": (LONG + "20,ite", "middle of row 42"),
    "an unquoted comma": (LONG + "20,salt, fine,1\n", "Row 42 has more cells"),
    "a word among flags": (
        "a,b\n" + "1,0\n0,1\n" * 200 + "1,0\n1,maybe\n1,1\n",
        "Row 403 has 'maybe'",
    ),
    "two encodings": ("é\n".encode() * 400_000 + b"caf\xe9\n", "not valid utf-8 at byte 1,200,004"),
    "sequences": (lines("1 -1 2 3 -1 -2"), "sequences"),
    "utilities": (lines("1 2:5:2 3"), "utilities"),
    "a cut gzip": (gzip.compress(LONG.encode())[:-20], "cut short"),
    "a cut zip": (zipped({"a.csv": LONG})[:-30], "cut short"),
    "a cut workbook": (workbook(Data=[["a"]])[:-30], "cut short"),
    "a damaged xls": (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600), "workbook"),
    "a cut Parquet file": (parquet({"a": [1]})[:-9], "truncated"),
    "a zip of two": (zipped({"a.csv": "a", "b.csv": "b"}), "'a.csv', 'b.csv'"),
    "an archive in an archive": (gzip.compress(gzip.compress(b"a")), "another archive"),
    "cut JSON": ('[["a"],\n["b"],\n["c', "line 3"),
    "unclosed JSON": ('[["a"],\n["b"]', "not closed"),
    "a bad JSON line": ('{"a": 1}\n{"a": x}\n', "line 2"),
    "text before JSON": ('# orders\n[{"id": 1, "items": ["a"]}]', "line 2"),
    "mixed JSON": ('[["a"], {"a": 1}]', "Record 2"),
    "half a character": ('[["\\ud83d"]]', "half"),
    "ARFF without data": (lines(ARFF), "@data"),
    "a short ARFF row": (lines(f"{ARFF} / @data / t,t / t"), "Line 6"),
    "a far ARFF index": (lines(f"{ARFF} / @data / {{2 t}}"), "Line 5"),
}


@pytest.mark.parametrize(("content", "cause"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_names_the_cause_and_the_place(content, cause):
    error = refusal(content)
    assert error.code == "unreadable_file"
    assert cause in error.detail


def test_a_missing_column_lists_those_there_are():
    error = refusal(LONG, transaction_column="order", item_column="product")
    assert "'product'" in error.detail
    assert error.extra["columns"] == ["order", "item", "qty"]


def far_cell():
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "tea")
        sheet.write("XFD1048576", "jam")
    return content.getvalue()


def repeated_long_text():
    text = pa.DictionaryArray.from_arrays([0] * 100_000, ["x" * 10_000])
    return parquet({"items": pa.ListArray.from_arrays(range(100_001), text)})


OVER = LIMITS.max_unpacked_bytes + 1
BOMBS = {
    "gzip": (lambda: gzip.compress(bytes(1 << 20)) * 70, "UNPACKED_BYTES"),
    "zip": (lambda: zipped({"a.csv": b"\n" * OVER}), "UNPACKED_BYTES"),
    "xlsx": (lambda: zipped({"xl/workbook.xml": b" " * OVER}), "UNPACKED_BYTES"),
    "a far cell": (far_cell, "UNPACKED_BYTES"),
    "Parquet rows": (lambda: parquet({"a": pa.repeat(True, 10**7)}), "UNPACKED_BYTES"),
    "Parquet texts": (repeated_long_text, "UNPACKED_BYTES"),
    "a long line": (lambda: b"a," * (1 << 24), "LINE_BYTES"),
    "an endless quote": (lambda: b'a\n"' + b"a,b\n" * (1 << 23), "LINE_BYTES"),
    "a long JSON value": (lambda: b'[["' + b"a" * (1 << 25), "LINE_BYTES"),
    "deep lists": (lambda: b"[" * 10**6, "NESTING"),
    "deep objects": (lambda: b'{"a":' * 10**6, "NESTING"),
}


@pytest.mark.parametrize(("make", "limit"), BOMBS.values(), ids=BOMBS)
def test_a_bomb_is_refused_in_little_memory(make, limit):
    content = make()
    read("a\n")
    tracemalloc.start()
    error = refusal(content)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert error.extra["limit"] == f"BASKETRY_MAX_{limit}"
    assert error.extra["limit"] in error.detail
    assert peak < LIMITS.max_unpacked_bytes / 2


FUZZ_OPTIONS = [
    *[{}] * 8,
    *({"layout": layout} for layout in ("baskets", "long", "onehot", "attributes")),
    {"header": True},
    {"header": False},
    {"delimiter": " "},
    {"items_column": "2"},
    {"transaction_column": "1", "item_column": "2"},
    {"transaction_column": "1"},
    {"skip_columns": "1"},
    {"columns": "2"},
    {"where": "1>0"},
    {"where": "2>=2024-01-01"},
    {"bins": 2},
    {"where": "1~*a|\\"},
    {"title_rows": 1, "footer_rows": 1},
    {"title_rows": 99},
    {"list_separator": ";"},
    {"weight_column": "1"},
    {"fill_down": True, "quantity_column": "3"},
    {"present": "x"},
    {"discard_columns": "1", "label_column": "2"},
]
FRAGMENTS = [
    *(bytes([byte]) for byte in b"\"',;\t\r\n {}[]:\\%@#?-.01\0\x1f\xff"),
    "é²٣".encode(),
    b"null",
]


def fuzz(seed, rounds):
    rng = random.Random(seed)
    files = [lines(case[0]).encode() for case in [*ORDINARY.values(), *DOUBTFUL.values()]]
    files += [
        upload.getvalue() for upload, _ in sample_files() if len(upload.getvalue()) < 9000
    ] * 2
    files += [b'{"a": {"0": [1], "1": {"b": 2}}, "columns": ["x"], "data": [[1], [2]]}'] * 4
    files += [b'{"id": 1, "items": [{"sku": "a"}]}\n{"id": 2, "items": ["b"]}'] * 4
    for _ in range(rounds):
        content = bytearray(rng.choice(files))
        for _ in range(rng.randrange(5)):
            at = rng.randrange(len(content) + 1)
            piece = rng.choice([b"", rng.choice(FRAGMENTS), content[rng.randrange(at + 1) : at]])
            content[at : at + rng.choice([0, 1, 1, 9])] = piece
        options = rng.choice(FUZZ_OPTIONS)
        try:
            with suppress(BasketryError):
                read(bytes(content), **options)[1].model_dump_json()
        except Exception as error:
            yield bytes(content), options, error


def test_mangled_files_raise_only_our_own_errors():
    assert list(fuzz(seed=1, rounds=400)) == []


def test_nothing_is_left_to_compile_or_import_after_the_warm_up():
    script = """
import sys
from numba.extending import is_jitted
from tests.reading import test_formats as formats, test_layouts as layouts
from tests.reading.reader import lines, read
from basketry.reading.warmup import warm_up
files = [save(rows) for save in formats.SAVED.values() for rows in formats.TABLES.values()]
files += [lines(content) for content, _ in layouts.ORDINARY.values()]
def loaded():
    ours = [m for name, m in sys.modules.items() if name.startswith("basketry.reading")]
    values = [value for module in ours for value in vars(module).values()]
    kernels = [k for k in values if is_jitted(k) and k.targetoptions.get("nogil")]
    return set(sys.modules), {k.__name__: len(k.signatures) for k in kernels}
warm_up()
modules, signatures = loaded()
for content in files:
    read(content)
assert loaded()[0] - modules <= {"concurrent.futures.thread"}, loaded()[0] - modules
assert loaded()[1] == signatures and set(signatures.values()) == {1}, loaded()[1]
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
