"""The back end that works on a service."""

import io
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import IO, Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.errors import (
    BasketryError,
    ForbiddenError,
    NotFoundError,
    ResultNotAvailableError,
    UnfitFormatError,
)
from basketry.interface.backend import Fields, Json, NamedFile, Record, Rows
from basketry.interface.connection import Connection, error_from
from basketry.interface.progress import ProgressBar
from basketry.jobs.kinds import kinds
from basketry.reading.formats.frames import BasketsFile, FrameFile
from basketry.results.parameters import DownloadOptions

# Each answer is held for this long, so it is also how often the progress bar moves.
_WAIT = {"wait": "1"}
_UNFINISHED = ("queued", "running", "reading")


class RemoteBackend:
    """A record's handle is its path."""

    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        self._connection = Connection(url, key, retry_seconds)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RemoteBackend) and other._connection.url == self._connection.url

    def close(self) -> None:
        self._connection.close()

    def find(self, collection: str, id_or_name: str) -> Record:
        path = f"/v1/{collection}/{_path_segment(id_or_name)}"
        try:
            return self._wait_for(self._connection.json("GET", path))
        except ForbiddenError as refusal:
            if collection != "jobs":
                raise
            # This raises too, unless the key is one that may only recommend from the job.
            self._connection.json("GET", f"{path}/recommendations")
            return Record(_Withheld(refusal), path)

    def read(
        self,
        files: Sequence[NamedFile],
        catalog: NamedFile | None,
        lookups: Sequence[NamedFile],
        fields: Fields,
        base: Record | None,
    ) -> Record:
        parts = [("file", file) for file in files] + ([("catalog", catalog)] if catalog else [])
        parts += [("lookup", file) for file in lookups]
        if base:
            fields = fields | {"base_id": base.shown["id"]}
        with ExitStack() as stack:
            uploads = [
                (field, (file.name or field, _as_bytes(file.content, stack)))
                for field, file in parts
            ]
            accepted = self._connection.submit("/v1/datasets", data=fields, files=uploads)
        return self._wait_for(accepted)

    def run(
        self, kind: str, fields: Fields, dataset: Record | None, source: Record | None = None
    ) -> Record:
        declared = kinds()[kind]
        path = source.handle if source else "/v1/jobs"
        if dataset and declared.made_from == "dataset":
            path = dataset.handle
        elif dataset:
            fields = fields | {"dataset_id": dataset.shown["id"]}
        accepted = self._connection.submit(path + declared.path_ending, json=fields)
        try:
            return self._wait_for(accepted)
        except KeyboardInterrupt:
            with suppress(BasketryError):
                self._connection.json("POST", f"{accepted['links']['self']}/cancel", retries=False)
            raise

    def dataset_rows(self, dataset: Record, route: str, fields: Fields) -> Rows:
        return _RemoteRows(self._connection, f"{dataset.handle}/{route}", fields)

    def job_rows(self, job: Record, route: str, fields: Fields) -> Rows:
        return _RemoteRows(self._connection, f"{job.handle}/{route}", fields)

    def recommend(self, job: Record, request: Json) -> bytes:
        answer = io.BytesIO()
        self._connection.download("POST", f"{job.handle}/recommendations", answer, json=request)
        return answer.getvalue()

    def write_report(self, job: Record, fields: Fields, file: IO[bytes]) -> None:
        self._connection.download("GET", f"{job.handle}/report", file, params=fields)

    def name(self, record: Record, name: str) -> None:
        path = f"/v1/names/{_path_segment(name)}"
        self._connection.json("PUT", path, json={"id": record.shown["id"]})

    def delete(self, record: Record) -> None:
        self._connection.delete(record.handle)

    def _wait_for(self, shown: Json) -> Record:
        path = shown["links"]["self"]
        with ProgressBar() as bar:
            while shown["status"] in _UNFINISHED:
                progress = shown.get("progress", {"stage": "read", "fraction": 0})
                bar.show(progress["stage"], progress["fraction"])
                shown = self._connection.json("GET", path, params=_WAIT)
        if shown["error"]:
            raise error_from(shown["error"])
        if shown["status"] == "cancelled":
            raise ResultNotAvailableError("The job has no results, because it was cancelled.")
        return Record(shown, path)


class _Withheld(dict[str, Any]):
    """The members of a job that the key may not read."""

    def __init__(self, refusal: ForbiddenError) -> None:
        self._refusal = refusal

    def __missing__(self, name: str) -> Any:
        raise self._refusal


class _RemoteRows:
    def __init__(self, connection: Connection, path: str, fields: Fields) -> None:
        self._connection, self._path, self._fields = connection, path, fields
        self._filters = {
            name: value
            for name, value in fields.items()
            if name not in DownloadOptions.model_fields
        }
        total = self._first_page()["total"]
        self._count = min(int(total), int(str(fields.get("limit", total))))

    def count(self) -> int:
        return self._count

    def to_arrow(self, limit: int | None = None) -> pa.Table:
        rows = min(self._count, limit or self._count)
        query = self._filters | {"limit": str(rows)} if rows else self._filters
        with tempfile.TemporaryFile() as file:
            self._connection.download("GET", f"{self._path}.parquet", file, params=query)
            # As dictionaries, a name that many sets hold is decoded once.
            columns = pq.read_metadata(file).schema
            sets = [column.path for column in columns if column.max_repetition_level]
            return pq.ParquetFile(file, read_dictionary=sets).read()

    def write(self, extension: str, file: IO[bytes]) -> None:
        path = f"{self._path}.{_path_segment(extension)}"
        try:
            self._connection.download("GET", path, file, params=self._fields)
        except NotFoundError:
            # Either there is no such route, or the rows have gone, which this raises.
            self._first_page()
            raise UnfitFormatError(f"These rows cannot be written as {extension}.") from None

    def _first_page(self) -> Json:
        return self._connection.json("GET", self._path, params=self._filters | {"limit": "1"})


def _path_segment(text: str) -> str:
    return quote(text, safe="").replace(".", "%2E")


def _as_bytes(content: IO[bytes], stack: ExitStack) -> IO[bytes]:
    if not isinstance(content, FrameFile | BasketsFile):
        return content
    file = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    content.save(file)
    file.flush()
    return file
