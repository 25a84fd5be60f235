"""Every error that a user can be shown. Each becomes an RFC 9457 problem document."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

from basketry.suggestions import nearest

_MAX_ERRORS_SHOWN = 5
_MAX_NAME_LENGTH = 100


class BasketryError(Exception):
    """A failure to tell the user of. `detail` names the cause and the way out.

    `extra` holds JSON values that become further members of the problem document.
    """

    status = 422
    code = "invalid_request"
    title = "The request is not valid"

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.detail = detail
        self.extra = extra
        # The options or parameters that would get past it, as in a hint.
        self.change: dict[str, Any] | None = None

    def __str__(self) -> str:
        return "\n".join([self.detail, *map(_choice_as_arguments, self.choices)])

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickling would call the constructor, whose arguments differ from class to class.
        return Exception.__new__, (type(self), self.detail), vars(self)

    @property
    def choices(self) -> list[dict[str, Any]]:
        """For a doubtful file, the ways to read it. Each is a set of options to send."""
        return list(self.extra.get("choices", ()))

    def with_way_out(self, change: dict[str, Any] | None) -> Self:
        self.change = change
        return self


def _choice_as_arguments(choice: dict[str, Any]) -> str:
    return "  " + ", ".join(f"{name}={value!r}" for name, value in choice.items())


class InvalidParameterError(BasketryError):
    code = "invalid_parameter"
    title = "A parameter is not valid"


def from_validation_errors(errors: Sequence[Mapping[str, Any]]) -> InvalidParameterError:
    """Pydantic's errors in a sentence each. The input is left out: it may be large, or private."""
    sentences = []
    for error in errors[:_MAX_ERRORS_SHOWN]:
        location = [
            part for part in error["loc"] if part not in ("body", "query", "path", "header")
        ]
        name = ".".join(map(str, location))[:_MAX_NAME_LENGTH]
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "json_invalid":
            name, message = "", "The body is not valid JSON"
        elif error["type"] == "missing" and not name:
            message = "The body is empty; send a JSON object"
        sentences.append(message if message.startswith(name) else f"{name}: {message}")
    return InvalidParameterError(". ".join(sentences) + ".")


class UnknownItemError(BasketryError):
    code = "unknown_item"
    title = "An item is not in the data"

    def __init__(
        self, parameter: str, name: str, known: Sequence[str], labels: Sequence[str] = ()
    ) -> None:
        """`labels` has one for each known name, or is empty. People often type a label."""
        candidates = [*known, *labels]
        matches = nearest(name, candidates, most=3)
        items = list(dict.fromkeys(candidates.index(match) % len(known) for match in matches))
        shown = (f"{known[at]!r} ({labels[at]})" if labels else repr(known[at]) for at in items)
        advice = (
            f"The nearest names are {', '.join(shown)}."
            if items
            else "No name is close to it; the data set's /items lists them."
        )
        super().__init__(
            f"{parameter} names {name!r}, which is not an item of the data set. {advice}",
            nearest=[known[at] for at in items],
        )


class UnreadableFileError(BasketryError):
    code = "unreadable_file"
    title = "The file cannot be read"


class HeaderOnlyError(UnreadableFileError):
    """Ignored for one of several files, such as the export of a day when the shop was closed."""

    def __init__(self, header: Sequence[str]) -> None:
        super().__init__(
            "The file has a header and no rows below it. If that row is data, send header=false."
        )
        self.header = header


class AmbiguousFileError(BasketryError):
    code = "ambiguous_file"
    title = "The file can be read in more than one way"


class MismatchedFilesError(BasketryError):
    code = "mismatched_files"
    title = "The files do not make one table"


class OverlappingKeysError(BasketryError):
    code = "overlapping_keys"
    title = "A transaction is in two files"


class LimitExceededError(BasketryError):
    """`limit` is the setting that was exceeded, such as BASKETRY_MAX_ITEMSETS."""

    code = "limit_exceeded"
    title = "A limit was exceeded"

    def __init__(self, detail: str, *, limit: str, **extra: Any) -> None:
        super().__init__(detail, limit=limit, **extra)


class InvalidCursorError(BasketryError):
    code = "invalid_cursor"
    title = "The cursor is not valid"


class UnfitFormatError(BasketryError):
    code = "unfit_format"
    title = "The format cannot hold this result"


class IdempotencyKeyReusedError(BasketryError):
    code = "idempotency_key_reused"
    title = "The Idempotency-Key belongs to another request"


class UnauthorizedError(BasketryError):
    status = 401
    code = "unauthorized"
    title = "An API key is needed"


class ForeignRequestError(BasketryError):
    status = 403
    code = "foreign_request"
    title = "Only this machine may call"


class ForbiddenError(BasketryError):
    status = 403
    code = "forbidden"
    title = "The key does not allow this"


class NotFoundError(BasketryError):
    status = 404
    code = "not_found"
    title = "It does not exist"


class ResultNotAvailableError(BasketryError):
    status = 409
    code = "result_not_available"
    title = "The job has no such result"


class InUseError(BasketryError):
    status = 409
    code = "in_use"
    title = "An unfinished job needs it"


class AlreadyEndedError(BasketryError):
    status = 409
    code = "already_ended"
    title = "The job has already ended"


class DatasetFailedError(BasketryError):
    status = 409
    code = "dataset_failed"
    title = "The data set could not be read"


class TooLargeError(BasketryError):
    status = 413
    code = "too_large"
    title = "The request is too large"


class StalledError(BasketryError):
    status = 408
    code = "request_stalled"
    title = "The request's body stopped arriving"


class UnsupportedBodyError(BasketryError):
    status = 415
    code = "unsupported_media_type"
    title = "The body is not a form or JSON"

    def __init__(self) -> None:
        super().__init__(
            "Send a form or JSON. A file goes in a multipart form, as with "
            "curl -F file=@baskets.csv."
        )


class QueueFullError(BasketryError):
    status = 429
    code = "queue_full"
    title = "The queue is full"


class WorkerDiedError(BasketryError):
    status = 500
    code = "worker_died"
    title = "The work kept ending its worker"


class InternalError(BasketryError):
    status = 500
    code = "internal_error"
    title = "Basketry has a fault"


class UnavailableError(BasketryError):
    status = 503
    code = "unavailable"
    title = "The service is not ready"


class StorageFullError(BasketryError):
    status = 507
    code = "storage_full"
    title = "Storage is full"

    def __init__(self, detail: str | None = None) -> None:
        """Without `detail`, the cause is the limit on what Redis holds."""
        limit = "BASKETRY_MAX_STORAGE_BYTES"
        super().__init__(
            detail
            or f"Redis has no room left within {limit}. Delete jobs or data sets that are no "
            "longer needed, ask for a smaller result, or raise the limit.",
            **({} if detail else {"limit": limit}),
        )


class LaunchError(BasketryError):
    code = "cannot_start"
    title = "The service cannot start"


class SupersededError(Exception):
    """The task was cancelled or handed to another worker, so its work is not wanted."""
