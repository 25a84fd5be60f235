"""The Python interface against the peers, from data in memory to a table in memory.

Items are strings. The peers get the quickest conversion that we know to their own form of input,
and leave their results in their own form.
"""

import logging
import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise, product
from select import select
from statistics import median
from time import perf_counter

import mlxtend.frequent_patterns
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import rusket
import scipy.sparse

import basketry
from benchmarks import peers
from benchmarks.memory import PeakMemory
from benchmarks.sections.memory import WORKLOADS as LARGE_WORKLOADS
from benchmarks.sections.rules import MIN_CONFIDENCE
from benchmarks.tables import Table, ratio
from harness.data import EVERY_KIND

INPUTS = {"list": "a list of baskets", "frame": "a long pandas frame"}
PEERS = ["pyfim", "rusket", "mlxtend"]
_COLUMNS = {"transaction_column": "order", "item_column": "item"}
_MOST_DENSE_CELLS = 2**29
_MEMORY_SECONDS = 60

# Each tool's usual script, in a process that imports nothing else.
_READ_BASKETS = """
import sys
baskets, min_count = [line.split() for line in open(sys.argv[1])], int(sys.argv[2])
"""
_SCRIPTS = {
    "Basketry": """
import basketry
found = basketry.mine(baskets, min_count=min_count).itemsets().to_pandas()
""",
    "mlxtend": """
import pandas
from mlxtend.frequent_patterns import fpgrowth
from mlxtend.preprocessing import TransactionEncoder
encoder = TransactionEncoder().fit(baskets)
table = pandas.DataFrame(encoder.transform(baskets), columns=encoder.columns_)
found = fpgrowth(table, (min_count - 0.5) / len(baskets), use_colnames=True)
""",
}
# The process stays until its memory has been read.
_REPORT = "print(len(found), flush=True)\nsys.stdin.read()\n"


def load(path, form):
    with path.open() as lines:
        baskets = [line.split() for line in lines]
    if form == "list":
        return baskets
    orders = np.repeat(np.arange(len(baskets)), list(map(len, baskets)))
    return pd.DataFrame({"order": orders, "item": [item for each in baskets for item in each]})


def _order_offsets(frame):
    """The frame is sorted by order, which spares the peers a `groupby`."""
    return np.append(np.flatnonzero(np.diff(frame["order"].to_numpy(), prepend=-1)), len(frame))


class _InMemory:
    """For `peers.race`, which times `mine` and `make_rules` apart from `read` and `write`."""

    def read(self, path):
        return load(path, self.form)

    def write(self, found, task, path):
        path.touch()


@dataclass(frozen=True)
class Pyfim(_InMemory, peers.Pyfim):
    def mine(self, data, task):
        if self.form == "frame":
            items = data["item"].to_numpy().tolist()
            data = [items[start:stop] for start, stop in pairwise(_order_offsets(data).tolist())]
        return super().mine([*data, []], task)


@dataclass(frozen=True)
class Rusket(_InMemory, peers.Rusket):
    def matrix(self, data):
        if self.form == "frame":
            offsets, items = _order_offsets(data), pa.array(data["item"])
        else:
            baskets = pa.array(data)
            offsets, items = baskets.offsets.to_numpy().copy(), baskets.values
        encoded = pa.chunked_array([pc.dictionary_encode(items)]).combine_chunks()
        codes = encoded.indices.to_numpy().copy()
        matrix = scipy.sparse.csr_matrix((np.ones(len(codes), np.uint8), codes, offsets))
        return matrix, encoded.dictionary.to_pylist()

    def mine(self, data, task):
        matrix, names = self.matrix(data)
        support = (task.min_count - 0.5) / matrix.shape[0]
        return rusket.mine(matrix, support, method=self.method, column_names=names)

    def counts(self, found, _, data):
        transactions = len(data) if self.form == "list" else data["order"].nunique()
        return np.rint(found["support"].to_numpy() * transactions)


@dataclass(frozen=True)
class Mlxtend(Rusket):
    def mine(self, data, task):
        matrix, names = self.matrix(data)
        if np.prod(matrix.shape, dtype=np.int64) > _MOST_DENSE_CELLS:
            raise MemoryError
        table = pd.DataFrame(matrix.toarray().view(bool), columns=names)
        support = (task.min_count - 0.5) / len(table)
        return mlxtend.frequent_patterns.fpgrowth(table, support, use_colnames=True)

    def make_rules(self, found, task):
        threshold = task.min_confidence - 1e-9
        return mlxtend.frequent_patterns.association_rules(found, min_threshold=threshold)


for _form in INPUTS:
    _methods = {
        "pyfim": [Pyfim("eclat", "a", _form), Pyfim("fpgrowth", "s", _form)],
        "rusket": [Rusket(method, _form) for method in ("fpgrowth", "eclat", "negfin")],
        "mlxtend": [Mlxtend("fpgrowth", _form)],
    }
    peers.SET_UPS |= {f"{peer} from {_form}": (_methods[peer], []) for peer in PEERS}


def run(bench):
    logging.getLogger("basketry").setLevel(logging.ERROR)
    for form, (table, workloads) in product(
        INPUTS, {"itemsets": EVERY_KIND, "rules": MIN_CONFIDENCE}.items()
    ):
        rows = [_speed_row(bench, case, form, table) for case in bench.chosen(workloads)]
        yield Table(f"In Python: from {INPUTS[form]} to {table}", rows)
    rows = [_memory_row(bench, case) for case in bench.chosen(LARGE_WORKLOADS)]
    yield Table("In Python: the whole process's peak memory, from a list to pandas", rows)


def _speed_row(bench, workload, form, table):
    data = load(bench.file(workload.data), form)
    parameters = {"min_count": workload.min_count} | (_COLUMNS if form == "frame" else {})
    if table == "rules":
        parameters["min_confidence"] = MIN_CONFIDENCE[workload]
    ours = dict.fromkeys(PEERS, _ours(bench, data, table, parameters))
    if table == "rules":
        # pyfim makes only the rules with one consequent, so it is compared on those.
        ours["pyfim"] = _ours(bench, data, table, parameters | {"max_consequent_length": 1})
    task = peers.Task(
        bench.file(workload.data),
        workload.min_count,
        min_confidence=parameters.get("min_confidence"),
    )
    theirs = {peer: _theirs(bench, peer, form, task, ours[peer]["answer"]) for peer in PEERS}
    shown = ours["rusket"]
    row = {"Data, min count": str(workload), "Rows": shown["answer"][0]}
    row |= {f"To {output} (ms)": shown[output] for output in ("Arrow", "pandas")}
    row |= {f"{peer} (ms)": seconds for peer, seconds in theirs.items()}
    for output in ("Arrow", "pandas"):
        speed_ups = filter(None, (ratio(theirs[peer], ours[peer][output]) for peer in PEERS))
        row[f"Least speed-up, {output} (x)"] = min(speed_ups, default=None)
    return row


def _ours(bench, data, table, parameters):
    def rows():
        return getattr(basketry.mine(data, **parameters), table)()

    def seconds(convert):
        started = perf_counter()
        result = convert(rows())
        elapsed = perf_counter() - started
        del result  # Freed outside the timing, as the peers' results are.
        return elapsed

    counts = rows().to_arrow()["count"]
    return {
        "answer": (len(counts), pc.sum(counts, min_count=0).as_py()),
        "Arrow": bench.median(lambda: seconds(basketry.Table.to_arrow)),
        "pandas": bench.median(lambda: seconds(basketry.Table.to_pandas)),
    }


def _theirs(bench, peer, form, task, answer):
    repeats = None if peer == "mlxtend" else bench.repeats
    trials = peers.race(f"{peer} from {form}", task, bench.peer_seconds, repeats)
    answers = {trial.answer for runs in trials for trial in runs}
    assert answers <= {answer}, f"{task}: {peer} gives {answers} and Basketry {answer}"
    return min((median(run.mine + run.rules for run in runs) for runs in trials), default=None)


def _memory_row(bench, workload):
    ours, itemsets = _peak_memory(bench, workload, "Basketry")
    theirs, their_itemsets = _peak_memory(bench, workload, "mlxtend")
    assert itemsets
    assert their_itemsets in (itemsets, None)
    return {
        "Data, min count": str(workload),
        "Itemsets": itemsets,
        "Basketry (MB)": ours,
        "mlxtend (MB)": theirs,
        "mlxtend finished": "yes" if their_itemsets else f"not in {_MEMORY_SECONDS} s",
        "Share of mlxtend's (x)": ratio(ours, theirs),
    }


def _peak_memory(bench, workload, tool):
    """The bytes, and the number of itemsets, which is None if the script was stopped."""
    script = _READ_BASKETS + _SCRIPTS[tool] + _REPORT
    command = [sys.executable, "-c", script, bench.file(workload.data), str(workload.min_count)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        with PeakMemory(child) as memory:
            has_ended, _, _ = select([child.stdout], [], [], _MEMORY_SECONDS)
        printed = child.stdout.readline() if has_ended else b""
        child.kill()
    return memory.peak, int(printed) if printed else None
