"""Short ways to make data sets of several files, and to list what they hold."""

from pathlib import Path

SALES = """\
order,day,shop,code,name,qty,price
1,2024-01-05,Bath,A1,Tea,2,1.50
1,2024-01-05,Bath,B2,Jam,1,2.00
1,2024-01-05,Bath,A1,Tea,1,1.50
2,2024-02-06,York,A1,Tea (offer),1,1.00
2,2024-02-06,York,C3,Crème,3,0.10
3,2024-02-07,York,B2,Jam,1,2.00
"""
CATALOG = "sku,aisle\nA1,Drinks\nB2,Pantry\nD4,Drinks\n"
LONG = {"transaction_column": "order", "item_column": "code"}


def _part(source, number):
    if isinstance(source, Path):
        return source.name, source.read_bytes()
    return f"part-{number}.csv", source


def send(service, *files, catalog=None, base=None, **options):
    """The data set once it has been read, or has failed."""
    parts = [("file", _part(file, number)) for number, file in enumerate(files, 1)]
    parts += [("catalog", _part(catalog, 0))] if catalog else []
    options |= {"base_id": base["id"]} if base else {}
    response = service.client.post("/v1/datasets?wait=60", files=parts, data=options)
    assert response.status_code == 202, response.text
    return response.json()


def ready(service, *files, **options):
    dataset = send(service, *files, **options)
    assert dataset["status"] == "ready", dataset["error"]
    return dataset


def refused(service, code, *files, **options):
    error = send(service, *files, **options)["error"]
    assert error, "the data set was read"
    assert error["code"] == code, error
    return error["detail"]


def page(service, dataset, rows, **query):
    response = service.client.get(dataset["links"][rows], params=query)
    assert response.is_success, response.text
    return response.json()


def baskets(service, dataset, **query):
    rows = page(service, dataset, "transactions", limit=10_000, **query)["results"]
    return [(row["id"], row["items"]) for row in rows]
