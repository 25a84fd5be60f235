"""Requests that could take all memory are refused under default limits and a small memory cap."""

import gzip

import pytest

from harness.service import Service

MIB = 2**20
MEMORY_CAP = 1024 * MIB


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("capped"), max_job_memory_bytes=MEMORY_CAP) as service:
        yield service


def gzipped(pattern, mebibytes):
    """A gzip file may have any number of members, so a bomb is one small member many times."""
    return gzip.compress(pattern * (MIB // len(pattern))) * mebibytes


def twins(items):
    return [[f"item{number}" for number in range(items)]] * 2


@pytest.mark.parametrize(
    ("source", "fields", "limit"),
    [
        pytest.param(gzipped(b"a,b\n", 10_000), {}, "MAX_UNPACKED_BYTES", id="gzip bomb"),
        pytest.param(gzipped(b"a", 1024), {}, "MAX_LINE_BYTES", id="1 GiB line"),
        pytest.param(b"[" * 10**6 + b"]" * 10**6, {}, "MAX_NESTING", id="deep JSON"),
        pytest.param(b'{"a":' * 10**5 + b"1" + b"}" * 10**5, {}, "MAX_NESTING", id="deep object"),
        pytest.param(twins(40), {"min_count": 2}, "MAX_ITEMSETS", id="itemsets"),
        pytest.param(twins(40), {"min_count": 2, "algorithm": "dhp"}, "MAX_ITEMSETS", id="dhp"),
        pytest.param(twins(20), {"min_count": 2, "min_confidence": 1}, "MAX_RULES", id="rules"),
    ],
)
def test_a_runaway_is_refused_and_the_next_job_succeeds(capped, source, fields, limit):
    error = capped.failure(source, **fields)
    assert error["limit"] == f"BASKETRY_{limit}", error
    assert error["limit"] in error["detail"]
    assert capped.itemsets(capped.mine(["a", "ab"], min_count=2)) == {frozenset("a"): 2}
