"""Public exports, read and mined through HTTP."""

import json


def test_each_file_gives_its_expected_result_with_its_options_and_without(service, shared_data):
    for row in json.loads((shared_data / "expected-real.json").read_text()):
        path = shared_data / row["file"]
        dataset = service.upload(path, **row["options"])
        assert dataset["status"] == "ready", dataset
        assert (dataset["transactions"], dataset["items"]) == (row["transactions"], row["items"])
        counts = service.itemsets(service.mine(dataset, min_count=row["min_count"]))
        assert (len(counts), sum(counts.values())) == (row["itemsets"], row["sum_of_counts"])

        if "without_options" in row:
            bare = service.upload(path)
            if bare["status"] == "ready":
                assert "same" in row["without_options"]
                assert service.itemsets(service.mine(bare, min_count=row["min_count"])) == counts
            else:
                assert bare["error"]["code"] == "ambiguous_file"
                assert row["options"] in bare["error"]["choices"]


def test_an_export_with_codes_and_names_says_how_to_choose(service, shared_data):
    for name in "latin1", "semicolon":
        detail = service.upload(shared_data / f"real/OnlineRetail_{name}.csv")["error"]["detail"]
        for item in "Description", "StockCode":
            assert f"transaction_column=InvoiceNo and item_column={item} " in detail
