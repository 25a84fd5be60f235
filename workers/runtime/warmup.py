"""Warming up before the first task, so that no task waits for the compiler."""

import os
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path

import basketry
from app.launch.children import die_with_parent
from basketry.errors import LaunchError
from basketry.kernels import cache
from basketry.resources import usable_cores

_LIBRARY = Path(basketry.__file__).parent


def load_kernels() -> None:
    """Runs every `warm_...` function of every warmup.py. A first start compiles in parallel."""
    steps = []
    # In a wheel, this very file is under the library's `_service`.
    for path in sorted(_LIBRARY.glob("[!_]*/**/warmup.py")):
        module = import_module(".".join(path.relative_to(_LIBRARY.parent).with_suffix("").parts))
        steps += [step for name, step in vars(module).items() if name.startswith("warm_")]
    marker = cache.all_compiled_marker()
    if not marker.exists():
        _require_writable_cache()
        # If several workers start together, one compiles and the others wait for the lock.
        with cache.locked(marker.parent):
            if not marker.exists():
                print("Compiling the kernels. This happens once.", file=sys.stderr)
                _run_in_parallel(steps)
                marker.touch()
    for step in steps:
        step()


def _require_writable_cache() -> None:
    with suppress(OSError):
        cache.ROOT.mkdir(parents=True, exist_ok=True)
    if not os.access(cache.ROOT, os.W_OK):
        raise LaunchError(
            f"{cache.ROOT} lacks kernels for this version and processor, and cannot be written "
            "to. Set NUMBA_CACHE_DIR to a writable folder."
        )


def _run_in_parallel(steps: list[Callable[[], None]]) -> None:
    processes = min(usable_cores(), len(steps))
    with ProcessPoolExecutor(processes, get_context("fork"), die_with_parent) as pool:
        for future in [pool.submit(step) for step in steps]:
            future.result()
