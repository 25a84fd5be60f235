import psutil
import pytest

from app.settings import MIB, usable_memory


@pytest.mark.parametrize(
    "name",
    ["memory.max", "ours/memory.max", "ours/job/memory.max", "memory/old/memory.limit_in_bytes"],
)
def test_a_process_has_only_the_memory_of_the_cgroups_around_it(tmp_path, name):
    limit, groups = tmp_path / "sys/fs/cgroup" / name, tmp_path / "proc/self/cgroup"
    for file in (limit, groups):
        file.parent.mkdir(parents=True)
    groups.write_text("4:memory:/old\n1:cpu:/other\n0::/ours/job\n")
    limit.write_text(f"{64 * MIB}\n")
    assert usable_memory(tmp_path) == 64 * MIB
    for unlimited in ("max", 2**63):
        limit.write_text(f"{unlimited}\n")
        assert usable_memory(tmp_path) == psutil.virtual_memory().total
