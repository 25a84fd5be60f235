"""How much more Redis may hold, in memory and on disk."""

import math
import shutil
from pathlib import Path
from typing import NamedTuple, cast

from app.settings import MIB, usable_memory
from app.store import Store, keys, server
from basketry.errors import StorageFullError

# Kept free on Redis's disk, so that running jobs and deletions can write. At most an eighth of it.
_SPARE_DISK_BYTES = 128 * MIB
_USABLE_MEMORY_BYTES = usable_memory()


class StorageUsage(NamedTuple):
    used_bytes: int
    budget_bytes: int
    # The free disk space during a rewrite of the append-only file, which copies all the data.
    disk_bytes_during_rewrite: float
    spare_disk_bytes: int

    @property
    def disk_room(self) -> float:
        return self.disk_bytes_during_rewrite - self.spare_disk_bytes


def storage_usage(store: Store, status: server.Info) -> StorageUsage:
    memory = status.get("total_system_memory", 2**63)
    if server.is_on_this_machine(store):
        # Redis reports its host's memory, even inside a container.
        memory = min(memory, _USABLE_MEMORY_BYTES)
    used, budget = status["used_memory"], store.settings.max_storage_bytes or memory // 2
    # At its own limit Redis would refuse even the write that ends a job.
    if maxmemory := status.get("maxmemory"):
        budget = min(budget, maxmemory * 4 // 5)
    if not (folder := server.folder(store)):
        return StorageUsage(used, budget, math.inf, 0)
    disk = shutil.disk_usage(folder)
    copied = _copied_bytes(folder) if status.get("aof_rewrite_in_progress") else 0
    free = disk.free - max(used - copied, 0)
    return StorageUsage(used, budget, free, min(_SPARE_DISK_BYTES, disk.total // 8))


def _copied_bytes(folder: Path) -> int:
    """What a running rewrite has written, and so needs no further room."""
    try:
        return sum(path.stat().st_size for path in folder.glob("temp-rewriteaof-*"))
    except OSError:  # The rewrite has just ended, or the folder is another user's.
        return 0


class Share(NamedTuple):
    """An owner may hold this fraction of the room that the others leave."""

    owner: str
    fraction: float
    # What it has written to a draft, which its stored bytes do not include yet.
    draft_bytes: int = 0


def stored_bytes(store: Store, owner: str) -> int:
    return int(cast(bytes | None, store.redis.hget(keys.USAGE, owner)) or 0)


def require_room(
    store: Store, more_bytes: int, share: Share | None = None, *, is_accepted: bool = False
) -> float:
    """Returns how many bytes would still fit after these.

    Accepted work may use half of the spare disk, so new work is refused before it fails.
    """
    status = server.status(store)
    server.require_durable(store, status)
    usage = storage_usage(store, status)
    in_memory = usage.budget_bytes - usage.used_bytes - more_bytes
    if in_memory < 0:
        raise StorageFullError
    disk_room = usage.disk_room + (usage.spare_disk_bytes / 2 if is_accepted else 0)
    # New data takes room in Redis's file and again in its copy.
    if (on_disk := disk_room / 2 - more_bytes) < 0:
        raise StorageFullError(
            "The disk that Redis writes to is nearly full. Delete jobs or data sets that are no "
            "longer needed, or free some space on that disk."
        )
    room = min(in_memory, on_disk)
    return _room_in_share(store, share, more_bytes, room) if share and share.fraction < 1 else room


def _room_in_share(store: Store, share: Share, more_bytes: int, room: float) -> float:
    own = stored_bytes(store, share.owner) + share.draft_bytes + more_bytes
    if (left := share.fraction * (room + own) - own) < 0:
        error = StorageFullError(
            "You have used your share of the storage, which is BASKETRY_MAX_OWNER_SHARE. Delete "
            "jobs or data sets that are no longer needed, or ask for a smaller result."
        )
        error.extra["limit"] = "BASKETRY_MAX_OWNER_SHARE"
        raise error
    return left
