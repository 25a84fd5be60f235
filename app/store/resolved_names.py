"""The names that one request has looked up, so that it can tell whether any has moved since."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from app.store import Store, keys

# The id that each owner and name stood for.
ResolvedNames = dict[tuple[str, str], str]

_current: ContextVar[ResolvedNames] = ContextVar("resolved_names")


@contextmanager
def tracked() -> Iterator[ResolvedNames]:
    """Gathers the names that are looked up within the block, on any thread with its context."""
    resolved: ResolvedNames = {}
    token = _current.set(resolved)
    try:
        yield resolved
    finally:
        _current.reset(token)


def note(owner: str, reference: str, record_id: str) -> None:
    """`reference` is a name of the record, or else its id, which cannot move."""
    if reference != record_id:
        _current.get({}).setdefault((owner, reference), record_id)


def forget() -> None:
    _current.get({}).clear()


def any_moved(store: Store, resolved: ResolvedNames) -> bool:
    return any(
        store.redis.hget(keys.names(owner), name) != record_id.encode()
        for (owner, name), record_id in resolved.items()
    )
