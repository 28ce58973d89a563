import pytest

from sandbox_guest.supervisor import cgroup

LIMIT = 512 << 20
VERSION_2 = {
    "memory.max": LIMIT,
    "cpu.stat": "usage_usec 1500\nuser_usec 1000\nsystem_usec 500",
    "memory.current": 20,
    "memory.peak": 30,
}
VERSION_1 = {
    "memory/memory.limit_in_bytes": LIMIT,
    "cpuacct/cpuacct.usage": 1_500_000,
    "memory/memory.usage_in_bytes": 20,
    "memory/memory.max_usage_in_bytes": 30,
}


def find(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(f"{content}\n")
    return cgroup.find(LIMIT, str(root))


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_both_versions_give_the_same_counts(tmp_path, files):
    group = find(tmp_path, files)
    assert (group.cpu_nanos(), group.memory_bytes(), group.high_water_bytes()) == (
        1_500_000,
        20,
        30,
    )


def test_an_older_kernel_has_no_high_water_mark(tmp_path):
    files = {name: content for name, content in VERSION_2.items() if name != "memory.peak"}
    assert find(tmp_path, files).high_water_bytes() == 0


@pytest.mark.parametrize("limit", ["max", 4 * LIMIT])
def test_a_group_with_another_limit_is_not_the_sandboxs_own(tmp_path, limit):
    assert find(tmp_path, {**VERSION_2, "memory.max": limit}) is None


def test_the_group_is_found_in_the_hosts_whole_hierarchy(tmp_path, monkeypatch):
    monkeypatch.setattr(cgroup, "_own_path", lambda: "/pods/one")
    files = {f"pods/one/{name}": content for name, content in VERSION_2.items()}
    assert find(tmp_path, files).memory_bytes() == 20
