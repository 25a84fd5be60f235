"""C. Borgelt's `fpgrowth` and `eclat`, from a FIMI file to SPMF text. They are found on PATH."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import partial
from statistics import median
from time import perf_counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.repeats import repeated

PROGRAMS = ["fpgrowth", "eclat"]
_TARGET_FLAGS = {"frequent": "-ts", "closed": "-tc", "maximal": "-tm"}
# A program whose first run takes this many times the best one's is not run again.
_FAR = 1.5


def are_installed():
    if missing := [program for program in PROGRAMS if not shutil.which(program)]:
        print(f"skipping, since PATH lacks {' and '.join(missing)}", file=sys.stderr)
    return not missing


def race(bench, search, our_text, transactions):
    """The faster program's median seconds, writing to nowhere. Its answer is checked with ours."""
    flags = [_TARGET_FLAGS[search.target], f"-s-{search.min_count}", "-v #SUP: %a"]
    runs = {
        program: partial(_run, program, *flags, bench.file(search.data)) for program in PROGRAMS
    }
    firsts = {}
    for program, run in runs.items():
        with suppress(subprocess.TimeoutExpired):
            firsts[program] = run(timeout=_FAR * min(firsts.values()) if firsts else None)
    medians = {
        program: median([first, *repeated(runs[program], bench.repeats - 1)])
        for program, first in firsts.items()
        if first < _FAR * min(firsts.values())
    }
    faster = min(medians, key=medians.get)
    runs[faster](output=(their_text := bench.folder / "native.txt"))
    ours, theirs = (_answer(text, transactions) for text in (our_text, their_text))
    assert ours == theirs, f"{search}: {faster} gives {theirs} and Basketry {ours}"
    return medians[faster]


def _run(*command, output=os.devnull, timeout=None):
    started = perf_counter()
    # With a pipe, the wait ends when the program does. Without one, a timeout makes it poll.
    subprocess.run([*command, output], check=True, stderr=subprocess.PIPE, timeout=timeout)
    return perf_counter() - started


def _answer(text, transactions):
    """The rows, the sum of their counts and the size of their items.

    The programs leave out some of the sets that are in every transaction, so these do not count.
    """
    rows = pyarrow.csv.read_csv(
        text,
        pyarrow.csv.ReadOptions(column_names=["items", "count"]),
        pyarrow.csv.ParseOptions(delimiter=":"),
        pyarrow.csv.ConvertOptions(column_types={"items": pa.string(), "count": pa.int64()}),
    ).filter(pc.field("count") < transactions)
    return len(rows), pc.sum(rows["count"]).as_py(), pc.sum(pc.binary_length(rows["items"])).as_py()
