"""`basketry mine`: from a file to rules, in this process or on a service."""

import logging
import os
import signal
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import basketry
from basketry.command import arguments
from basketry.command.flags import Fields, flag_name, flags_to_add, in_flags_words
from basketry.errors import BasketryError, InvalidParameterError
from basketry.hints import Hint
from basketry.interface.arguments import to_fields, validate
from basketry.interface.display import printable
from basketry.mining.parameters import MiningParameters
from basketry.results.measures import EXTRA_MEASURES
from basketry.results.parameters import TwoSidedQuery
from basketry.results.query import query_models
from basketry.results.tables import TABLES

Given = dict[str, Any]

_TERMINAL_ROWS = 20
_PREVIEW_BASKETS, _PREVIEW_CHARACTERS = 2, 70


def main(words: Sequence[str]) -> None:
    given = arguments.parse(words)
    # The library logs hints in the API's words. They are printed here in the flags'.
    logging.getLogger("basketry").addFilter(lambda record: not record.msg.startswith("Hint"))
    try:
        _mine(given)
    except BasketryError as error:
        sys.exit("\n".join(map(printable, _error_lines(error, given))))
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would flush once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(printable(f"basketry: {error}"))
    except KeyboardInterrupt:
        # An ordinary exit would wait for any thread that is in the middle of a long step.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)


def _mine(given: Given) -> None:
    parameters = _given_of(arguments.MINING_FIELDS, given)
    filters = _given_of(arguments.ROW_FIELDS, given)
    # Checked first, so that a mistake does not wait for a long search.
    table_name = _table_name(given["table"], parameters)
    _check_filters(filters, table_name)
    if given["output"]:
        inputs = [*given["files"], given["catalog"], *given["lookup"]]
        _check_output(given["output"], table_name, inputs)

    url, key = given["url"], os.environ.get(arguments.KEY_VARIABLE)
    read = basketry.read if url is None else basketry.Client(url, key).read
    files = [sys.stdin.buffer if name == "-" else name for name in given["files"]]
    data = read(
        files,
        catalog=given["catalog"],
        lookup=given["lookup"],
        **_given_of(arguments.READ_FIELDS, given),
    )
    _print_hints(data.hints, given)
    job = data.mine(**parameters)
    _print_hints([hint for hint in job.hints if hint not in data.hints], given)
    if table_name == "itemsets" and not given["table"]:
        _say("These are itemsets. For rules, add --min-confidence.")

    table = getattr(job, table_name)(**filters)
    if given["output"]:
        table.save(given["output"])
        _say(f"Saved {_counted(len(table), table_name)} to {given['output']}.")
    elif sys.stdout.isatty():
        _show(job, table_name, filters, len(table))
    else:
        table.write(sys.stdout.buffer)
        sys.stdout.flush()


def _given_of(fields: Fields, given: Given) -> Given:
    return {name: value for name, value in given.items() if name in fields}


def _table_name(asked: str | None, parameters: Given) -> str:
    checked = validate(MiningParameters, to_fields(MiningParameters, parameters))
    makes_rules = checked.top_rules or checked.min_confidence is not None
    if asked == "rules" and not makes_rules:
        raise InvalidParameterError("Rules need min_confidence too (0 keeps every rule).")
    return asked or ("rules" if makes_rules else "itemsets")


def _check_filters(filters: Given, table_name: str) -> None:
    model = query_models((TABLES[table_name],)).download
    if unfit := filters.keys() - model.model_fields.keys():
        flag = flag_name(min(unfit))
        raise InvalidParameterError(f"{flag} does not apply to {table_name}.")
    to_fields(model, filters)


def _check_output(output: Path, table_name: str, inputs: Iterable[str | None]) -> None:
    extensions = [f".{extension}" for extension in TABLES[table_name].formats]
    if output.suffix.lower() not in extensions:
        raise InvalidParameterError(f"The output's name must end in one of {' '.join(extensions)}.")
    output = output.expanduser()
    if not output.parent.is_dir():
        raise InvalidParameterError(f"There is no folder {str(output.parent)!r} for the output.")
    paths = (Path(name).expanduser() for name in inputs if name)
    if output.exists() and any(path.exists() and path.samefile(output) for path in paths):
        raise InvalidParameterError(f"The output would replace the input {str(output)!r}.")


def _show(job: "basketry.Job", table_name: str, filters: Given, total: int) -> None:
    # Imported here, since only a terminal needs it, and it is slow to load.
    from basketry.command.terminal import print_rows

    rows = list(getattr(job, table_name)(**{"limit": _TERMINAL_ROWS} | filters))
    if rows:
        print_rows(rows, also_shown=_columns_named_in(filters))
    summary = f"{_counted(total, table_name)} from {job.result['transactions']:,} transactions."
    if len(rows) < total:
        summary += f" These are the first {len(rows)}; --limit shows more, and -o FILE saves all."
    print(f"\n{summary}" if rows else summary)


def _columns_named_in(filters: Given) -> list[str]:
    """The measures that were asked for, and what the rows are sorted by."""
    query = TwoSidedQuery(sort=filters.get("sort", []), measures=filters.get("measures", []))
    names = [name.lstrip("+-") for name in (*query.sort, *query.measures)]
    return [*names, *EXTRA_MEASURES] if "all" in names else names


def _counted(count: int, table_name: str) -> str:
    return f"{count:,} {table_name.removesuffix('s') if count == 1 else table_name}"


def _say(line: str) -> None:
    print(printable(line), file=sys.stderr)


def _print_hints(hints: Iterable[Hint], given: Given) -> None:
    for hint in hints:
        for line in _advice_lines("Hint", hint.sentence, hint.change, given):
            _say(line)


def _advice_lines(label: str, sentence: str, change: Given | None, given: Given) -> list[str]:
    """The sentence, and then the exact flags unless it has them."""
    text = f"{label}: {in_flags_words(sentence, arguments.FIELDS)}"
    if not change or change.keys() - arguments.FIELDS.keys():
        return [text]
    flags = flags_to_add(change, given)
    return [text] if flags in text else [text, f"  Try: {flags}"]


def _error_lines(error: BasketryError, given: Given) -> list[str]:
    if not error.choices:
        return _advice_lines("basketry", error.detail, error.change, given)
    # The message ends with some of the choices, and all of them follow.
    doubt = error.detail.rsplit(" Send ", 1)[0]
    lines = [f"basketry: {in_flags_words(doubt, arguments.FIELDS)}", "Add one of these:"]
    for options, preview in zip(error.choices, error.extra["previews"], strict=True):
        lines += ["", f"  {flags_to_add(options, given)}", f"      {preview['description']}"]
        baskets = preview["first_baskets"][:_PREVIEW_BASKETS]
        lines += [f"      | {', '.join(basket)[:_PREVIEW_CHARACTERS]}" for basket in baskets]
    return lines
