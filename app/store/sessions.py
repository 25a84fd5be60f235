"""Browsers' sessions.

A session's proof is random. Its cookie is its key's digest, a dot, and the proof's digest. Redis
has the cookie's digest. So the store gives no cookie away, and a cookie no proof.
"""

import secrets
import time
from datetime import timedelta
from typing import NamedTuple

from app.settings import digest_of
from app.store import Store, api_keys, keys
from app.store.api_keys import ApiKey

SESSION_SECONDS = int(timedelta(hours=12).total_seconds())
# A further session ends the key's oldest, so that signing in cannot fill the store.
_MAX_SESSIONS_PER_KEY = 1000


class NewSession(NamedTuple):
    cookie: str
    proof: str


def start(store: Store, key: ApiKey) -> NewSession:
    proof = secrets.token_hex(32)
    cookie, sessions = f"{key.digest}.{digest_of(proof)}", keys.sessions(key.digest)
    with store.redis.pipeline() as pipeline:
        pipeline.zadd(sessions, {digest_of(cookie): time.time() + SESSION_SECONDS})
        pipeline.zremrangebyrank(sessions, 0, -_MAX_SESSIONS_PER_KEY - 1)
        pipeline.expire(sessions, SESSION_SECONDS)
        pipeline.execute()
    return NewSession(cookie, proof)


def is_proof_of(cookie: str, proof: str) -> bool:
    return secrets.compare_digest(cookie.partition(".")[2].encode(), digest_of(proof).encode())


def key_of(store: Store, cookie: str) -> ApiKey | None:
    """The key whose session this is, unless either has ended."""
    digest = cookie.partition(".")[0]
    end = store.redis.zscore(keys.sessions(digest), digest_of(cookie))
    return api_keys.find(store, digest) if end and end > time.time() else None


def end(store: Store, cookie: str) -> None:
    store.redis.zrem(keys.sessions(cookie.partition(".")[0]), digest_of(cookie))
