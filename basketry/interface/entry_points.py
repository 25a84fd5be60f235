"""`read`, `mine` and `Client`."""

from contextlib import ExitStack
from typing import Any, Self

from basketry.data.read_options import ReadOptions
from basketry.errors import InvalidParameterError
from basketry.interface.arguments import describe, to_fields, validate
from basketry.interface.backend import Backend, Fields
from basketry.interface.item_types import ItemTypes, item_types_of
from basketry.interface.local import LOCAL
from basketry.interface.objects import Dataset, Job
from basketry.interface.progress import log_hints
from basketry.interface.sources import Source, open_source, open_sources, open_tables
from basketry.jobs.kinds import kinds
from basketry.reading.formats.frames import BasketsFile

_MINING = kinds()["mining"].parameters


def read(
    source: Source = None,
    *,
    catalog: Source = None,
    lookup: Source = None,
    base: Dataset | None = None,
    **options: Any,
) -> Dataset:
    """Read transactions into a data set, which can be mined many times.

    `source` is a path, a file, a pandas, Polars or Arrow table, a list of those, or a list of
    baskets. `catalog` is a table about the items. `lookup` is a table, or a list of them, about
    customers, stores or the like. `base` is a data set to build on.
    """
    return _read(LOCAL, source, catalog, lookup, base, options)


def mine(
    source: Source = None,
    *,
    catalog: Source = None,
    lookup: Source = None,
    base: Dataset | None = None,
    **arguments: Any,
) -> Job:
    """Read transactions as `read` does, and mine them as `Dataset.mine` does."""
    return _mine(LOCAL, source, catalog, lookup, base, arguments)


class Client:
    """Runs the same work on the service at `url`. `key` is its API key, if it needs one.

    A request that fails for a passing reason is repeated for up to `retry_seconds`.
    """

    def __init__(self, url: str, key: str | None = None, *, retry_seconds: float = 30) -> None:
        # Imported here so that work in this process does not wait for an HTTP library to load.
        from basketry.interface.remote import RemoteBackend

        self._backend = RemoteBackend(url, key, retry_seconds)

    def read(
        self,
        source: Source = None,
        *,
        catalog: Source = None,
        lookup: Source = None,
        base: Dataset | None = None,
        **options: Any,
    ) -> Dataset:
        """Upload transactions, and wait until they are read. See `basketry.read`."""
        return _read(self._backend, source, catalog, lookup, base, options)

    def mine(
        self,
        source: Source = None,
        *,
        catalog: Source = None,
        lookup: Source = None,
        base: Dataset | None = None,
        **arguments: Any,
    ) -> Job:
        """Upload transactions, mine them, and wait for the result. See `basketry.mine`."""
        return _mine(self._backend, source, catalog, lookup, base, arguments)

    def job(self, id_or_name: str) -> Job:
        """A job that is on the service, once it has succeeded."""
        return Job(self._backend, self._backend.find("jobs", id_or_name), ItemTypes())

    def dataset(self, id_or_name: str) -> Dataset:
        """A data set that is on the service, once it is ready."""
        return Dataset(self._backend, self._backend.find("datasets", id_or_name), ItemTypes())

    def close(self) -> None:
        """Close the connections. Jobs and data sets stay on the service."""
        self._backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _read(
    backend: Backend,
    source: Source,
    catalog: Source,
    lookup: Source,
    base: Dataset | None,
    options: dict[str, Any],
) -> Dataset:
    fields = to_fields(ReadOptions, options)
    if source is None and base is None:
        raise InvalidParameterError("Pass the data to read: a path, a table or a list of baskets.")
    base_record = None if base is None else Dataset.record_of(base, backend, "base")
    with ExitStack() as stack:
        files = [] if source is None else open_sources(source, stack)
        catalog_file = None if catalog is None else open_source(catalog, stack)
        lookups = [] if lookup is None else open_tables(lookup, stack)
        if any(isinstance(file.content, BasketsFile) for file in files):
            fields = _with_basket_defaults(fields)
        record = backend.read(files, catalog_file, lookups, fields, base_record)
        types = item_types_of(
            source, files, catalog_file, lookups, record.shown, base._item_types if base else None
        )
    dataset = Dataset(backend, record, types)
    log_hints(dataset.hints)
    return dataset


def _with_basket_defaults(fields: Fields) -> Fields:
    """Nothing is guessed about a list of baskets: no row is a header, and no item is padding."""
    if validate(ReadOptions, fields).layout not in ("auto", "baskets"):
        return fields
    defaults: Fields = {"layout": "baskets", "header": "false", "padding": "blank"}
    return defaults | fields


def _mine(
    backend: Backend,
    source: Source,
    catalog: Source,
    lookup: Source,
    base: Dataset | None,
    given: dict[str, Any],
) -> Job:
    # As in the API, a `where` that comes with a file is a read option.
    options = {name: value for name, value in given.items() if name in ReadOptions.model_fields}
    parameters = {name: value for name, value in given.items() if name not in options}
    # Checked first, so that a mistake does not wait for a long upload.
    to_fields(_MINING, parameters, also_known=ReadOptions.model_fields)
    return _read(backend, source, catalog, lookup, base, options).mine(**parameters)


read.__doc__ = f"{read.__doc__}\n{describe(ReadOptions)}"
mine.__doc__ = f"{mine.__doc__}\n\n{describe(_MINING, ReadOptions)}"
