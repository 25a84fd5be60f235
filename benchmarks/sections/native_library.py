"""The warm library, from a file to SPMF text, against C. Borgelt's `fpgrowth` and `eclat`.

Both sides start from the same file and write the same text to the null device.
"""

import logging
import os
from pathlib import Path
from time import perf_counter

import basketry
from benchmarks import programs
from benchmarks.sections.native import SEARCHES
from benchmarks.tables import Table, ratio


def run(bench):
    logging.getLogger("basketry").setLevel(logging.ERROR)
    if programs.are_installed():
        rows = [_row(bench, search) for search in bench.chosen(SEARCHES)]
        yield Table("In Python: from a file to SPMF text", rows)


def _row(bench, search):
    path, text = bench.file(search.data), bench.folder / "library.txt"

    def write_itemsets(output):
        job = basketry.mine(path, min_count=search.min_count, target=search.target)
        with output.open("wb") as file:
            job.itemsets().write(file, "txt")
        return job

    def seconds():
        started = perf_counter()
        write_itemsets(Path(os.devnull))
        return perf_counter() - started

    result = write_itemsets(text).result
    native, ours = programs.race(bench, search, text, result["transactions"]), bench.median(seconds)
    return {
        "Data, min count, target": str(search),
        "Itemsets": result["itemsets"],
        "Native (ms)": native,
        "Basketry (ms)": ours,
        "Speed-up (x)": ratio(native, ours),
    }
