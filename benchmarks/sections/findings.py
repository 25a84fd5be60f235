"""The top 100 findings against G. Webb's OPUS Miner, if `opus_miner` is on PATH.

That program is the search of CRAN's opusminer package behind a `main`. `opus_miner FILE K` reads a
FIMI file, and prints the seconds of its search alone, then a line for each set: its count and
items. Our time is also the search alone, but it includes building the vectors.
"""

import shutil
import subprocess
import sys
from statistics import median

from benchmarks.repeats import repeated
from benchmarks.tables import Table, ratio
from harness.data import Workload

TOP = 100
DATA = ["chess", "mushroom", "connect", "retail", "T10", "BMS", "dense", "sparse", "tiny"]


def run(bench):
    program = shutil.which("opus_miner")
    if not program:
        print("opus_miner is not on PATH, so only Basketry is timed", file=sys.stderr)
    cases = bench.chosen(Workload(name, TOP) for name in DATA)
    yield Table(f"The top {TOP} findings", [_row(bench, case.data, program) for case in cases])


def _row(bench, name, program):
    def ours():
        with bench.job(bench.file(name), top_rules=TOP) as (seconds, job):
            rules = bench.service.rows(job, "rules")
        found = {frozenset(rule["antecedent"] + rule["consequent"]) for rule in rules}
        return job["result"]["seconds"]["rules"], seconds, found

    searches, totals, answers = zip(*repeated(ours, bench.repeats), strict=True)
    theirs, their_sets = _opus_miner(program, bench.file(name)) if program else (None, None)
    return {
        "Data": name,
        "Findings": len(answers[0]),
        # OPUS Miner ranks in single precision, and breaks ties in its own way.
        "Shared with OPUS Miner": len(answers[0] & their_sets) if program else None,
        "Basketry (ms)": median(searches),
        "OPUS Miner (ms)": theirs,
        "Speed-up (x)": ratio(theirs, median(searches)),
        "Upload to the finished job (ms)": median(totals),
    }


def _opus_miner(program, path):
    """The best time of up to three runs, and the sets."""
    times = []
    while len(times) < 3 and sum(times) < 2:
        seconds, *sets = subprocess.check_output([program, path, str(TOP)], text=True).splitlines()
        times.append(float(seconds))
    return min(times), {frozenset(line.split()[1:]) for line in sets}
