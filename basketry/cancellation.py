"""Lets long work in the API notice that the client it is for has left."""

from contextvars import ContextVar
from threading import Event

client_left: ContextVar[Event] = ContextVar("client_left")


def stop_if_abandoned() -> None:
    """Call it between the steps of long work. Outside a request's heavy work, it does nothing."""
    left = client_left.get(None)
    if left and left.is_set():
        raise ConnectionAbortedError("The client has left.")
