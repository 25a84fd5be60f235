"""A data set tells all the files that it was made from, even once its bases are gone."""

from tests.datasets.common import LONG
from tests.datasets.test_building import NEXT_DAY, SALES


def test_sources_and_the_title_cover_the_bases(service):
    def add(base, *files, **options):
        parts = [(field, (name, content)) for field, name, content in files]
        fields = options | ({"base_id": base["id"]} if base else {})
        dataset = service.client.post("/v1/datasets?wait=60", data=fields, files=parts).json()
        assert dataset["status"] == "ready", dataset
        if base:
            assert service.client.delete(base["links"]["self"]).status_code == 204
        return dataset

    catalog = "sku,aisle\nA1,Hot\nB2,Sweet\n"
    first = add(None, ("file", "march.csv", SALES), ("catalog", "old.csv", catalog), **LONG)
    second = add(first, ("file", "april.csv", NEXT_DAY), overlap="replace")
    third = add(second, ("catalog", "new.csv", catalog))
    assert third["filename"] == "march.csv, april.csv"
    assert third["first_options"]["item_column"] == LONG["item_column"]
    assert "overlap" not in third["first_options"]
    assert [tuple(source.values()) for source in third["sources"]] == [
        ("file", "march.csv", len(SALES.encode())),
        ("file", "april.csv", len(NEXT_DAY.encode())),
        ("catalog", "new.csv", len(catalog)),
    ]
    more = [("file", f"{month}.csv", NEXT_DAY) for month in ("may", "june")]
    assert add(third, *more, overlap="replace")["filename"] == "march.csv and 3 more"
