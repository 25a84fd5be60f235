from app.domain.errors import BasketryError


class LaunchError(BasketryError):
    code = "cannot_start"
    title = "The service cannot start"
