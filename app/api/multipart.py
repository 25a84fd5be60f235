"""Reading a multipart body. Its file goes to Redis as it arrives, and never to disk."""

import hashlib

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from app.api.problems import repeated_parameter
from app.domain.errors import BasketryError, InvalidParameterError, TooLargeError
from app.domain.records import new_id
from app.store import Store
from app.store.bundles import PIECE_BYTES, Draft

_MOST_FIELDS = 50_000
_LONGEST_FILENAME = 255


class Upload:
    """A request's `file`, on its way into a draft."""

    def __init__(self, store: Store, *, with_digest: bool) -> None:
        self.draft = Draft(store, new_id())
        self.filename: str | None = None
        self.size = 0
        self.digest = hashlib.sha256() if with_digest else None
        self._most_bytes = store.settings.max_upload_bytes
        self._unsent = bytearray()

    @property
    def is_given(self) -> bool:
        # A browser sends a part with no name and no content when no file was chosen.
        return bool(self.filename or self.size)

    @property
    def has_whole_piece(self) -> bool:
        return len(self._unsent) >= PIECE_BYTES

    def check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise TooLargeError(
                f"The file is larger than {self._most_bytes:,} bytes, which is "
                "BASKETRY_MAX_UPLOAD_BYTES. Send it gzipped or as Parquet, or raise the limit.",
                limit="BASKETRY_MAX_UPLOAD_BYTES",
            )

    def take(self, data: memoryview) -> None:
        self.size += len(data)
        self.check_size(self.size)
        self._unsent += data

    def send_whole_pieces(self) -> None:
        while self.has_whole_piece:
            self._send_piece()

    def finish(self) -> None:
        self.send_whole_pieces()
        self._send_piece()
        self.draft.flush()

    def _send_piece(self) -> None:
        piece, self._unsent = memoryview(self._unsent)[:PIECE_BYTES], self._unsent[PIECE_BYTES:]
        if self.digest:
            self.digest.update(piece)
        self.draft.put_piece("file", self.draft.pieces, piece)


class _Parts:
    """Receives the parser's events."""

    def __init__(self, upload: Upload | None) -> None:
        self.fields: list[tuple[bytes, bytearray]] = []
        self.complete = False
        self._upload = upload
        self._header = bytearray()
        self._options: dict[bytes, bytes] = {}
        self._in_file: Upload | None = None

    def on_header(self, data: bytes, start: int, end: int) -> None:
        self._header += data[start:end]

    def on_header_end(self) -> None:
        if self._header.lower().startswith(b"content-disposition"):
            self._options = parse_options_header(bytes(self._header))[1]
        self._header.clear()

    def on_headers_finished(self) -> None:
        name, filename = self._options.get(b"name", b""), self._options.get(b"filename")
        self._options, self._in_file = {}, None
        if self._upload and name == b"file" and filename is not None:
            if self._upload.is_given:
                raise repeated_parameter("file")
            self._upload.filename = filename.decode(errors="replace")[:_LONGEST_FILENAME]
            self._in_file = self._upload
        elif filename:
            raise InvalidParameterError(
                "A file goes in the field named file, as with curl -F file=@baskets.csv."
                if self._upload
                else "This route takes no file. POST /v1/datasets reads one."
            )
        elif len(self.fields) < _MOST_FIELDS:
            self.fields.append((name, bytearray()))
        else:
            raise TooLargeError(f"A form may have {_MOST_FIELDS:,} fields. Send JSON instead.")

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        if self._in_file:
            self._in_file.take(memoryview(data)[start:end])
        else:
            self.fields[-1][1].extend(data[start:end])

    def on_end(self) -> None:
        self.complete = True


async def read_multipart(
    request: Request, boundary: bytes, upload: Upload | None
) -> list[tuple[str, str]]:
    """Returns the text fields, and leaves the file in `upload`."""
    parts = _Parts(upload)
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_header_field": parts.on_header,
                "on_header_value": parts.on_header,
                "on_header_end": parts.on_header_end,
                "on_headers_finished": parts.on_headers_finished,
                "on_part_data": parts.on_part_data,
                "on_end": parts.on_end,
            },
        )
        async for data in request.stream():
            parser.write(data)
            if upload:
                request.state.file_bytes = upload.size
                if upload.has_whole_piece:
                    await run_in_threadpool(upload.send_whole_pieces)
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
