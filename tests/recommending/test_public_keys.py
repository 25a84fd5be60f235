"""The GET that a shop's page uses, and what a public key can learn from it."""

import pandas as pd
import pytest

from tests.api.common import bearer, make_key, problem
from tests.datasets.common import ready
from tests.recommending.common import ask, build
from tests.recommending.test_serving_a_shop import OPTIONS, SHOP

SITE = "https://shop.example"
PATH = "/v1/jobs/front/recommendations"
# One household buys this again and again, and nobody else does.
_HABIT = pd.DataFrame({"order": range(1000, 1040), "who": "c1", "day": "2024-03-30"})
_SECRET = {"item": "secret", "name": "A secret", "aisle": "A", "price": 987}
_WITH_IT = {"item": "i00", "name": "Item 0", "aisle": "a", "price": 0}
LINES = pd.concat([SHOP, _HABIT.assign(**_SECRET), _HABIT.assign(**_WITH_IT)])


def name(service, job, text="front"):
    service.client.put(f"/v1/names/{text}", json={"id": job["id"]}).raise_for_status()


@pytest.fixture(scope="module")
def dataset(cramped):
    return ready(cramped, LINES.to_csv(index=False), **OPTIONS)


@pytest.fixture(scope="module")
def front(cramped, dataset):
    name(cramped, job := build(cramped, dataset, personal=True, per_item=50))
    yield job
    for text in "front", "trial":
        cramped.client.delete(f"/v1/names/{text}")


@pytest.fixture(scope="module")
def public(cramped, front):
    """The headers of a request from the shop's page."""
    fields = {"names": ["front", "trial"], "origins": [SITE], "columns": ["aisle", "gone"]}
    return bearer(make_key(cramped, role="recommend", **fields)["key"]) | {"Origin": SITE}


@pytest.fixture(params=["GET", "POST", "a batch"])
def from_page(request, cramped, public):
    def send(item=(), path=PATH, **options):
        if request.param == "GET":
            return cramped.client.get(path, params={"item": item, **options}, headers=public)
        padding = ["unknown"] * 2000 * (request.param == "a batch")
        body = {"baskets": [[*item, *padding]], **options}
        return cramped.client.post(path, json=body, headers=public)

    return send


def items(response):
    assert response.is_success, response.text
    [found] = response.json()["results"]
    assert all(each.keys() == {"item", "label"} for each in found)
    return [each["item"] for each in found]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"limit": 9, "exclude": ["i03", "i04"], "fallback": "popular"},
        {"only": ["i03", "i17"]},
        {"where": ["aisle=b", "price<30"], "measure": "lift"},
        {"customer": "c7"},
    ],
)
@pytest.mark.parametrize("basket", [[], ["i00", "i02"]])
def test_the_get_answers_as_the_post_does(cramped, front, basket, options):
    response = cramped.client.get(PATH, params={"item": basket, **options})
    posted = ask(cramped, front, baskets=[basket], **options)
    assert (response.status_code, response.content) == (200, posted.content)
    assert posted.headers["cache-control"] == "no-store"
    caching = "no-store" if "customer" in options else "private, no-cache"
    assert response.headers["cache-control"] == caching


def test_a_tag_holds_until_the_name_moves(cramped, dataset, front):
    def get(tag):
        path = "/v1/jobs/trial/recommendations?item=i00"
        return cramped.client.get(path, headers={"If-None-Match": tag})

    name(cramped, front, "trial")
    tag = get('"other"').raise_for_status().headers["etag"]
    for held in tag, f'"other", W/{tag}':
        again = get(held)
        assert (again.status_code, again.content, again.headers["etag"]) == (304, b"", tag)
    name(cramped, build(cramped, dataset, per_item=2), "trial")
    assert get(tag).status_code == 200


def test_the_public_get_what_five_customers_bought_in_order(cramped, front, from_page):
    [every] = ask(cramped, front, baskets=[["i00"]], limit=50).json()["results"]
    assert every[0]["item"] == "secret"
    safe = [each["item"] for each in every if each["rule"]["customers"] >= 5]
    assert 0 < len(safe) < len(every) - 1
    assert items(from_page(["i00"], limit=50)) == safe


@pytest.mark.parametrize(
    "probe",
    [
        lambda item, _: {"item": [item]},
        lambda item, _: {"item": [item], "fallback": "popular", "limit": 10_000},
        lambda item, _: {"item": ["i00"], "only": [item], "fallback": "popular"},
        lambda item, _: {"item": ["i00"], "exclude": [item]},
        # A value that no cell has exactly is matched in any case. Only the secret is in aisle A.
        lambda _, aisle: {"where": [f"aisle={aisle}"], "fallback": "popular", "limit": 50},
    ],
)
def test_one_households_item_is_like_one_that_was_never_sold(from_page, probe):
    secret, unknown = from_page(**probe("secret", "A")), from_page(**probe("unknown", "a"))
    assert items(secret) == items(unknown)
    assert "secret" not in secret.text
    differing = {name for name in secret.headers if secret.headers[name] != unknown.headers[name]}
    assert differing <= {"date", "x-request-id"}


@pytest.mark.parametrize(
    "options",
    [
        {"customer": "c1"},
        {"customer": ""},
        {"measure": "support"},
        *({"where": ["aisle=a", text]} for text in ("price>900", "#4>900", "who=c1", "nothing=1")),
    ],
)
def test_what_could_tell_more_is_forbidden(from_page, options):
    refused = from_page(["i00"], **options)
    problem(refused, 403, "forbidden")
    assert refused.headers["access-control-allow-origin"] == SITE


def test_a_problem_tells_nothing_of_the_job(cramped, public, from_page):
    uncomparable, lacking = (from_page(where=[text]) for text in ("aisle<5", "gone=1"))
    assert (uncomparable.status_code, uncomparable.json()) == (422, lacking.json())
    assert "price" not in lacking.text
    # For other keys, this bound depends on the number of items.
    many = {"baskets": [[]] * 26, "limit": 10_000}
    assert cramped.client.post(PATH, json=many).is_success
    problem(cramped.client.post(PATH, json=many, headers=public), 422, "invalid_parameter")


def test_rules_that_may_be_one_households_are_not_served(cramped, dataset, from_page):
    path, thresholds = "/v1/jobs/trial/recommendations", {"min_count": 1, "min_confidence": 0}
    name(cramped, cramped.mine(dataset, **thresholds), "trial")
    assert "recommender" in problem(from_page(["i00"], path), 403, "forbidden")

    anonymous = cramped.mine([["tea", "jam"]] * 5 + [["tea", "gin"]] * 4, **thresholds)
    name(cramped, anonymous, "trial")
    assert from_page(["tea"], path, fallback="popular").json() == {"results": [[{"item": "jam"}]]}


def test_only_the_keys_own_origins_get_cors(cramped, front, public):
    def allowed(response):
        return response.headers.get("access-control-allow-origin")

    def preflight(origin):
        headers = {"Origin": origin, "Access-Control-Request-Method": "GET"}
        return cramped.client.options(PATH, headers=headers | {"Authorization": ""})

    other = "https://other.example"
    made = make_key(cramped, role="recommend", names=["front"], origins=[other])
    answer = cramped.client.get(PATH, headers=public)
    assert (allowed(answer), allowed(preflight(other))) == (SITE, other)
    assert "Origin" in answer.headers["vary"]
    assert allowed(cramped.client.get(PATH, headers=public | {"Origin": other})) is None
    assert allowed(cramped.client.get(PATH, headers={"Origin": SITE})) is None
    cramped.client.delete(made["links"]["self"])
    assert allowed(preflight(other)) is None


def test_a_browser_lets_the_shops_page_read_the_answer(cramped, front, page, service):
    # Another service's probe stands for a page of another origin.
    page.goto(f"{service.url}/healthz")
    key = make_key(cramped, role="recommend", names=["front"], origins=[service.url])["key"]
    script = "([url, headers]) => fetch(url, { headers }).then((answer) => answer.json())"
    url = f"{cramped.url}{PATH}?item=i00"
    expected = cramped.client.get(url, headers=bearer(key)).json()
    assert page.evaluate(script, [url, bearer(key)]) == expected
    assert expected["results"][0]
