"""The arguments of `basketry mine`, and its help."""

import re
from argparse import SUPPRESS, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from basketry.command.flags import Fields, declaration, flag_name, in_flags_words
from basketry.data.read_options import ReadOptions
from basketry.mining.parameters import MiningParameters
from basketry.results.parameters import DownloadOptions, TwoSidedQuery
from basketry.suggestions import nearest

KEY_VARIABLE = "BASKETRY_KEY"


def _without(fields: Fields, taken: Fields) -> Fields:
    return {name: field for name, field in fields.items() if name not in taken}


# A name that two models have goes to the earlier step, as it does in a request with a file.
READ_FIELDS = ReadOptions.model_fields
MINING_FIELDS = _without(MiningParameters.model_fields, READ_FIELDS)
ROW_FIELDS = _without(TwoSidedQuery.model_fields | DownloadOptions.model_fields, MINING_FIELDS)
FIELDS = {**READ_FIELDS, **MINING_FIELDS, **ROW_FIELDS}

_IN_SHORT_HELP = {
    *("transaction_column", "item_column", "label_column", "where"),
    *("top_rules", "min_support", "min_confidence", "max_length", "level"),
    *("contains", "sort", "limit"),
}
_DESCRIPTION = """\
Find what is bought together. With no flags, it works out how to read the file,
and shows the strongest rules that chance does not explain."""
_EXAMPLES = """\
examples:
  basketry mine sales.csv
  basketry mine sales.csv --min-support 1% --min-confidence 0.5 -o rules.csv"""


def parse(arguments: Sequence[str]) -> dict[str, Any]:
    """The API's options are there only if they were given."""
    parser = _parser(shows_all="--help-all" in arguments)
    parsed, unknown = parser.parse_known_intermixed_args(_with_sort_joined(arguments))
    if unknown:
        flag = unknown[0].partition("=")[0]
        guesses = nearest(flag, map(flag_name, [*FIELDS, *vars(parsed)]))
        advice = f"Did you mean {guesses[0]}?" if guesses else "--help-all lists them."
        parser.error(f"{flag!r} is not a flag. {advice}")
    return vars(parsed)


def _with_sort_joined(arguments: Sequence[str]) -> list[str]:
    """In `--sort -lift`, argparse would take the value for a flag."""
    joined: list[str] = []
    for argument in arguments:
        if joined[-1:] == ["--sort"] and not argument.startswith("--"):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def _parser(*, shows_all: bool) -> ArgumentParser:
    parser = ArgumentParser(
        prog="basketry mine",
        usage="%(prog)s FILE [FILE ...] [flags]",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=partial(RawDescriptionHelpFormatter, max_help_position=29),
        allow_abbrev=False,
        add_help=False,
    )
    reading, mining, output, other = map(
        parser.add_argument_group, ("reading", "mining", "output", "other")
    )
    reading.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="CSV, Excel, Parquet and more; - for stdin.",
    )
    reading.add_argument("--catalog", metavar="FILE", help="A table about the items.")
    reading.add_argument(
        "--lookup",
        action="append",
        default=[],
        metavar="FILE",
        help="A table about customers or stores.",
    )
    output.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="Save it, in the extension's format."
    )
    output.add_argument(
        "--table", choices=("rules", "itemsets"), help="By default the rules, if any are asked for."
    )
    for group, fields in ((reading, READ_FIELDS), (mining, MINING_FIELDS), (output, ROW_FIELDS)):
        for name, field in fields.items():
            text = _help(field.description or "", whole=shows_all)
            shown = text if shows_all or name in _IN_SHORT_HELP else SUPPRESS
            group.add_argument(flag_name(name), help=shown, **declaration(field))
    other.add_argument("--url", help=f"Mine on this service. Its API key goes in {KEY_VARIABLE}.")
    other.add_argument("-h", "--help", action="help", help="Show the common flags.")
    other.add_argument("--help-all", action="help", help="Show every flag, in full.")
    return parser


def _help(description: str, *, whole: bool) -> str:
    text = " ".join(re.sub(r"\*(\w+)\*", r"\1", description.replace("`", "")).split())
    if not whole:
        text = re.split(r"(?<=\.) (?=[A-Z])", text)[0]
    # argparse fills in whatever follows a percent sign.
    return in_flags_words(text, FIELDS).replace("%", "%%")
