"""Short ways to make recommenders and evaluations, and to ask for recommendations."""

import random

KEYS = ["first-key-of-some-length", "second-key-of-some-length"]


def shopping(seed, count=300, items=25):
    """Baskets of one to eight items, in which neighbouring numbers go together."""
    rng = random.Random(seed)
    baskets = []
    for _ in range(count):
        near = int(items * rng.random() ** 2)
        numbers = [near + rng.randrange(3) for _ in range(rng.randint(1, 5))]
        numbers += rng.choices(range(items), k=rng.randint(0, 3))
        baskets.append([f"item {number:02}" for number in dict.fromkeys(numbers)])
    return baskets


def _made(service, path, status, fields):
    response = service.client.post(path, params={"wait": 60}, json=fields)
    assert response.status_code == 202, response.text
    assert response.json()["status"] == status, response.text
    return response.json()


def build(service, source, status="succeeded", **fields):
    dataset = source if isinstance(source, dict) else service.upload(source)
    return _made(service, f"/v1/datasets/{dataset['id']}/recommender", status, fields)


def evaluate(service, job, status="succeeded", **fields):
    """The evaluation's result, or its error."""
    made = _made(service, f"/v1/jobs/{job['id']}/evaluations", status, fields)
    return made["result"] or made["error"]


def ask(service, job, **request):
    return service.client.post(f"/v1/jobs/{job['id']}/recommendations", json=request)


def suggested(service, job, *baskets, **request):
    """The items alone, for each basket."""
    response = ask(service, job, baskets=baskets, **request)
    assert response.is_success, response.text
    return [[each["item"] for each in found] for found in response.json()["results"]]
