"""Getting ready ahead of the first task, so that none waits for the compiler or for page faults."""

import fcntl
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from importlib import import_module
from io import BytesIO
from itertools import chain, combinations
from multiprocessing import get_context
from pathlib import Path
from typing import BinaryIO

from app.domain.errors import LimitExceededError
from app.domain.reading import ReadOptions
from app.domain.records import Dataset, Job, Task, UploadedFile
from app.kernels.jit import cache_folder
from app.launch.children import die_with_parent
from app.store import Store, records
from app.store.tasks import Claim
from workers import tasks
from workers.kinds.context import TaskContext
from workers.runtime.cores import usable_cores

_ROOT = Path(__file__).parents[2]
_ITEMS = ("tea", "jam", "rye bread", "oats", "milk")
_FILE = "".join(",".join(basket) + "\n" for n in (1, 2, 3) for basket in combinations(_ITEMS, n))


def load_kernels() -> None:
    """Runs every `warm_...` function of every package's warmup.py.

    Where a package's kernels are not cached yet, those functions first run side by side.
    """
    steps: dict[str, list[Callable[[], None]]] = {}
    for path in sorted(chain(*(_ROOT.glob(f"{top}/**/warmup.py") for top in ("workers", "app")))):
        names = path.relative_to(_ROOT).with_suffix("").parts
        for name, step in vars(import_module(".".join(names))).items():
            if name.startswith("warm_"):
                steps.setdefault(".".join(names[:2]), []).append(step)
    with ExitStack() as locks:
        if uncached := [package for package in steps if _lock_if_uncached(package, locks)]:
            print("Compiling the kernels. This happens once.", file=sys.stderr)
            _side_by_side([step for package in uncached for step in steps[package]])
            for package in uncached:
                (cache_folder(package) / "compiled").touch()
    for step in chain(*steps.values()):
        step()


def _lock_if_uncached(package: str, locks: ExitStack) -> bool:
    """Of workers that start together, one compiles and the others wait here."""
    folder = cache_folder(package)
    folder.mkdir(parents=True, exist_ok=True)
    fcntl.flock(locks.enter_context((folder / "lock").open("w")), fcntl.LOCK_EX)
    return not (folder / "compiled").exists()


def _side_by_side(steps: list[Callable[[], None]]) -> None:
    processes = min(usable_cores(), len(steps))
    with ProcessPoolExecutor(processes, get_context("fork"), die_with_parent) as pool:
        for running in [pool.submit(step) for step in steps]:
            running.result()


class _SampleContext(TaskContext):
    def upload(self, file: UploadedFile) -> BinaryIO:
        return BytesIO(_FILE.encode())


def run_sample_job(store: Store) -> None:
    """A tiny job that is never published, for a new task process to run while it has no task.

    A fork copies each page that it first writes to, if only a reference count. That would take its
    first job three times as long as later ones.
    """
    file = UploadedFile(value="file", filename="", size=len(_FILE))
    dataset = Dataset(owner="", files=[file], options=ReadOptions())
    asked = {"min_support": "0.01", "min_confidence": 0}
    job = Job(kind="mining", owner="", dataset_id=dataset.id, parameters=asked)
    task = _SampleContext(store, Claim(Task(record_id=dataset.id), dataset), 1, lambda *_: None)
    # The operator's limits may be lower even than this needs.
    with suppress(LimitExceededError):
        job.profile = tasks.do_step(task).profile
        job.result = tasks.do_step(tasks.handed_on(task, task.claim._replace(record=job))).result
    records.parse(job.model_dump_json().encode())
