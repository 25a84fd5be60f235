import shlex
import subprocess

import pytest

from basketry.command.arguments import FIELDS, parse
from basketry.command.flags import flag_name, flags_to_add, in_flags_words
from basketry.data.read_options import ReadOptions
from basketry.mining.parameters import MiningParameters


def help_text(flag, capsys):
    with pytest.raises(SystemExit) as ended:
        parse([flag])
    assert ended.value.code == 0
    return capsys.readouterr().out


def test_the_help_is_short_and_the_full_help_has_every_option(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    short = help_text("--help", capsys).splitlines()
    assert len(short) <= 50
    assert {"reading:", "mining:", "output:"} <= set(short)
    words = help_text("--help-all", capsys).replace(",", " ").split()
    options = ReadOptions.model_fields | MiningParameters.model_fields
    assert [name for name in options if flag_name(name) not in words] == []


def test_only_what_was_typed_is_passed_on():
    given = parse(shlex.split("a.csv --where x=1 --no-header b.csv --where y=2 --sort -lift"))
    assert given["files"] == ["a.csv", "b.csv"]
    options = {name: value for name, value in given.items() if name in FIELDS}
    assert options == {"where": ["x=1", "y=2"], "header": False, "sort": ["-lift"]}


def test_a_misspelt_flag_gets_a_suggestion(capsys):
    with pytest.raises(SystemExit):
        parse(["a.csv", "--min_support", "0.1"])
    assert "Did you mean --min-support?" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("sentence", "reworded"),
    [
        ("Send max_length=2, or lower min_support.", "Use --max-length 2, or lower --min-support."),
        ("If it is data, send header=false.", "If it is data, use --no-header."),
        ("The file's 'item_column' is min_count.", "The file's 'item_column' is --min-count."),
        ("where=item_column=0.5 keeps no row.", "--where item_column=0.5 keeps no row."),
        ("Select where=Day>2024-01-31.", "Select --where 'Day>2024-01-31'."),
        ("limit: It has a limit.", "--limit: It has a limit."),
        ("No level is where it was.", None),
        ("in/top_rules.csv and top_rules.csv cannot be opened.", None),
    ],
)
def test_a_sentence_names_flags_and_leaves_other_text_alone(sentence, reworded):
    assert in_flags_words(sentence, FIELDS) == (reworded or sentence)


@pytest.mark.parametrize("name", ["Order no", "-x", "it's $HOME", "a\x1b[2J\n'b\\", "Größe"])
def test_printed_flags_come_back_through_a_shell_as_they_were(name):
    change = {"item_column": name, "where": ["a=1", "b>2"], "header": False, "delimiter": "\t"}
    flags = flags_to_add(change, given={"where": ["a=1"]})
    assert flags.isprintable()
    words = subprocess.check_output(["bash", "-c", f"printf '%s\\0' {flags}"]).decode()
    given = parse(["a.csv", *words.split("\0")[:-1]])
    assert {key: given[key] for key in change} == change | {"where": ["b>2"], "delimiter": "tab"}
