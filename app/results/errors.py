"""What can go wrong in reading a result."""

from app.domain.errors import BasketryError


class InvalidCursorError(BasketryError):
    code = "invalid_cursor"
    title = "The cursor is not valid"


class UnfitFormatError(BasketryError):
    code = "unfit_format"
    title = "The format cannot hold this result"
