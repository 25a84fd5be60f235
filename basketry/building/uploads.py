"""Reads the uploaded files. The base, or else the first file, sets how the rest are read."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from pydantic import ValidationError

from basketry.building.basket_files import read_like_earlier_baskets, without_title_or_footer
from basketry.building.labels_and_money import LABEL_AND_MONEY_OPTIONS
from basketry.data.column_names import columns_named
from basketry.data.conditions import Condition
from basketry.data.profile import Profile
from basketry.data.read_options import ReadOptions, as_list
from basketry.errors import (
    AmbiguousFileError,
    BasketryError,
    HeaderOnlyError,
    InvalidParameterError,
    MismatchedFilesError,
)
from basketry.reading import ReadLimits, members, read_lines
from basketry.reading.files import Source
from basketry.suggestions import quote_names


def read_files(
    files: Sequence[tuple[str, IO[bytes]]],
    sent: ReadOptions,
    limits: ReadLimits,
    catalog_columns: Sequence[str],
    base: Source | None,
) -> Iterator[Source]:
    """A source for each file, each member of a zip, and each sheet that was asked for."""
    first = base
    sheets: Sequence[str | None] = as_list(sent.sheet) or [None]
    for name, content, is_one_of_several in _each_file(files, limits, has_base=bool(base)):
        for sheet in sheets:
            read = partial(
                _read_sheet,
                content,
                sheet,
                limits=limits,
                catalog_columns=catalog_columns,
                is_one_of_several=is_one_of_several or len(sheets) > 1,
            )
            part = f"the sheet {sheet!r} of {name}" if len(sheets) > 1 else name
            try:
                with name_in_errors(part if is_one_of_several or len(sheets) > 1 else ""):
                    source = _read_like(first, read, sent) if first else read(sent)
            except HeaderOnlyError as header_only:
                if not first:
                    raise
                _require_same_header(header_only, part, first.profile)
                continue
            first = first or source
            if source.profile.format != "excel":
                yield source._replace(name=name)
                break
            yield source._replace(name=part)


def _each_file(
    files: Sequence[tuple[str, IO[bytes]]], limits: ReadLimits, *, has_base: bool
) -> Iterator[tuple[str, IO[bytes], bool]]:
    """What messages call it, its content, and whether it is one of several."""
    for number, (filename, file) in enumerate(files, 1):
        for member, content in members(file, limits):
            name = repr(member or filename) if member or filename else f"file {number}"
            yield name, content, bool(has_base or member or len(files) > 1)


def _read_sheet(
    content: IO[bytes], sheet: str | None, options: ReadOptions, **settings: Any
) -> Source:
    """The reader takes one sheet and one label. Its answer, or its question, has them all again."""
    repeated = {
        option: names
        for option in ("sheet", "label_column")
        if isinstance(names := getattr(options, option), list)
    }
    single = {option: names[0] for option, names in repeated.items()} | {"sheet": sheet}
    try:
        source = read_lines(content, options.model_copy(update=single), **settings)
    except AmbiguousFileError as question:
        for choice in question.extra.get("choices", ()):
            choice |= repeated
        raise
    source.profile.read_as = source.profile.read_as.model_copy(update=repeated)
    return source


@contextmanager
def name_in_errors(name: str) -> Iterator[None]:
    try:
        yield
    except BasketryError as error:
        if name:
            error.detail = f"In {name}: {error.detail}"
        raise


def _read_like(first: Source, read: Callable[[ReadOptions], Source], sent: ReadOptions) -> Source:
    usual = first.profile.read_as
    options = _inherit_options(usual, sent)
    if usual.layout != "baskets" or usual.items_column:
        return read(options)
    if sent.delimiter or sent.list_separator:
        source = read(options)
    else:
        source = read_like_earlier_baskets(read, options, first.lines, usual.delimiter or ",")
    if usual.header is False and sent.header is None and sent.layout == "auto":
        return without_title_or_footer(source, read, options, first.lines)
    return source


def _inherit_options(earlier: ReadOptions, sent: ReadOptions) -> ReadOptions:
    """A filter that is sent replaces only the earlier filters on the same column."""
    columns = [Condition.parse(text).column for text in sent.where]
    kept_filters = [
        text for text in earlier.where if not columns_named(columns, Condition.parse(text).column)
    ]
    inherited = earlier.model_dump(include={*LABEL_AND_MONEY_OPTIONS, "discard_columns"})
    inherited["where"] = kept_filters + sent.where
    try:
        return earlier.for_another_file(sent.model_copy(update=inherited))
    except ValidationError:
        raise InvalidParameterError(
            f"The options do not go with layout={earlier.layout}, in which the earlier lines were "
            "read. Leave them out, or make a data set of its own."
        ) from None


def _require_same_header(header_only: HeaderOnlyError, name: str, earlier: Profile) -> None:
    """A file of one line is a day without sales only if that line is the usual header."""
    found, usual = header_only.header[: Profile.MOST_COLUMN_NAMES], earlier.column_names
    discarded = earlier.read_as.discard_columns
    for some, others in (found, usual), (usual, found):
        if not all(columns_named([*others, *discarded], column) for column in some):
            raise MismatchedFilesError(
                f"{name} has a single line, {quote_names(found)}, which is not the header of the "
                f"earlier lines: {quote_names(usual)}. Check that its export succeeded."
            )
