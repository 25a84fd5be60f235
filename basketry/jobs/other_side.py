"""Which filters select the other side of a comparison or an evaluation."""

from typing import NamedTuple

from basketry.data.column_names import columns_by_name_or_position, columns_named
from basketry.data.conditions import Condition
from basketry.data.parameters import OtherSide
from basketry.data.profile import ColumnSummary, Profile
from basketry.hints import Hint
from basketry.jobs.description import JobDescription


class OtherFilters(NamedTuple):
    where: list[str]
    # Those of them that come from the job that made the rules.
    kept: list[str]
    hints: list[Hint]


def other_filters(job: JobDescription, source: JobDescription, columns: list[str]) -> OtherFilters:
    """`job` tries the rules of `source` on a data set that has these `columns`."""
    request, own, other = job.parameters, source.profile, job.profile
    assert isinstance(request, OtherSide)
    assert own
    assert other
    if not request.keep_where:
        return OtherFilters(request.where, [], [])

    # A `where` that was sent with a file selects as a job's own does, but during the reading.
    own_reading = [text for text in own.read_as.where if text not in other.read_as.where]
    other_reading = [text for text in other.read_as.where if text not in own.read_as.where]
    named = [
        _parse_with_column_name(text, other).column for text in [*request.where, *other_reading]
    ]
    chooses_transactions = bool(request.where) or job.names_dataset
    kept, hints = [], []
    for text in dict.fromkeys([*own_reading, *source.parameters.where]):
        condition = _parse_with_column_name(text, own)
        column = _find_column(own, condition.column) or _find_column(other, condition.column)
        # A filter on lines always carries over. One on transactions does only if the request
        # chooses its own transactions, and then not a filter on a date or on a column it names.
        is_replaced = (
            column is not None
            and column.per == "transaction"
            and (
                not chooses_transactions
                or column.kind == "date"
                or bool(columns_named(named, column.name))
            )
        )
        if is_replaced or text in request.where:
            continue
        if columns_named(columns, condition.column):
            kept.append(text if condition == Condition.parse(text) else str(condition))
        else:
            sentence = (
                f"The job's filter {text} does not hold on the other side, which has no "
                f"column {condition.column!r}."
            )
            values = {"where": text, "column": condition.column}
            hints.append(Hint("filter_column_missing", sentence, values))
    return OtherFilters([*kept, *request.where], kept, hints)


def _find_column(profile: Profile, name: str) -> ColumnSummary | None:
    found = columns_by_name_or_position([column.name for column in profile.columns], name)
    return profile.columns[found[0]] if found else None


def _parse_with_column_name(text: str, profile: Profile) -> Condition:
    """A filter with its column by name, since a position may be another column's elsewhere."""
    condition = Condition.parse(text)
    column = _find_column(profile, condition.column)
    if column and not columns_named([column.name], condition.column):
        return condition._replace(column=column.name)
    return condition
