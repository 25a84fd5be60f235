"""Request bodies that may be a form or JSON, and the models that their fields go to.

FastAPI's own parsing takes only one of the two, spools files to disk, and ignores repeated fields.
"""

import json
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request
from pydantic import BaseModel, ValidationError
from python_multipart.multipart import parse_options_header

from app.api import problems
from app.api.middleware import MAX_NON_FILE_BYTES
from app.api.multipart import FILE_FIELDS, Upload, read_multipart
from basketry.errors import InvalidParameterError, UnsupportedBodyError, from_validation_errors
from basketry.fields import is_repeatable

Fields = dict[str, Any]
_Model = TypeVar("_Model", bound=BaseModel)


async def read_fields(
    request: Request, *models: type[BaseModel], upload: Upload | None = None
) -> Fields:
    """The fields that were given a value. Each must belong to one of `models`."""
    media_type, options = parse_options_header(request.headers.get("content-type"))
    pairs: Iterable[tuple[str, Any]]
    match media_type.lower():
        case b"multipart/form-data":
            if upload:
                declared = int(request.headers.get("content-length", 0))
                upload.check_size(declared - MAX_NON_FILE_BYTES)
            pairs = await read_multipart(request, options.get(b"boundary", b""), upload)
        case b"application/x-www-form-urlencoded":
            # `curl -d` sends this content type even for JSON.
            body = await request.body()
            pairs = _json_pairs(body) if body.lstrip().startswith(b"{") else _form_pairs(body)
        case b"application/json":
            pairs = _json_pairs(await request.body())
        case _ if not await anext(request.stream()):
            pairs = []
        case _:
            raise UnsupportedBodyError
    return _collect_fields(pairs, _repeatable(models), takes_file=upload is not None)


def validate(model: type[_Model], fields: Fields) -> _Model:
    """Builds `model` from the fields that it declares, and ignores the others."""
    own = {name: value for name, value in fields.items() if name in model.model_fields}
    try:
        return model.model_validate(own)
    except ValidationError as error:
        raise from_validation_errors(error.errors()) from None


def _form_pairs(body: bytes) -> list[tuple[str, str]]:
    if body and b"=" not in body:
        raise UnsupportedBodyError
    try:
        return parse_qsl(body.decode(), keep_blank_values=True, errors="strict")
    except UnicodeDecodeError:
        raise InvalidParameterError("The form is not UTF-8 text.") from None


def _json_pairs(body: bytes) -> Iterable[tuple[str, Any]]:
    try:
        # Numbers stay as they were typed, as in a form, so that a threshold is exact.
        pairs = json.loads(body or b"{}", parse_float=str, parse_int=str, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        pairs = None
    if not isinstance(pairs, tuple):
        raise InvalidParameterError('The body must be a JSON object, such as {"min_count": 5}.')
    # Pydantic would take true for the number 1.
    return [(name, str(value) if isinstance(value, bool) else value) for name, value in pairs]


@cache
def _repeatable(models: tuple[type[BaseModel], ...]) -> dict[str, bool]:
    """The models' fields, and whether each may be repeated."""
    return {
        name: is_repeatable(field.annotation)
        for model in models
        for name, field in model.model_fields.items()
    }


def _collect_fields(
    pairs: Iterable[tuple[str, Any]], repeatable: dict[str, bool], *, takes_file: bool
) -> Fields:
    fields: Fields = {}
    for name, value in pairs:
        # The docs page sends an empty string for each field left alone.
        is_blank = value in ("", None)
        if name in FILE_FIELDS and takes_file:
            if not is_blank:
                raise problems.text_for_file(name)
        elif name == "wait":
            raise InvalidParameterError("wait goes in the URL, as in /v1/jobs?wait=30.")
        elif name not in repeatable:
            known = [*FILE_FIELDS, *repeatable] if takes_file else repeatable
            raise problems.unknown_parameter(name, known, "field")
        elif is_blank:
            continue
        elif repeatable[name]:
            values = value if isinstance(value, list) else [value]
            fields.setdefault(name, []).extend(each for each in values if each != "")
        elif name in fields:
            raise problems.repeated_parameter(name)
        else:
            fields[name] = value
    return fields
