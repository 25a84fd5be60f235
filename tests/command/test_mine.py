"""`basketry mine`: in this process where that shows the same, and otherwise as a user runs it."""

import csv
import io
import json
import logging
import shlex
import signal
import subprocess
import sys
from functools import partial
from subprocess import PIPE
from typing import NamedTuple

import pytest

from basketry.command.mine import main
from harness.service import EXAMPLES, ROOT, environment
from tests.system.serving import PROGRAM
from tests.test_docs import blocks

BASKETS, INVOICES = EXAMPLES / "baskets.csv", EXAMPLES / "invoices-march.csv"
EVERY_RULE = ["--min-count", "1", "--min-confidence", "0"]
DOUBTFUL = 'Order,Price,Item\n1,"1,659",tea\n1,"2,100",jam\n2,"1,659",tea\n'


class Ended(NamedTuple):
    has_failed: bool
    out: str
    err: str


@pytest.fixture
def mine(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(logging.getLogger("basketry"), "filters", [])

    def run(*words, terminal=False):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
        try:
            main([str(word) for word in words])
        except SystemExit as ended:
            out, err = capsys.readouterr()
            return Ended(bool(ended.code), out, f"{err}{ended.code}")
        return Ended(False, *capsys.readouterr())

    return run


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_a_pipe_gets_the_apis_csv_here_and_on_a_service(mine, service):
    flags = [INVOICES, "--min-support", "2%", "--min-confidence", "0.5", "--where", "Store=Station"]
    job = service.mine(INVOICES, min_support="2%", min_confidence=0.5, where="Store=Station")
    expected = service.download(job, "rules.csv").decode()
    assert len(rows_of(expected)) > 10
    assert mine(*flags).out == mine(*flags, "--url", service.url).out == expected


def test_a_services_key_comes_from_the_environment(mine, start_service, monkeypatch):
    url = start_service(api_keys="a-key").url
    assert mine(BASKETS, "--url", url).has_failed
    monkeypatch.setenv("BASKETRY_KEY", "a-key")
    assert rows_of(mine(BASKETS, "--url", url).out)


def test_several_files_and_a_catalogue(mine):
    files = [INVOICES, EXAMPLES / "invoices-april.csv", "--catalog", EXAMPLES / "catalog.csv"]
    flags = ["--item-column", "StockCode", "--level", "Aisle", "--table", "itemsets"]
    shown = mine(*files, *flags, terminal=True).out
    assert "Milk and eggs" in shown
    assert "from 1,800 transactions" in shown


def test_the_outputs_extension_gives_its_format(mine, tmp_path):
    ended = mine(BASKETS, "--top-k", 3, "--table", "itemsets", "-o", "sets.jsonl")
    assert ended == (False, "", "Saved 3 itemsets to sets.jsonl.\n")
    lines = (tmp_path / "sets.jsonl").read_text().splitlines()
    assert json.loads(lines[0]) == {"items": ["milk"], "count": 265, "support": 0.265}


def test_a_threshold_alone_gives_itemsets_and_says_so(mine):
    ended = mine(BASKETS, "--min-count", 265)
    assert [row["items"] for row in rows_of(ended.out)] == ["{milk}"]
    assert "--min-confidence" in ended.err


def test_the_manual_shows_what_a_terminal_gets(mine, monkeypatch):
    monkeypatch.chdir(ROOT)
    [example] = blocks("docs/command.md", "console")
    command, _, shown = example.partition("\n")
    assert mine(*shlex.split(command)[3:], terminal=True).out == shown


def test_a_terminal_gets_labels_and_the_measures_asked_for(mine):
    flags = ["--item-column", "StockCode", "--label-column", "Description", *EVERY_RULE]
    shown = mine(INVOICES, *flags, "--max-length", 2, "--measures", "jaccard", terminal=True).out
    assert "jaccard" in shown
    assert "pasta" in shown
    assert "P1" not in shown
    assert "These are the first 20" in shown


@pytest.mark.parametrize("columns", [20, 80])
def test_names_stay_text_and_numbers_stay_whole(mine, tmp_path, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    names = ["\x1b[2Jtea\x9b\u202e", "[/b]:pig:", "茶" * 90]
    (tmp_path / "odd.json").write_text(json.dumps([names] * 1234))
    shown = mine("odd.json", *EVERY_RULE, "--max-length", 2, terminal=True).out
    assert all(line.isprintable() for line in shown.split("\n"))
    assert shown.count("茶") == 4 * 90
    assert shown.count("1,234") == 6 + 1
    assert columns == 20 or "[/b]:pig:" in shown


def test_a_hint_goes_to_standard_error_once_in_the_flags_words(mine, caplog):
    ended = mine(BASKETS, "--min-support", "0.9", "--min-confidence", "0.5")
    assert (ended.has_failed, rows_of(ended.out)) == (False, [])
    assert "--min-" in ended.err
    assert "min_" not in ended.err
    assert "Hint" not in caplog.text


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (DOUBTFUL, ["--item-column", "Item", "--value-column", "Price"]),
        ("left one,right one\n1,2\n1,3\n2,2\n2,3\n3,1\n3,2\n", []),
    ],
)
def test_each_choice_for_a_doubtful_file_is_flags_that_work(mine, tmp_path, text, flags):
    (tmp_path / "doubt.csv").write_text(text)
    ended = mine("doubt.csv", *flags)
    assert (ended.has_failed, ended.out) == (True, "")
    choices = [line for line in ended.err.splitlines() if line.startswith("  --")]
    assert len(choices) >= 2
    results = [mine("doubt.csv", *flags, *shlex.split(each), "--min-count", 1) for each in choices]
    assert all(rows_of(result.out) for result in results)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.csv", "missing.csv cannot be opened"),
        ("in.csv --min-support 5", "for a number of transactions, use --min-count"),
        ("in.csv --min-count 1 --top-k 2", "only one of --min-count and --top-k"),
        ("in.csv --min-count 1 --table rules", "--min-confidence"),
        ("in.csv --table itemsets --measures all", "--measures does not apply to itemsets"),
        ("in.csv -o rules.doc", ".xlsx"),
        ("in.csv -o nowhere/rules.csv", "no folder 'nowhere'"),
        ("in.csv -o ./in.csv", "would replace the input"),
        ("in.csv --must-contain tae -o old.csv", "'tea'"),
        ("in.csv --url nowhere", "http://"),
    ],
)
def test_a_failure_names_its_cause_and_changes_no_file(mine, tmp_path, words, message):
    files = {"in.csv": "tea,jam,oat\ntea,jam\ntea\n", "old.csv": "earlier rules"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    ended = mine(*words.split())
    assert (ended.has_failed, ended.out) == (True, "")
    assert message in ended.err
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files


def test_it_reads_a_pipe_and_ends_quietly_when_its_reader_does():
    mine = shlex.join([*PROGRAM, "mine", "-", *EVERY_RULE, "--max-length", "4"])
    command = ["bash", "-o", "pipefail", "-c", f"{mine} | head -n 1"]
    ended = subprocess.run(command, input=BASKETS.read_bytes(), capture_output=True, check=True)
    assert ended.stdout.startswith(b"antecedent,consequent,")
    assert b"Error" not in ended.stderr


def test_ctrl_c_ends_it_quietly():
    # Tests that a shell runs in the background start with the signal ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        [*PROGRAM, "mine", "-"], stdin=PIPE, stderr=PIPE, preexec_fn=heed
    ) as process:
        # More than a pipe holds, so the command is reading by the time that this returns.
        process.stdin.write(b"tea,jam\n" * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.communicate() == (None, b"")
    assert process.returncode == -signal.SIGINT


@pytest.mark.parametrize(("argument", "also_unused"), [(BASKETS, []), ("--help", ["numba"])])
def test_it_loads_nothing_of_the_service(argument, also_unused):
    variables = environment() | {"PYTHONPROFILEIMPORTTIME": "1"}
    command = [*PROGRAM, "mine", argument]
    ended = subprocess.run(command, env=variables, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert "pydantic" in loaded
    assert not loaded & {"app", "workers", "redis", "rq", "fastapi", *also_unused}
