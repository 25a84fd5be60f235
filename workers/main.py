"""`python -m workers.main` runs one worker, which loads every kernel before it takes work."""

import argparse
import gc
import multiprocessing
import sys

from app import logs
from app.launch.children import reuse_freed_memory
from app.settings import Settings
from app.store import Store
from basketry.errors import BasketryError
from workers.runtime.supervisor import Supervisor
from workers.runtime.warmup import load_kernels


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warm-up-only", action="store_true", help="fill the kernel cache")
    arguments = parser.parse_args()
    settings = Settings()
    logs.configure(settings.log_level)
    try:
        load_kernels()
        if not arguments.warm_up_only:
            _run_worker(settings)
    except BasketryError as error:
        sys.exit(f"basketry: {error.detail}")


def _run_worker(settings: Settings) -> None:
    # A collection in a fork would touch, and so copy, every page that holds an object.
    gc.freeze()
    reuse_freed_memory()
    supervisor = Supervisor(Store(settings))
    logs.info("worker ready", worker=supervisor.name)
    try:
        supervisor.run()
    finally:
        for process in multiprocessing.active_children():
            process.kill()


if __name__ == "__main__":
    main()
