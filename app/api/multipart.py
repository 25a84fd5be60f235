"""Reading a multipart body. Its files go to Redis as they arrive, and never to disk."""

import hashlib

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.api.problems import repeated_parameter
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

    def begin(self, field: str, filename: str) -> UploadedFile:
        if len(self.files) == _MAX_FILES:
            raise TooLargeError(f"A request may have {_MAX_FILES:,} files. Send a zip of them.")
        earlier = self.lookups if field == "lookup" else self.files
        if field == "lookup" and len(earlier) == _MAX_LOOKUPS:
            raise TooLargeError(f"A request may have {_MAX_LOOKUPS} lookups.")
        value = field if field == "catalog" else f"{field}-{len(earlier)}"
        if self.digest and (self.size or field != "file"):
            self.digest.update(value.encode())
        return UploadedFile(value=value, filename=filename[:_MAX_FILENAME_LENGTH], size=0)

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


class _ParserCallbacks:
    """Collects the text fields, and passes the files on to the upload."""

    def __init__(self, upload: Upload | None) -> None:
        self.fields: list[tuple[bytes, bytearray]] = []
        self.complete = False
        self._upload = upload
        self._header = bytearray()
        self._options: dict[bytes, bytes] = {}
        self._file: UploadedFile | None = None

    def on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            self._options = parse_options_header(bytes(self._header))[1]
        self._header.clear()

    def on_headers_finished(self) -> None:
        name, filename = self._options.get(b"name", b""), self._options.get(b"filename")
        field = name.decode(errors="replace")
        self._options, self._file = {}, None
        if self._upload and field in FILE_FIELDS and filename is not None:
            self._file = self._upload.begin(field, filename.decode(errors="replace"))
        elif filename:
            raise InvalidParameterError(
                "A file goes in the field named file, as with curl -F file=@baskets.csv, or in "
                "catalog or lookup."
                if self._upload
                else "This route takes no file. POST /v1/datasets reads one."
            )
        elif len(self.fields) < _MAX_FIELDS:
            self.fields.append((name, bytearray()))
        else:
            raise TooLargeError(f"A form may have {_MAX_FIELDS:,} fields. Send JSON instead.")

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._upload and self._file:
            self._upload.write(self._file, memoryview(data)[start:end])
        else:
            self.fields[-1][1].extend(data[start:end])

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
    try:
        return [(name.decode(), value.decode()) for name, value in parts.fields]
    except UnicodeDecodeError:
        raise InvalidParameterError("A form field is not UTF-8 text.") from None
