import pytest

from tests.api.common import dense


@pytest.fixture(scope="module")
def dataset(service):
    return service.upload(dense(baskets=300, items=16))


@pytest.mark.parametrize("target", ["frequent", "closed", "maximal", "generators"])
def test_shards_change_no_byte(service, dataset, target):
    downloads = set()
    for shards in (1, 2, 5):
        job = service.mine(dataset, min_count=6, min_confidence=0.6, target=target, shards=shards)
        result = job["result"]
        assert result["shards"] == shards
        assert min(result["itemsets"], result["rules"]) > 100
        downloads.add((service.download(job, "itemsets.csv"), service.download(job, "rules.csv")))
    assert len(downloads) == 1


def test_a_file_can_have_more_shards_than_items(service):
    job = service.mine(["ab", "ab", "b"], min_count=1, shards=9)
    assert job["result"]["shards"] == 9
    assert service.itemsets(job) == {frozenset("b"): 3, frozenset("a"): 2, frozenset("ab"): 2}


def test_what_cannot_be_split_runs_whole_and_says_so(service, dataset):
    result = service.mine(dataset, top_k=50, shards=3)["result"]
    assert (result["itemsets"], result["shards"]) == (50, 1)
    assert result["hints"]
