"""Warming up before the first task, so that no task waits for the compiler."""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from io import BytesIO
from itertools import combinations
from multiprocessing import get_context
from pathlib import Path

import basketry
from app.launch.children import die_with_parent
from basketry.data.read_options import ReadOptions
from basketry.jobs.in_memory import read_dataset, run_job
from basketry.kernels import cache
from basketry.mining.parameters import MiningParameters
from basketry.reading.context import ReadLimits
from basketry.resources import Run
from workers.runtime.cores import usable_cores

_LIBRARY = Path(basketry.__file__).parent
_SAMPLE_LIMITS = ReadLimits(1 << 20, max_nesting=1, max_line_bytes=1 << 20, threads=1)
_ITEMS = ("tea", "jam", "rye bread", "oats", "milk")
_FILE = "".join(",".join(basket) + "\n" for n in (1, 2, 3) for basket in combinations(_ITEMS, n))


def load_kernels() -> None:
    """Runs every `warm_...` function of every warmup.py. A first start compiles in parallel."""
    steps = []
    for path in sorted(_LIBRARY.rglob("warmup.py")):
        module = import_module(".".join(path.relative_to(_LIBRARY.parent).with_suffix("").parts))
        steps += [step for name, step in vars(module).items() if name.startswith("warm_")]
    marker = cache.all_compiled_marker()
    if not marker.exists():
        # If several workers start together, one compiles and the others wait for the lock.
        with cache.locked(marker.parent):
            if not marker.exists():
                print("Compiling the kernels. This happens once.", file=sys.stderr)
                _run_in_parallel(steps)
                marker.touch()
    for step in steps:
        step()


def _run_in_parallel(steps: list[Callable[[], None]]) -> None:
    processes = min(usable_cores(), len(steps))
    with ProcessPoolExecutor(processes, get_context("fork"), die_with_parent) as pool:
        for future in [pool.submit(step) for step in steps]:
            future.result()


def run_sample_job() -> None:
    """A tiny job, for a new task process to run while it has no task.

    A fork copies each page that it first writes to, if only a reference count. That would take its
    first job three times as long as later ones.
    """
    dataset = read_dataset([("", BytesIO(_FILE.encode()))], ReadOptions(), _SAMPLE_LIMITS)
    parameters = MiningParameters(min_count=1, min_confidence=0)
    run_job("mining", parameters, Run(threads=1, max_itemsets=1000, max_rules=1000), dataset)
