"""What the public objects need from a back end."""

from collections.abc import Sequence
from typing import IO, Any, NamedTuple, Protocol

import pyarrow as pa

# A request's fields, as a form would hold them. They have passed their model's checks.
Fields = dict[str, str | list[str]]
Json = dict[str, Any]


class NamedFile(NamedTuple):
    name: str
    content: IO[bytes]


class Rows(Protocol):
    """The rows that pass a query. Making one raises any error that the query has."""

    def count(self) -> int: ...

    def to_arrow(self, limit: int | None = None) -> pa.Table:
        """Text may be dictionary-encoded."""

    def write(self, extension: str, file: IO[bytes]) -> None: ...


class Record(NamedTuple):
    """A ready data set or a succeeded job."""

    # Its members, as the API shows them. There are none for a key that may only recommend.
    shown: Json
    # What its back end finds it by.
    handle: Any


class Backend(Protocol):
    def read(
        self,
        files: Sequence[NamedFile],
        catalog: NamedFile | None,
        lookups: Sequence[NamedFile],
        fields: Fields,
        base: Record | None,
    ) -> Record: ...

    def run(
        self, kind: str, fields: Fields, dataset: Record | None, source: Record | None = None
    ) -> Record:
        """A job on a data set, on the rules of a `source` job, or on both."""

    def dataset_rows(self, dataset: Record, route: str, fields: Fields) -> Rows: ...

    def job_rows(self, job: Record, route: str, fields: Fields) -> Rows: ...

    def recommend(self, job: Record, request: Json) -> bytes: ...

    def write_report(self, job: Record, fields: Fields, file: IO[bytes]) -> None: ...

    def name(self, record: Record, name: str) -> None: ...

    def delete(self, record: Record) -> None: ...
