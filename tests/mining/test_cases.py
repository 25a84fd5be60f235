"""Small inputs that other miners get wrong, through HTTP and with both algorithms."""

import pytest

pytestmark = pytest.mark.parametrize("algorithm", ["vbm", "dhp"])


def spelt(items):
    return "".join(sorted(items))


def itemsets(service, job):
    return {spelt(items): count for items, count in service.itemsets(job).items()}


def rules(service, job):
    return {
        f"{spelt(left)}>{spelt(right)}": row for (left, right), row in service.rules(job).items()
    }


@pytest.mark.parametrize(
    ("baskets", "parameters", "expected"),
    [
        pytest.param(
            7 * ["ab"] + 93 * ["c"],
            {"min_support": "0.07"},
            {"a": 7, "b": 7, "c": 93, "ab": 7},
            id="support exactly on the threshold",
        ),
        pytest.param(
            7 * ["ab"] + 93 * ["c"],
            {"min_support": "0.0700000000000000000001"},
            {"c": 93},
            id="support just above it",
        ),
        pytest.param(
            ["ab", "a"], {"min_count": 1}, {"a": 2, "b": 1, "ab": 1}, id="in every basket"
        ),
        pytest.param(
            ["aaab", "a", "c"], {"min_count": 1}, {"a": 2, "b": 1, "c": 1, "ab": 1}, id="repeats"
        ),
        pytest.param(["a", "b", "c"], {"min_count": 2, "target": "maximal"}, {}, id="none maximal"),
    ],
)
def test_itemsets(service, algorithm, baskets, parameters, expected):
    assert itemsets(service, service.mine(baskets, algorithm=algorithm, **parameters)) == expected


@pytest.mark.parametrize(
    ("baskets", "parameters", "expected"),
    [
        pytest.param(
            3 * ["ab"] + ["a"] + 6 * ["c"],
            {"min_count": 1, "min_confidence": "0.75"},
            {"a>b", "b>a"},
            id="confidence exactly on the threshold",
        ),
        pytest.param(
            3 * ["ab"] + ["a"] + 6 * ["c"],
            {"min_count": 1, "min_confidence": "0.75000000000000000001"},
            {"b>a"},
            id="confidence just above it",
        ),
        pytest.param(
            2 * ["ab"] + 2 * ["a"] + 6 * ["c"],
            {"min_support": "0.3", "min_confidence": "0.5"},
            set(),
            id="support belongs to the whole rule",
        ),
        pytest.param(
            2 * ["abz"] + ["az", "bc"],
            {"min_count": 1, "min_confidence": "0.5", "consequent_items": "z"},
            {"a>z", "b>z", "ab>z"},
            id="one target product",
        ),
    ],
)
def test_rules(service, algorithm, baskets, parameters, expected):
    assert set(rules(service, service.mine(baskets, algorithm=algorithm, **parameters))) == expected


@pytest.mark.parametrize(("support", "advice"), [("0", "above 0"), ("20", "min_count")])
def test_support_out_of_range(service, algorithm, support, advice):
    response = service.submit(["ab"], algorithm=algorithm, min_support=support)
    assert response.status_code == 422
    assert advice in response.json()["detail"]


def test_nothing_is_frequent(service, algorithm):
    job = service.mine(["a", "b"], algorithm=algorithm, min_support="0.9")
    assert service.rows(job, "itemsets") == []
    assert "best support is 0.5" in job["result"]["hints"][0]


def test_no_hidden_length_cap(service, algorithm):
    job = service.mine(2 * ["abcdefghijk"], algorithm=algorithm, min_count=2)
    assert len(service.itemsets(job)) == 2047


def test_several_consequents(service, algorithm):
    request = {"algorithm": algorithm, "min_count": 2, "min_confidence": "0.6"}
    baskets = 2 * ["abc"] + ["a"]
    assert len(rules(service, service.mine(baskets, **request))) == 12
    assert len(rules(service, service.mine(baskets, **request, max_consequent_length=1))) == 9


def test_rules_from_maximal_sets(service, algorithm):
    request = {"min_support": "0.5", "target": "maximal", "min_confidence": "0.6"}
    job = service.mine(2 * ["abc"] + ["a"], algorithm=algorithm, **request)
    made = rules(service, job)
    assert itemsets(service, job) == {"abc": 2}
    assert len(made) == 6
    assert (made["a>bc"]["confidence"], made["a>bc"]["lift"]) == (2 / 3, 1)


def test_redundancy_with_ties(service, algorithm):
    baskets = 2 * ["abc"] + 2 * ["ac"] + ["ab", "a"] + 2 * ["d"]
    request = {"algorithm": algorithm, "min_count": 1, "min_confidence": "0.5"}
    every = rules(service, service.mine(baskets, **request))
    kept = rules(service, service.mine(baskets, **request, drop_redundant=True))
    assert [every[rule]["confidence"] for rule in ("a>c", "b>c", "ab>c")] == 3 * [2 / 3]
    assert {"a>c", "b>c", "ab>c"} & set(kept) == {"a>c", "b>c"}


def test_redundancy_at_size(service, algorithm):
    baskets = 2 * [[f"i{item}" for item in range(15)]]
    request = {
        "algorithm": algorithm,
        "min_count": 2,
        "min_confidence": 1,
        "max_consequent_length": 1,
    }
    assert service.mine(baskets, **request)["result"]["rules"] == 245_745
    assert service.mine(baskets, **request, drop_redundant=True)["result"]["rules"] == 210


def test_no_parameters_on_exploding_data_gives_the_shortest(service, algorithm):
    baskets = 2 * [[f"i{item}" for item in range(40)]]
    found = service.itemsets(service.mine(baskets, algorithm=algorithm))
    assert [sum(len(items) == length for items in found) for length in (1, 2, 3)] == [40, 780, 180]


def test_a_misspelt_item_gets_the_nearest_names(service, algorithm):
    baskets = [["whole milk", "rye bread"]]
    error = service.failure(baskets, algorithm=algorithm, must_contain="Whole Mlik")
    assert (error["code"], error["nearest"]) == ("unknown_item", ["whole milk"])
