"""Finding the options that the user left out. Where two readings are plausible, it asks."""

from workers.reading.context import Reading
from workers.reading.detection import baskets, lists, long, onehot, pairs
from workers.reading.detection.doubts import Choice
from workers.reading.detection.headers import find_header
from workers.reading.detection.margins import check_row_lengths, without_fillers, without_margins
from workers.reading.detection.sample import Sample
from workers.reading.detection.survey import KEY_ROLES, Survey
from workers.reading.table import Table


def settle_options(table: Table, reading: Reading) -> Table:
    """Fills in `reading.found`, and returns the rows that hold data."""
    if table.header is None and reading.format in ("text", "excel"):
        table = lists.spread_single_column(table, reading)
    sample = Sample.of(table)
    if table.header is None:
        body = without_margins(table, sample, find_header(table, sample, reading), reading)
        table, sample = body, sample if len(body) == len(table) else Sample.of(body)
        if reading.options.layout in ("auto", "baskets"):
            sample = without_fillers(table, sample)
    if not reading.options.items_column:
        reading.found |= _find_layout(Survey(table, sample, reading))
    options = reading.read_as
    if reading.format == "text" and (options.layout != "baskets" or options.items_column):
        check_row_lengths(table, reading)
    return table


def _find_layout(survey: Survey) -> Choice:
    match survey.options.layout:
        case "baskets":
            return lists.recognise(survey) or baskets.settle(survey)
        case "long":
            return long.settle(survey)
        case "onehot":
            return onehot.settle(survey)
        case "attributes":
            return {}
    if survey.format == "arff":
        return _find_arff_layout(survey)
    grouped = long if survey.header else pairs
    for recognise in lists.recognise, onehot.recognise, grouped.recognise, baskets.recognise:
        if found := recognise(survey):
            return found
    raise long.doubt(survey, "It is not clear what a transaction is here, and what an item")


def _find_arff_layout(survey: Survey) -> Choice:
    """ARFF is made for attributes, so only a plain case of another layout counts."""
    ids = onehot.id_columns(survey)
    if onehot.is_plain(survey) and set(ids) <= set(survey.having(*KEY_ROLES)):
        return {"layout": "onehot", **survey.skipping(ids)}
    is_named = survey.having("transaction", "id") and survey.having("item")
    return (is_named and long.recognise(survey)) or {"layout": "attributes"}
