"""HTTP requests to a service: streamed, repeated where that is safe, and with our own errors."""

import io
import shutil
import tempfile
import time
import uuid
import weakref
from collections.abc import Iterator
from itertools import count
from typing import IO, Any

import httpx
import orjson

from basketry.errors import BasketryError, InvalidParameterError, NotFoundError, UnavailableError
from basketry.interface.backend import Json
from basketry.interface.progress import ProgressBar

# A sort of millions of rows may wait for its turn, and then take a while to give its first byte.
_TIMEOUT = httpx.Timeout(300, connect=10)
_PASSING_STATUSES = (408, 429, 502, 503, 504)
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5
_PROBLEM_MEMBERS = ("type", "title", "status", "code", "detail", "hint_details")


class Connection:
    def __init__(self, url: str, key: str | None, retry_seconds: float) -> None:
        if not url.lower().startswith(("http://", "https://")):
            raise InvalidParameterError("The service's url must start with http:// or https://.")
        key = (key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise InvalidParameterError("The key has a character that no API key has.")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        try:
            self._http = httpx.Client(base_url=url, headers=headers, timeout=_TIMEOUT)
        except httpx.InvalidURL as error:
            raise InvalidParameterError(f"The service's url is not valid: {error}.") from None
        # Without any password, since errors show it.
        self.url = str(self._http.base_url.copy_with(userinfo=b"")).rstrip("/")
        self._retry_seconds = retry_seconds
        self.close = weakref.finalize(self, self._http.close)

    def json(self, method: str, path: str, **request: Any) -> Json:
        body = io.BytesIO()
        self._repeat(method, path, body, **request)
        try:
            answer: Json = orjson.loads(body.getvalue())
        except orjson.JSONDecodeError:
            raise UnavailableError(f"{self.url} does not answer as Basketry does.") from None
        return answer

    def submit(self, path: str, **body: Any) -> Json:
        """Every attempt has the same idempotency key, so that only one job or data set is made."""
        return self.json("POST", path, headers={"Idempotency-Key": uuid.uuid4().hex}, **body)

    def delete(self, path: str) -> None:
        """What has already gone counts as deleted, since an earlier attempt may have done it."""
        try:
            self._repeat("DELETE", path, io.BytesIO())
        except NotFoundError:
            return

    def download(self, method: str, path: str, file: IO[bytes], **request: Any) -> None:
        """`file` gets only a whole answer, as a pipe could not take back half of one."""
        with tempfile.SpooledTemporaryFile(max_size=2**24) as whole:
            self._repeat(method, path, whole, **request)
            whole.seek(0)
            shutil.copyfileobj(whole, file)

    def _repeat(
        self, method: str, path: str, body: IO[bytes], *, retries: bool = True, **request: Any
    ) -> None:
        """`retry_seconds` counts the pauses, so that a long upload does not use it up."""
        seconds_left = self._retry_seconds if retries else 0
        for attempt in count():
            pause = min(_FIRST_PAUSE_SECONDS * 2**attempt, _LONGEST_PAUSE_SECONDS)
            try:
                refusal = self._attempt(method, path, body, request)
            except httpx.RequestError as failure:
                error: BasketryError = UnavailableError(
                    f"The service at {self.url} does not answer: {failure or 'it timed out'}."
                )
            else:
                if refusal is None:
                    return
                error = self._error_in(refusal)
                if refusal.status_code not in _PASSING_STATUSES:
                    raise error
                asked = refusal.headers.get("Retry-After", "")
                pause = max(pause, int(asked) if asked.isdecimal() else 0)
            if seconds_left <= 0:
                raise error
            time.sleep(min(pause, seconds_left))
            seconds_left -= pause

    def _attempt(
        self, method: str, path: str, body: IO[bytes], arguments: dict[str, Any]
    ) -> httpx.Response | None:
        """Writes the answer to `body`, or else returns the response that refused the request."""
        request = self._http.build_request(method, path, **arguments)
        with ProgressBar() as bar:
            if arguments.get("files"):
                request.stream = _WatchedUpload(request, bar)
            response = self._http.send(request, stream=True)
            try:
                if not response.is_success:
                    response.read()
                    return response
                body.seek(0)
                body.truncate()
                for part in response.iter_bytes():
                    body.write(part)
            finally:
                response.close()
        return None

    def _error_in(self, response: httpx.Response) -> BasketryError:
        if response.headers.get("Content-Type", "").startswith("application/problem+json"):
            return error_from(response.json())
        return UnavailableError(
            f"{self.url} answered {response.status_code} {response.reason_phrase}, which did not "
            "come from Basketry. Check the url."
        )


class _WatchedUpload(httpx.SyncByteStream):
    def __init__(self, request: httpx.Request, bar: ProgressBar) -> None:
        assert isinstance(request.stream, httpx.SyncByteStream)
        self._parts, self._bar = request.stream, bar
        self._size = int(request.headers["Content-Length"])

    def __iter__(self) -> Iterator[bytes]:
        sent = 0
        for part in self._parts:
            yield part
            sent += len(part)
            self._bar.show("upload", sent / self._size)


def error_from(problem: Json) -> BasketryError:
    """The error that a problem document was made from."""
    classes = {each.code: each for each in BasketryError.__subclasses__()}
    error_class = classes.get(problem["code"], BasketryError)
    extra = {name: value for name, value in problem.items() if name not in _PROBLEM_MEMBERS}
    # Some classes' own constructors take the parts of a sentence, where this has the whole.
    error = error_class.__new__(error_class)
    BasketryError.__init__(error, problem["detail"], **extra)
    error.status, error.code, error.title = problem["status"], problem["code"], problem["title"]
    ways_out = problem.get("hint_details")
    return error.with_way_out(ways_out[0]["change"] if ways_out else None)
