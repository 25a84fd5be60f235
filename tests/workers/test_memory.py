import psutil
import pytest

from app.settings import MIB, usable_memory


@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_container_has_only_the_memory_of_its_cgroup(tmp_path, name):
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text(f"{64 * MIB}\n")
    assert usable_memory(tmp_path) == 64 * MIB
    for unlimited in ("max", 2**63):
        (tmp_path / name).write_text(f"{unlimited}\n")
        assert usable_memory(tmp_path) == psutil.virtual_memory().total
