"""The mining table again, with the kernels compiled for processors that lack AVX-512."""

import platform

from benchmarks.sections.mining import compare
from benchmarks.tables import Table
from harness.data import EVERY_KIND

# Numba keeps the host's features unless they are cleared too.
VARIABLES = {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ""}


def run(bench):
    if platform.machine() != "x86_64":
        return
    with bench.private_service(variables=VARIABLES) as service:
        ours = {workload: bench.ours(workload, service) for workload in bench.chosen(EVERY_KIND)}
    yield Table("Mining without AVX-512", compare(bench, ours, "mine"))
