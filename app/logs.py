"""Logs as lines of JSON on standard error. They hold ids, and never a key or a user's data."""

import json
import logging
import traceback
from datetime import UTC, datetime

_logger = logging.getLogger("basketry")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat("T", "milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's message may quote the data, so log only its type and traceback.
            entry["exception"] = type(error).__name__
            entry["traceback"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(entry)


def configure(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    _logger.setLevel(level)
    logging.getLogger("rq.worker").setLevel(logging.WARNING)
    # The parser's warnings quote the request's body.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


def info(message: str, **fields: object) -> None:
    _logger.info(message, extra={"fields": fields})


def warning(message: str, **fields: object) -> None:
    _logger.warning(message, extra={"fields": fields})


def unexpected_error(error: BaseException, **fields: object) -> None:
    _logger.error("unexpected error", exc_info=error, extra={"fields": fields})
