"""Settings, read from BASKETRY_* environment variables. docs/settings.md explains each."""

import hashlib
import re
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import psutil
from pydantic import DirectoryPath, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from redis import ConnectionPool

from basketry.resources import DEFAULT_LIMITS

MIB = 2**20
GIB = 2**30
_DAY = 24 * 3600
KEYLESS_OWNER = "local"
_DIGEST = "[0-9a-f]{64}"
_KEY_AND_OWNER = re.compile(f"(.+)@({_DIGEST}|{KEYLESS_OWNER})")


def digest_of(secret: str) -> str:
    """Only digests are stored or compared, so neither Redis nor timing gives a secret away."""
    return hashlib.sha256(secret.encode()).hexdigest()


class ConfiguredKey(SecretStr):
    """`KEY`, whose owner is its own digest, or `KEY@OWNER` for one that takes over from another."""

    def __init__(self, entry: str) -> None:
        match = _KEY_AND_OWNER.fullmatch(entry)
        secret, self.owner = match.groups() if match else (entry, digest_of(entry))
        super().__init__(secret)


def usable_memory(root: Path = Path("/")) -> int:
    """The host's memory, or the least limit on a cgroup (v2 or v1) around this process."""
    limits, groups = [psutil.virtual_memory().total], {Path()}
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controllers in ("", "memory"):
                path = Path(group.lstrip("/"))
                groups |= {path, *path.parents}
    for path in groups:
        for name in (path / "memory.max", "memory" / path / "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                limits.append(int((root / "sys/fs/cgroup" / name).read_text()))
    return min(limits)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BASKETRY_", env_ignore_empty=True, hide_input_in_errors=True
    )

    redis_url: str = Field(default="redis://127.0.0.1:6379", repr=False)
    redis_folder: DirectoryPath | None = None
    allow_data_loss: bool = False
    allow_deleted_data_on_disk: bool = False
    api_keys: Annotated[list[ConfiguredKey], NoDecode] = []
    keep_keys_made_by: Annotated[list[Annotated[str, Field(pattern=f"^{_DIGEST}$")]], NoDecode] = []
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
    retention_seconds: Annotated[float, Field(gt=0, le=36_500 * _DAY)] = 7 * _DAY
    erase_seconds: PositiveFloat = 1200
    stall_seconds: PositiveFloat = 20

    threads: PositiveInt | None = None
    quick_seconds: PositiveFloat = 1
    passing_seconds: PositiveFloat = 4
    lease_seconds: Annotated[int, Field(ge=2)] = 8
    max_attempts: PositiveInt = 5

    max_upload_bytes: PositiveInt = GIB
    max_unpacked_bytes: PositiveInt = DEFAULT_LIMITS["max_unpacked_bytes"]
    max_nesting: PositiveInt = DEFAULT_LIMITS["max_nesting"]
    max_line_bytes: PositiveInt = DEFAULT_LIMITS["max_line_bytes"]
    max_itemsets: PositiveInt = DEFAULT_LIMITS["max_itemsets"]
    max_rules: PositiveInt = DEFAULT_LIMITS["max_rules"]
    max_job_seconds: PositiveFloat = 3600
    max_job_memory_bytes: PositiveInt = Field(default_factory=lambda: usable_memory() // 2)
    max_queue_length: PositiveInt = 1000
    max_storage_bytes: PositiveInt | None = None
    max_owner_share: Annotated[float, Field(gt=0, le=1)] = 0.75
    max_index_bytes: PositiveInt = GIB

    @field_validator("redis_url")
    @classmethod
    def _check_redis_url(cls, url: str) -> str:
        """No message quotes the URL, as it holds a password."""
        if "sentinel" in url.partition(":")[0]:
            raise ValueError("Sentinel is not supported. Give an address that leads to the primary")
        with suppress(ValueError):
            ConnectionPool.from_url(url)
            # An unescaped / ? or # in a password ends the host part before the @.
            if url.startswith("unix:") or "@" not in url or "@" in urlsplit(url).netloc:
                return url
        raise ValueError(
            "it must be redis://USER:PASSWORD@HOST:PORT, the same with rediss://, or unix://PATH. "
            "In a password, write / as %2F, ? as %3F, # as %23 and % as %25"
        )

    @property
    def owner_share(self) -> float:
        """A lone owner has nobody to leave room for."""
        return self.max_owner_share if len({key.owner for key in self.api_keys}) > 1 else 1

    @field_validator("api_keys", "keep_keys_made_by", mode="before")
    @classmethod
    def _split_at_commas(cls, keys: object) -> object:
        return keys.replace(",", " ").split() if isinstance(keys, str) else keys

    @field_validator("api_keys")
    @classmethod
    def _check_owners(cls, keys: list[ConfiguredKey]) -> list[ConfiguredKey]:
        secrets = {key.get_secret_value() for key in keys}
        if len({(key.get_secret_value(), key.owner) for key in keys}) > len(secrets):
            raise ValueError("one key is listed with two owners")
        if any(re.search("@[0-9a-fA-F]{56,}-?$", secret) for secret in secrets):
            raise ValueError("in KEY@OWNER, the owner is 64 of the characters 0-9 and a-f")
        return keys


@lru_cache
def is_loopback(host: str) -> bool:
    """Whether only this machine can reach the name or address."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
