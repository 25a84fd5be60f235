"""What a caller can pass as data: paths, files, data frames and lists of baskets."""

import io
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from basketry.errors import InvalidParameterError, UnreadableFileError
from basketry.interface.arguments import is_collection
from basketry.interface.backend import NamedFile
from basketry.reading.formats.frames import BasketsFile, FrameFile

# pandas and Polars are optional, so their types cannot be named.
Source: TypeAlias = str | os.PathLike[str] | bytes | IO[Any] | Iterable[Any] | Any

_TEXT_LISTS = pa.large_list(pa.large_string())
_CONVERSION_ERRORS = (pa.ArrowException, OverflowError, TypeError, ValueError)


def open_sources(source: Source, stack: ExitStack) -> list[NamedFile]:
    """One source, or a list of paths, files or frames. `stack` closes what is opened."""
    if isinstance(source, list | tuple) and source and all(map(_is_file_or_frame, source)):
        return [open_source(each, stack) for each in source]
    return [open_source(source, stack)]


def open_tables(source: Source, stack: ExitStack) -> list[NamedFile]:
    """One table, or a list of them, which may be empty."""
    tables = source if isinstance(source, list | tuple) else [source]
    return [open_source(each, stack) for each in tables]


def open_source(source: Any, stack: ExitStack) -> NamedFile:
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        try:
            source = stack.enter_context(path.open("rb"))
        except OSError as error:
            raise UnreadableFileError(f"{path} cannot be opened: {error.strerror}.") from error
    if isinstance(source, bytes):
        source = io.BytesIO(source)
    if hasattr(source, "readline") and not hasattr(source, "columns"):
        name = getattr(source, "name", "")
        return NamedFile(Path(name).name if isinstance(name, str) else "", _seekable(source, stack))
    data = _to_arrow(source)
    if isinstance(data, pa.Table):
        return NamedFile("table", FrameFile(data))
    return NamedFile("baskets", BasketsFile(data))


def integer_columns(file: IO[bytes]) -> set[str]:
    """The columns whose values, or whose lists' elements, are typed as integers."""
    schema = pa.schema([])
    file.seek(0)
    if isinstance(file, FrameFile):
        schema = file.table.schema
    elif file.read(4) == b"PAR1":
        # Reading reports a damaged file.
        with suppress(pa.ArrowException, OSError):
            schema = pq.read_schema(file)
    return {field.name.strip() for field in schema if holds_integers(field.type)}


def holds_integers(kind: pa.DataType) -> bool:
    """Also if they are in lists or a dictionary."""
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    return bool(pa.types.is_integer(kind))


def has_integer_header(source: Source) -> bool:
    """Whether a pandas frame's columns, which in a one-hot table are its items, are integers."""
    return _is_pandas(source, "DataFrame") and source.columns.inferred_type == "integer"  # type: ignore[union-attr]


def _is_file_or_frame(source: object) -> bool:
    return (
        isinstance(source, str | os.PathLike)
        or hasattr(source, "readline")
        or hasattr(source, "columns")
    )


def _is_pandas(source: object, class_name: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(source, getattr(pandas, class_name))


def _seekable(file: IO[Any], stack: ExitStack) -> IO[bytes]:
    """Reading starts from the beginning, perhaps twice, so any other stream is copied."""
    is_text = isinstance(file.read(0), str)
    if isinstance(file, io.BytesIO | io.BufferedReader) and file.seekable():
        file.seek(0)
        return file
    if file.seekable():
        file.seek(0)
    copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    if is_text:
        copy.writelines(line.encode(errors="surrogateescape") for line in file)
    else:
        shutil.copyfileobj(file, copy)
    copy.seek(0)
    return copy


def _to_arrow(source: Any) -> pa.Table | pa.ChunkedArray:
    """A table, or else a list of items for each basket."""
    if _is_pandas(source, "DataFrame"):
        return _from_pandas(source)
    if _is_pandas(source, "Series"):
        holds_baskets = any(map(is_collection, source.dropna().head(1)))
        return _from_baskets(source.tolist()) if holds_baskets else _from_pandas(source.to_frame())
    if hasattr(source, "collect_schema") and hasattr(source, "collect"):
        source = source.collect()
    if isinstance(source, pa.Array):
        source = pa.chunked_array([source])
    if hasattr(source, "__arrow_c_stream__"):
        column = pa.chunked_array(source)
        if pa.types.is_struct(column.type):
            return pa.Table.from_struct_array(column)
        return column if pa.types.is_nested(column.type) else pa.table({"items": column})
    # A matrix's rows could be baskets, or flags for items that have no names.
    if not is_collection(source) or isinstance(source, Mapping) or getattr(source, "ndim", 1) > 1:
        raise InvalidParameterError(
            f"Data cannot be read from a value of the type {type(source).__name__}. Pass a path, "
            "a file, a pandas, Polars or Arrow table, or a list of baskets."
        )
    return _from_baskets(source if isinstance(source, list) else list(source))


def _from_pandas(frame: Any) -> pa.Table:
    """An index is a column only if it has a name."""
    levels = [at for at, name in enumerate(frame.index.names) if name not in (None, *frame.columns)]
    columns = [(frame.index.names[at], frame.index.get_level_values(at)) for at in levels]
    columns += frame.items()
    return pa.Table.from_arrays(
        [_pandas_column(values) for _, values in columns], [str(name) for name, _ in columns]
    )


def _pandas_column(values: Any) -> pa.Array | pa.ChunkedArray:
    if hasattr(values.array, "to_dense"):
        values = values.array.to_dense()
    if getattr(values.dtype, "freq", None):
        # Arrow would hold a period, such as a month, as a number.
        values = values.astype("string")
    try:
        return pa.array(values, from_pandas=True)
    except _CONVERSION_ERRORS:
        return pa.array([_cell_as_text(value) for value in values])


def _from_baskets(baskets: list[Any]) -> pa.ChunkedArray:
    kinds = set(map(type, baskets))
    for kind in kinds:
        if issubclass(kind, str | bytes | Mapping) or not issubclass(kind, Iterable):
            at = list(map(type, baskets)).index(kind)
            raise InvalidParameterError(
                f"The basket at position {at} is of the type {kind.__name__}. Each basket must be "
                "a list, tuple or set of items. Pass records as a data frame."
            )
    if not kinds <= {list, tuple, set}:
        baskets = list(map(list, baskets))
    # Naming the type spares Arrow a pass over all the items.
    is_text = isinstance(next(chain.from_iterable(baskets), None), str)
    try:
        lists = pa.array(baskets, _TEXT_LISTS if is_text else None, from_pandas=True)
    except _CONVERSION_ERRORS:
        lists = pa.array([_cell_as_text(basket) for basket in baskets])
    return pa.chunked_array([lists])


def _cell_as_text(value: Any) -> Any:
    """For values of mixed types, which Arrow does not take."""
    if is_collection(value):
        return [_cell_as_text(each) for each in value]
    is_missing = value is None or type(value).__name__ in ("NAType", "NaTType") or value != value
    return None if is_missing else str(value)
