"""`python -m workers.main` runs one worker, which takes work only once it is warm."""

import argparse
import fcntl
import gc
import multiprocessing
import sys
import time

from rq.worker import DequeueStrategy

from app import logs
from app.settings import Settings
from app.store import Store, unless_redis_fails
from workers import mining, reading
from workers.jit import cache_folder
from workers.worker import Worker


def warm_up() -> None:
    """Loads every kernel. If they are not cached, one process compiles while the others wait."""
    for package in (reading, mining):
        name = package.__name__.rpartition(".")[2]
        folder = cache_folder(name)
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if (compiled := folder / "compiled").exists():
                fcntl.flock(lock, fcntl.LOCK_UN)
            else:
                print(f"Compiling the {name} kernels. This happens once.", file=sys.stderr)
            package.warm_up()
            compiled.touch()


def _wait_for_redis(store: Store) -> None:
    while True:
        with unless_redis_fails():
            store.redis.ping()
            return
        time.sleep(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm-up-only", action="store_true", help="fill the kernel cache")
    arguments = parser.parse_args()
    settings = Settings()
    logs.configure(settings.log_level)
    warm_up()
    if arguments.warm_up_only:
        return

    # A collection in a horse would touch, and so copy, every page that holds an object.
    gc.freeze()
    store = Store(settings)
    _wait_for_redis(store)
    try:
        worker = Worker(store)
        logs.info("worker ready", worker=worker.name)
        # The queues take turns, so that a flood of quick tasks cannot starve the long ones.
        worker.work(logging_level="WARNING", dequeue_strategy=DequeueStrategy.ROUND_ROBIN)
    finally:
        for horse in multiprocessing.active_children():
            horse.kill()


if __name__ == "__main__":
    main()
