"""As `native`, on searches that take the programs a second or more."""

from benchmarks import programs
from benchmarks.sections.native import compare
from benchmarks.tables import Table
from harness.data import searches, workloads

SEARCHES = [
    *searches(workloads(T10=[3]), "frequent"),
    *searches(workloads(BMS=[10], T10=[2], retail=[2], connect=[6756], chess=[960]), "closed"),
    *searches(workloads(BMS=[10]), "maximal"),
    *searches(workloads(sparse=[3], long=[150], clicks=[3], dense=[2500]), "closed", "maximal"),
]


def run(bench):
    if programs.are_installed():
        rows = [compare(bench, search) for search in bench.chosen(SEARCHES)]
        yield Table("Long searches: upload to the last byte of `itemsets.txt`", rows)
