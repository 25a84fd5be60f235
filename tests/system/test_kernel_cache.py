"""A kernel is compiled again when a step in another file changes, and only then."""

import json
import shutil
import subprocess
import sys

from harness.service import ROOT, environment

STEP = """
from basketry.kernels.compiling import inlined

@inlined
def step(number: int) -> int:
    return number + {added}
"""
OUTER_STEP = """
from basketry.kernels.compiling import inlined
from basketry.sample_step import step

@inlined
def outer_step(number: int) -> int:
    return step(number)
"""
KERNEL = """
from basketry.kernels.compiling import kernel
{imports}

@kernel
def run(number: int) -> int:
    return {expression}
"""
KERNELS = {
    "direct": ("from basketry.sample_step import step", "step(number)"),
    "indirect": ("from basketry.sample_outer import outer_step", "outer_step(number)"),
    "unrelated": ("", "number"),
}
REPORT = """
import json
from basketry import direct, indirect, unrelated

kernels = [module.run for module in (direct, indirect, unrelated)]
print(json.dumps([[run(10) for run in kernels], [run.stats.cache_path for run in kernels]]))
"""


def test_editing_an_inlined_step_changes_its_callers_cache_folders(tmp_path):
    package = tmp_path / "basketry"
    shutil.copytree(ROOT / "basketry", package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "sample_outer.py").write_text(OUTER_STEP)
    for name, (imports, expression) in KERNELS.items():
        (package / f"{name}.py").write_text(KERNEL.format(imports=imports, expression=expression))

    def run_kernels(added):
        (package / "sample_step.py").write_text(STEP.format(added=added))
        variables = environment() | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        # Python's own cache could miss an edit that is made within the same second.
        command = [sys.executable, "-B", "-c", REPORT]
        return json.loads(subprocess.check_output(command, cwd=tmp_path, env=variables))

    results, folders = run_kernels(added=1)
    new_results, new_folders = run_kernels(added=2)
    assert (results, new_results) == ([11, 11, 10], [12, 12, 10])
    has_moved = [old != new for old, new in zip(folders, new_folders, strict=True)]
    assert has_moved == [True, True, False]
