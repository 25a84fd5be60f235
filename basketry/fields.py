"""The types of field that requests share. Numbers are taken as people write them: 0,02 or 2%."""

import re
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

_MOST_DIGITS = 400
_COULD_BE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def _read(value: object) -> object:
    if not isinstance(value, str | float | Decimal):
        return value
    written = str(value).strip()
    digits = written.removesuffix("%").rstrip()
    if _COULD_BE_THOUSANDS.fullmatch(digits):
        whole, part = digits.split(",")
        raise ValueError(f"{digits} can mean two numbers; write {whole}{part} or {whole}.{part}")
    try:
        number = Decimal(digits.replace(",", "."))
    except InvalidOperation:
        number = Decimal("NaN")
    if not number.is_finite():
        raise ValueError("write a finite number, such as 0.02 or 2%")
    # Exact arithmetic on 1e-999999999 would never end.
    if len(number.as_tuple().digits) + abs(number.adjusted()) > _MOST_DIGITS:
        raise ValueError(f"write the number with at most {_MOST_DIGITS} digits")
    return number if digits == written else Decimal(f"{number:f}e-2")


# Bounds such as `Field(ge=0)` go before this, so that they show in the OpenAPI schema.
AS_WRITTEN = BeforeValidator(_read)
Number = Annotated[float, AS_WRITTEN]

LONGEST_NAME = 1000
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME)
]
Names = Annotated[list[Name], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
Correction = Literal["holm", "bonferroni", "fdr", "none"]
Count = Annotated[int, Field(ge=1, le=2**31 - 1)]
ItemName = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def is_repeatable(annotation: Any) -> bool:
    """Whether a field takes a list, as its only type or as one of several."""
    return any(get_origin(each) is list for each in (annotation, *get_args(annotation)))


class Documented(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)
