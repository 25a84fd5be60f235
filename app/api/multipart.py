"""Reading a multipart body. Its files go to Redis as they arrive, and never to disk."""

import codecs
import hashlib
import re
from contextlib import suppress
from typing import NamedTuple

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.api.problems import repeated_parameter, text_for_file
from app.records import UploadedFile
from app.store import Store
from app.store.bundles import PIECE_BYTES, Draft
from basketry.errors import BasketryError, InvalidParameterError, TooLargeError
from basketry.jobs.description import new_id

_MAX_FIELDS = 50_000
_MAX_FILES = 5000
_MAX_LOOKUPS = 20
_MAX_FILENAME_LENGTH = 255
FILE_FIELDS = ("file", "catalog", "lookup")
# What `curl -F file=baskets.csv` sends, for lack of an @.
_PATH_OF_A_FILE = re.compile(rb"[^\r\n]{1,1000}\.[A-Za-z]\w{1,6}")
# Clients label a file with these whatever it holds, so its own bytes are better evidence.
_DEFAULT_CHARSETS = ("ascii", "iso8859-1", "utf-8")


class Upload:
    """Writes a request's files, catalogue and lookups to one draft, as they arrive."""

    def __init__(self, store: Store, *, with_digest: bool) -> None:
        self.draft = Draft(store, new_id(), is_upload=True)
        self.files: list[UploadedFile] = []
        self.catalog: UploadedFile | None = None
        self.lookups: list[UploadedFile] = []
        self.size = 0
        self.digest = hashlib.sha256() if with_digest else None
        self._max_bytes = store.settings.max_upload_bytes
        self._piece = bytearray()

    def check_size(self, size: int) -> None:
        if size > self._max_bytes:
            raise TooLargeError(
                f"The upload is larger than {self._max_bytes:,} bytes, which is "
                "BASKETRY_MAX_UPLOAD_BYTES. Send it gzipped or as Parquet, or raise the limit.",
                limit="BASKETRY_MAX_UPLOAD_BYTES",
            )

    def begin(self, field: str, filename: str, charset: str | None) -> UploadedFile:
        if len(self.files) == _MAX_FILES:
            raise TooLargeError(f"A request may have {_MAX_FILES:,} files. Send a zip of them.")
        earlier = self.lookups if field == "lookup" else self.files
        if field == "lookup" and len(earlier) == _MAX_LOOKUPS:
            raise TooLargeError(f"A request may have {_MAX_LOOKUPS} lookups.")
        value = field if field == "catalog" else f"{field}-{len(earlier)}"
        if self.digest and (self.size or field != "file"):
            self.digest.update(value.encode())
        return UploadedFile(
            value=value,
            filename=filename[:_MAX_FILENAME_LENGTH],
            size=0,
            encoding=None if charset in _DEFAULT_CHARSETS else charset,
        )

    def write(self, file: UploadedFile, data: memoryview) -> None:
        self.size += len(data)
        self.check_size(self.size)
        if self.digest:
            self.digest.update(data)
        while data:
            room = PIECE_BYTES - len(self._piece)
            self._piece += data[:room]
            if len(self._piece) == PIECE_BYTES:
                self._flush_piece(file)
            file.size += len(data[:room])
            data = data[room:]

    def end(self, file: UploadedFile) -> None:
        # A browser sends a part with no name and no content when no file was chosen.
        if not (file.filename or file.size):
            return
        if not file.filename and file.size == len(self._piece):
            _refuse_path(file, self._piece)
        self._flush_piece(file)
        if file.value.startswith("lookup"):
            self.lookups.append(file)
        elif file.value != "catalog":
            self.files.append(file)
        elif self.catalog:
            raise repeated_parameter("catalog")
        else:
            self.catalog = file

    def _flush_piece(self, file: UploadedFile) -> None:
        self.draft.put_file_piece(file.value, file.size // PIECE_BYTES, memoryview(self._piece))
        self._piece = bytearray()


def _refuse_path(file: UploadedFile, content: bytearray) -> None:
    if _PATH_OF_A_FILE.fullmatch(content):
        raise text_for_file(file.value.partition("-")[0])


def _known_charset(label: bytes | None) -> str | None:
    """Python's name for it. `file --mime`, for one, gives labels that are no charset."""
    with suppress(LookupError, ValueError):
        name = codecs.lookup((label or b"").decode()).name
        # Python also has codecs that are not for text.
        "a".encode(name)
        return name
    return None


class _TextField(NamedTuple):
    name: str
    value: bytearray
    charset: str | None


class _ParserCallbacks:
    """Collects the text fields, and passes the files on to the upload."""

    def __init__(self, upload: Upload | None) -> None:
        self.fields: list[_TextField] = []
        self.complete = False
        self._upload = upload
        self._header = bytearray()
        self._options: dict[bytes, bytes] = {}
        self._file: UploadedFile | None = None

    def on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower().startswith((b"content-disposition", b"content-type")):
            self._options |= parse_options_header(bytes(self._header))[1]
        self._header.clear()

    def on_headers_finished(self) -> None:
        field = self._options.get(b"name", b"").decode(errors="replace")
        filename = self._options.get(b"filename", b"").decode(errors="replace")
        charset = _known_charset(self._options.get(b"charset"))
        self._options, self._file = {}, None
        if self._upload and field in FILE_FIELDS:
            self._file = self._upload.begin(field, filename, charset)
        elif filename:
            raise InvalidParameterError(
                "A file goes in the field named file, as with curl -F file=@baskets.csv, or in "
                "catalog or lookup."
                if self._upload
                else "This route takes no file. POST /v1/datasets reads one."
            )
        elif len(self.fields) < _MAX_FIELDS:
            self.fields.append(_TextField(field, bytearray(), charset))
        else:
            raise TooLargeError(f"A form may have {_MAX_FIELDS:,} fields. Send JSON instead.")

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._upload and self._file:
            self._upload.write(self._file, memoryview(data)[start:end])
        else:
            self.fields[-1].value.extend(data[start:end])

    def on_part_end(self) -> None:
        if self._upload and self._file:
            self._upload.end(self._file)

    def on_end(self) -> None:
        self.complete = True


async def read_multipart(
    request: Request, boundary: bytes, upload: Upload | None
) -> list[tuple[str, str]]:
    """Returns the text fields, and leaves the files in `upload`."""
    parts = _ParserCallbacks(upload)
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": parts.on_header,
                "on_header_value": parts.on_header,
                "on_header_end": parts.on_header_end,
                "on_headers_finished": parts.on_headers_finished,
                "on_part_data": parts.on_part_data,
                "on_part_end": parts.on_part_end,
                "on_end": parts.on_end,
            },
        )
        async for data in request.stream():
            parser.write(data)
            if upload:
                request.state.file_bytes = upload.size
                if upload.draft.is_behind:
                    await run_in_threadpool(upload.draft.wait)
    except FormParserError:
        parts.complete = False
    if not parts.complete:
        raise BasketryError(
            "The multipart body is malformed or cut short. Let the client write it and its "
            "Content-Type, as curl -F file=@baskets.csv does."
        )
    return _decode_fields(parts.fields)


def _decode_fields(fields: list[_TextField]) -> list[tuple[str, str]]:
    """By RFC 7578, the field `_charset_` gives the charset of those that name none."""
    label = next((bytes(field.value) for field in fields if field.name == "_charset_"), None)
    default = _known_charset(label) or "utf-8"
    return [
        (field.name, _decode(field.value, field.charset or default))
        for field in fields
        if field.name != "_charset_"
    ]


def _decode(value: bytearray, charset: str) -> str:
    try:
        return value.decode(charset)
    except UnicodeError:
        raise InvalidParameterError(f"A form field is not {charset.upper()} text.") from None
