"""Telling a table of flags or quantities, and the columns in it that name no item."""

from workers.reading.detection.doubts import Choice
from workers.reading.detection.roles import TOTAL, is_known, numbered_columns
from workers.reading.detection.survey import COUNTABLE, KEY_ROLES, Survey


def settle(survey: Survey) -> Choice:
    return survey.skipping(id_columns(survey))


def recognise(survey: Survey) -> Choice | None:
    sample = survey.sample
    if not survey.header and not (
        sample.is_rectangular and sample.kind(survey.columns[-1]) == "flag"
    ):
        return None
    ids = id_columns(survey)
    found: Choice = {"layout": "onehot", **survey.skipping(ids)}
    if is_plain(survey):
        for column in survey.having("transaction"):
            if column in ids and not survey.is_unique(column):
                subject = f"Several rows have the same {survey.labels[column]!r}"
                raise survey.doubt(subject, {"to take each row as a transaction": found})
        return found
    others = [at for at in survey.columns if at not in ids and sample.kind(at) != "flag"]
    flags = len(survey.columns) - len(ids) - len(others)
    if survey.header and others and flags >= 2 * len(others) and not _names_an_item(survey):
        raise survey.doubt(
            f"Most columns hold flags, but {survey.labels[others[0]]!r} does not",
            {"to take only the flags as items": {**found, **survey.skipping(ids + others)}},
        )
    return None


def is_plain(survey: Survey) -> bool:
    """Whether all but the id columns hold flags, or quantities beyond doubt."""
    columns = sorted(set(survey.columns) - set(id_columns(survey)))
    cells = survey.sample.only(columns)
    are_flags = all(survey.sample.kind(column) == "flag" for column in columns)
    if not survey.header:
        # The items of a basket may be named 0 and 1, but they do not repeat in it.
        repeat = any(len(set(row.values())) < len(row) for row in cells.rows)
        are_spelt_out = all(len(text) > 1 for text in cells.counts)
        return are_flags and len(cells.counts) > 1 and (repeat or are_spelt_out)
    if not cells.counts or (len(columns) == 1 and survey.roles[columns[0]] in ("item", "name")):
        return False
    return are_flags or _are_quantities(survey, columns)


def _names_an_item(survey: Survey) -> bool:
    """Whether there is a key and a column of items, as a long table with some flags has."""
    items = [at for at in survey.having("item", "name") if survey.sample.kind(at) != "flag"]
    return bool(survey.having(*KEY_ROLES)) and any(map(is_known, map(survey.name, items)))


def _are_quantities(survey: Survey, columns: list[int]) -> bool:
    """Numbers are quantities if half are zero or blank, and no name says something else."""
    kind, cells, names = survey.sample.kind, survey.sample.only(columns), survey.names(columns)
    if not all(kind(column) in COUNTABLE for column in columns):
        return False
    is_series = bool(numbered_columns(names))
    if not is_series and any(is_known(name) and kind(at) != "flag" for at, name in names.items()):
        return False
    zeros = sum(count for text, count in cells.counts.items() if not text.strip("0.,eE+"))
    may_be_padding = (
        cells.is_packed if not zeros else is_series and not _has_inner_zeros(survey, columns)
    )
    return not may_be_padding and 2 * (cells.counts.total() - zeros) <= len(columns) * len(
        cells.rows
    )


def _has_inner_zeros(survey: Survey, columns: list[int]) -> bool:
    firsts = survey.sample.columns.get(columns[0], ())
    return 4 * firsts.count("0") > len(firsts)


def id_columns(survey: Survey) -> list[int]:
    if survey.options.columns:
        return []
    return [column for column in survey.columns if _is_id(survey, column)]


def _is_id(survey: Survey, column: int) -> bool:
    """Whether the column names, dates or adds up a row."""
    kind, name = survey.sample.kind(column), survey.name(column)
    is_first = column == survey.columns[0]
    if survey.is_index(column):
        return True
    if kind == "flag" and not is_first:
        return False
    if survey.roles[column] in KEY_ROLES and is_known(name):
        return kind != "flag" or survey.is_unique(column)
    if kind in ("date", "time") or (kind != "flag" and TOTAL.fullmatch(name)):
        return True
    # A few quantities differ from one another by chance.
    rows = len(survey.sample.rows)
    is_telling = kind not in COUNTABLE or rows >= 20 or (rows >= 4 and survey.counts_up(column))
    # Parquet has pandas' index last.
    is_outer = is_first or (
        survey.format == "parquet" and rows >= 20 and column == survey.columns[-1] > 1
    )
    return is_outer and is_telling and survey.is_unique(column)
