"""The peers' own scripts from a FIMI file to a CSV, each timed in a process of its own.

Peers get every advantage: imports and a first call are done beforehand, the garbage collector is
off, rows are left unsorted and have fewer columns than ours, and the best set-up is the one shown.
"""

import gc
import multiprocessing
import resource
import signal
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import NamedTuple

import fim
import mlxtend.frequent_patterns
import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import rusket
import scipy.sparse

from benchmarks.repeats import repeated

_MOST_DENSE_CELLS = 2**29
_MOST_BYTES = 8 * 2**30
# Floats lose the sets and rules that are exactly on a threshold.
_SLACK = 1e-9
_FAR = 1.5


@dataclass(frozen=True)
class Task:
    path: Path
    min_count: int
    target: str = "frequent"
    min_confidence: float | None = None


class Trial(NamedTuple):
    mine: float
    rules: float
    total: float
    peak_bytes: float
    """Above the idle process, up to the end of mining."""
    answer: tuple[int, int]
    """The number of rows, and the sum of their counts."""


@dataclass(frozen=True)
class Pyfim:
    """Its rules have one consequent, and come from the mining call."""

    method: str
    algo: str = "a"
    form: str = "str"

    def read(self, path):
        with path.open() as lines:
            if self.form == "str":
                baskets = [line.split() for line in lines]
            else:
                baskets = [list(map(int, line.split())) for line in lines]
        # Without an empty basket, pyfim omits an item that is in all of them.
        return [*baskets, []]

    def mine(self, baskets, task):
        options = {"target": "sets" if task.target == "frequent" else task.target}
        if task.min_confidence:
            confidence = 100 * (task.min_confidence - _SLACK)
            options = {"target": "r", "conf": confidence, "zmin": 2, "mode": "o", "report": "acl"}
        return getattr(fim, self.method)(baskets, supp=-task.min_count, algo=self.algo, **options)

    def make_rules(self, found, _):
        return found

    def write(self, found, task, path):
        join = " ".join if self.form == "str" else lambda items: " ".join(map(str, items))
        with path.open("w") as file:
            if task.min_confidence:
                file.writelines(f"{join(a)},{b},{n},{c},{lift}\n" for b, a, n, c, lift in found)
            else:
                file.writelines(f"{join(items)},{count}\n" for items, count in found)

    def counts(self, found, task, _):
        return [row[2 if task.min_confidence else 1] for row in found]


@dataclass(frozen=True)
class Rusket:
    method: str
    form: str = "csr"

    def read(self, path):
        options = pyarrow.csv.ReadOptions(column_names=["line"])
        lines = pyarrow.csv.read_csv(path, options)["line"].combine_chunks()
        baskets = pc.ascii_split_whitespace(pc.ascii_trim_whitespace(lines))
        items = baskets.values.cast(pa.int32()).to_numpy().copy()
        ones = np.ones(len(items), np.uint8)
        matrix = scipy.sparse.csr_matrix((ones, items, baskets.offsets.to_numpy().copy()))
        if self.form == "csr":
            return matrix
        if np.prod(matrix.shape, dtype=np.int64) > _MOST_DENSE_CELLS:
            raise MemoryError
        return matrix.toarray()

    def mine(self, matrix, task):
        support = (task.min_count - 0.5) / matrix.shape[0]
        return rusket.mine(matrix, support, use_colnames=False, method=self.method)

    def make_rules(self, found, task):
        return rusket.association_rules(
            found,
            min_threshold=task.min_confidence - _SLACK,
            return_metrics=["support", "confidence", "lift"],
        )

    def write(self, found, _, path):
        def cells(column):
            values = pa.array(column)
            if not pa.types.is_list(values.type):
                return values
            return pc.binary_join(values.cast(pa.large_list(pa.string())), " ")

        pyarrow.csv.write_csv(pa.table({name: cells(found[name]) for name in found}), path)

    def counts(self, found, _, matrix):
        return np.rint(found["support"].to_numpy() * matrix.shape[0])


@dataclass(frozen=True)
class Mlxtend(Rusket):
    def read(self, path):
        return pd.DataFrame(super().read(path).view(bool))

    def mine(self, table, task):
        return mlxtend.frequent_patterns.fpgrowth(table, (task.min_count - 0.5) / len(table))

    def write(self, found, _, path):
        found.to_csv(path)


# Each peer's methods on its usual form of input, and its other forms. rusket's `lcm` finds only
# closed sets, and its `fin` is far behind the rest.
SET_UPS = {
    "pyfim": ([Pyfim("eclat"), Pyfim("fpgrowth", "s"), Pyfim("fpgrowth", "c")], ["int"]),
    "pyfim Apriori": ([Pyfim("apriori", "b")], ["int"]),
    "rusket": ([Rusket("fpgrowth"), Rusket("eclat"), Rusket("negfin")], ["dense"]),
    "mlxtend": ([Mlxtend("fpgrowth", "dense")], []),
}

_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__])


def race(peer, task, seconds, repeats):
    """A list of trials for each set-up that finished. With no `repeats`, each runs once."""
    methods, other_forms = SET_UPS[peer]
    trials = {}

    def enter(set_up):
        # One that falls far behind the best is stopped.
        limit = min([seconds, *(2 * runs[0].total + 0.2 for runs in trials.values())])
        rivals = [runs[0] for runs in trials.values()]
        if runs := _run(set_up, task, limit, repeats, rivals):
            trials[set_up] = runs

    for set_up in methods:
        enter(set_up)
    for form in other_forms if trials else ():
        best = min(trials, key=lambda set_up: median(run.mine for run in trials[set_up]))
        enter(replace(best, form=form))
    return list(trials.values())


def _run(set_up, task, seconds, repeats, rivals):
    """The trials that did not run out of time or memory. They share a process, as our jobs do."""
    receiver, sender = _PROCESSES.Pipe(duplex=False)
    trials = []
    with TemporaryDirectory() as folder, receiver:
        arguments = (set_up, task, seconds, repeats, rivals, Path(folder), sender)
        process = _PROCESSES.Process(target=_in_child, args=arguments)
        process.start()
        sender.close()
        with suppress(EOFError):
            while True:
                trials.append(receiver.recv())
        process.join()
    if process.exitcode == 1:
        raise RuntimeError(f"{set_up} failed on {task}")
    # A later trial starts with the memory that the first one left.
    return [trial._replace(peak_bytes=trials[0].peak_bytes) for trial in trials]


def _in_child(set_up, task, seconds, repeats, rivals, folder, sender):
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES, _MOST_BYTES))
    gc.disable()
    tiny = folder / "tiny.dat"
    tiny.write_text("1 2\n1 2\n1 2 3\n3\n")
    first_call = replace(task, path=tiny, min_count=1)

    def run():
        trial = _script(set_up, task, folder / "rows.csv", seconds)
        (folder / "rows.csv").unlink()
        sender.send(trial)
        return trial

    with suppress(MemoryError):
        _script(set_up, first_call, folder / "first.csv", seconds=10)
        first = run()
        if repeats and not any(_is_far_behind(first, rival) for rival in rivals):
            repeated(run, repeats - 1)


def _is_far_behind(trial, rival):
    """Of two first trials. Repeats could not make this one the best by any figure."""
    return trial.mine > _FAR * rival.mine and trial.total > _FAR * rival.total


def _script(set_up, task, output, seconds):
    idle_bytes = psutil.Process().memory_info().rss
    # The signal's default action ends the process, even inside C or Rust.
    signal.setitimer(signal.ITIMER_REAL, seconds)
    started = perf_counter()
    data = set_up.read(task.path)
    read = perf_counter()
    found = set_up.mine(data, task)
    mined = perf_counter()
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - idle_bytes
    if task.min_confidence:
        found = set_up.make_rules(found, task)
    ruled = perf_counter()
    set_up.write(found, task, output)
    total = perf_counter() - started
    signal.setitimer(signal.ITIMER_REAL, 0)
    counts = set_up.counts(found, task, data)
    return Trial(mined - read, ruled - mined, total, peak_bytes, (len(counts), int(np.sum(counts))))
