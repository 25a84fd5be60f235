"""Keyword arguments to a request's fields, checked by the API's own models."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, ValidationError

from basketry.errors import InvalidParameterError, from_validation_errors
from basketry.fields import is_repeatable
from basketry.interface.backend import Fields, Json
from basketry.suggestions import did_you_mean, nearest

_Model = TypeVar("_Model", bound=BaseModel)


def to_fields(
    model: type[BaseModel], arguments: Mapping[str, Any], also_known: Iterable[str] = ()
) -> Fields:
    """Values become text, as in a form, so that both back ends see the same. None is left out."""
    fields: Fields = {}
    for name, value in arguments.items():
        if name not in model.model_fields:
            raise _unknown_argument(name, [*model.model_fields, *also_known])
        values = value if is_collection(value) else [value]
        texts = [text for each in values if each is not None and (text := _as_text(each))]
        if not texts:
            continue
        if is_repeatable(model.model_fields[name].annotation):
            fields[name] = texts
        elif len(texts) == 1:
            fields[name] = texts[0]
        else:
            raise InvalidParameterError(f"{name} takes one value, and was given {len(texts)}.")
    validate(model, fields)
    return fields


def to_json_body(model: type[BaseModel], arguments: Mapping[str, Any]) -> Json:
    """For a request that is never a form: numbers stay numbers, and an empty list is kept."""
    body: Json = {}
    for name, value in arguments.items():
        if name not in model.model_fields:
            raise _unknown_argument(name, list(model.model_fields))
        if is_collection(value):
            body[name] = list(map(str, value))
        elif value is not None:
            # A NumPy number, as a data frame gives, has no JSON form.
            plain = value.item() if isinstance(value, np.generic) else value
            body[name] = (
                [str(plain)] if is_repeatable(model.model_fields[name].annotation) else plain
            )
    return body


def validate(model: type[_Model], fields: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise from_validation_errors(error.errors()) from None


def is_collection(value: object) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes)


def _as_text(value: Any) -> str:
    """A collection among a parameter's values is a rule, as in `only=[(["jam"], ["tea"])]`."""
    return json.dumps(_nested_texts(value)) if is_collection(value) else str(value)


def _nested_texts(value: Any) -> Any:
    return [_nested_texts(each) for each in value] if is_collection(value) else str(value)


def _unknown_argument(name: str, known: list[str]) -> InvalidParameterError:
    # max_x looks like min_x, but means the opposite.
    opposite = {"min": "max", "max": "min"}.get(name[:3])
    guess = did_you_mean(nearest(name, [each for each in known if each[:3] != opposite]))
    advice = guess or f" It takes {', '.join(dict.fromkeys(known))}."
    return InvalidParameterError(f"{name!r} is not an argument of this call.{advice}")


def describe(*models: type[BaseModel]) -> str:
    """The models' fields and their descriptions, for a docstring."""
    fields = {name: field for model in models for name, field in model.model_fields.items()}
    return "\n".join(
        f"{name}\n    {' '.join((field.description or '').split())}"
        for name, field in fields.items()
    )
