import gzip
import io

import fastexcel
import httpx
import openpyxl
import psutil
import pytest

from tests.results.readers import DOWNLOADS, assert_download_holds, problem

ODD_NAMES = [
    "salt, fine",
    'say "hi"',
    "back\\slash\\",
    "{braces}",
    "=cmd|' /C calc'!A0",
    "@ITEM=1=x #SUP: 2",
    "<script>&amp;]]>",
    "crème 茶 🍵",
    "tab\there\u2028too",
    "_x0041_x0042_",
    "007",
]


def mine_pairs(service, names):
    baskets = [[name, "tea"] for name in names] + [["tea", "jam"]]
    job = service.mine(baskets, min_count=1, min_confidence=0.5)
    assert {row["items"][0] for row in service.rows(job, max_length=1)} == {*names, "tea", "jam"}
    return job


def assert_survives(service, job, name, **query):
    expected = service.rows(job, name.partition(".")[0], **query)
    assert expected
    assert_download_holds(service, job, name, expected, **query)


@pytest.mark.parametrize("name", DOWNLOADS)
def test_every_download_is_filtered_and_sorted(service, small_job, name):
    measures = {"measures": "all"} if name.startswith("rules") else {}
    assert_survives(service, small_job, name, min_count=5, sort="-length", **measures)


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_download_with_no_rows_is_a_whole_file(service, small_job, name):
    nothing_frequent = service.mine(["a", "b"], min_support=0.9, min_confidence=0.5)
    assert_download_holds(service, nothing_frequent, name, [], sort="count")
    assert_download_holds(service, small_job, name, [], min_count=1000, sort="count")


@pytest.mark.parametrize("name", DOWNLOADS[5:])
def test_a_download_spans_chunks(service, large_job, name):
    assert_survives(service, large_job, name, consequent_contains="a", max_consequent_length=1)


@pytest.mark.parametrize("name", DOWNLOADS)
def test_a_download_can_be_cut_to_its_first_rows(service, small_job, name):
    for query in ({}, {"sort": "-length", "min_count": 5, "max_per_item": 9}):
        rows = service.rows(small_job, name.partition(".")[0], **query)
        assert_download_holds(service, small_job, name, rows[:7], **query, limit=7)


@pytest.mark.parametrize("sort", ["", "-lift"])
def test_a_limit_counts_across_chunks(service, large_job, sort):
    lines = service.download(large_job, "rules.csv", sort=sort).splitlines()
    first = service.download(large_job, "rules.csv", sort=sort, limit=70_000)
    assert first.splitlines() == lines[:70_001]


def test_a_sheet_shows_numbers_as_people_read_them(service, small_job):
    content = service.download(small_job, "rules.xlsx", measures="p_value", limit=1)
    header, row = openpyxl.load_workbook(io.BytesIO(content)).active.rows
    formats = {name.value: cell.number_format for name, cell in zip(header, row, strict=True)}
    names = ["antecedent", "count", "confidence", "lift", "p_value"]
    assert [formats[name] for name in names] == ["General", "#,##0", "0.0%", "#,##0.00", "0.0E+00"]


def test_odd_names_survive_every_download(service):
    job = mine_pairs(service, ODD_NAMES)
    for name in DOWNLOADS:
        assert_survives(service, job, name)


@pytest.mark.parametrize(
    ("odd", "unfit"),
    [
        ("two\r\nlines", "itemsets.txt"),
        ("bell\x07\uffff!", "rules.pmml"),
        ("🍵" * 16_382, "rules.xlsx itemsets.xlsx"),
    ],
    ids=["line break", "control character", "too long"],
)
def test_a_name_that_a_format_cannot_hold_is_refused_where_it_occurs(service, odd, unfit):
    job = mine_pairs(service, [odd + "ab"])
    for name in DOWNLOADS:
        if name in unfit:
            assert problem(service, job, name)["code"] == "unfit_format"
            assert_survives(service, job, name, contains="jam")
        else:
            assert_survives(service, job, name)


def test_a_comma_inside_a_name(service):
    job = service.mine('"salt, fine",tea\ntea,jam\n', min_count=1, min_confidence=1)
    assert service.download(job, "itemsets.csv", contains="salt, fine").decode().splitlines() == [
        "items,count,support",
        r'"{salt\, fine}",1,0.5',
        r'"{salt\, fine,tea}",1,0.5',
    ]
    assert len(service.rows(job, max_length=1)) == 3
    for name in DOWNLOADS:
        assert_survives(service, job, name)


def test_spmf_text_has_single_words_as_they_are(service):
    job = service.mine("2 10\n2 10\n2\n", min_count=2)
    assert service.download(job, "itemsets.txt") == b"2 #SUP: 3\n10 #SUP: 2\n2 10 #SUP: 2\n"


def test_a_second_spreadsheet_reader_sees_every_row(service, small_job):
    sheet = fastexcel.read_excel(service.download(small_job, "rules.xlsx")).load_sheet("rules")
    lifts = [rule["lift"] for rule in service.rows(small_job, "rules")]
    assert sheet.to_arrow()["lift"].to_pylist() == lifts


def test_a_sheet_states_its_true_size(service, small_job):
    content = service.download(small_job, "itemsets.xlsx", limit=7)
    assert openpyxl.load_workbook(io.BytesIO(content), read_only=True).active.max_row == 8


def test_more_rows_than_a_sheet_holds_are_refused(service):
    job = service.mine([[*"abcdefghijklmnopqrst"], ["z"]], min_count=1)
    assert "1,048,576 rows" in problem(service, job, "itemsets.xlsx")["detail"]
    assert_survives(service, job, "itemsets.xlsx", min_length=19)


@pytest.mark.parametrize(
    ("accepted", "encoding"),
    [("gzip", "gzip"), ("br, GZIP;q=0.5", "gzip"), ("gzip;q=0.0, br", None), ("identity", None)],
)
def test_text_is_gzipped_where_the_client_asks(service, small_job, accepted, encoding):
    address = f"/v1/jobs/{small_job['id']}/rules.csv"
    with service.client.stream("GET", address, headers={"Accept-Encoding": accepted}) as response:
        sent = b"".join(response.iter_raw())
    assert response.headers.get("content-encoding") == encoding
    assert response.headers["content-disposition"].endswith('-rules.csv"')
    assert (gzip.decompress(sent) if encoding else sent) == service.download(small_job, "rules.csv")


@pytest.mark.parametrize("name", DOWNLOADS[5:])
def test_the_same_request_gives_the_same_bytes(service, name):
    baskets = ["abc", "ab", "bc"]
    jobs = [
        service.mine(order, min_count=1, min_confidence=0) for order in (baskets, baskets[::-1])
    ]
    assert service.download(jobs[0], name) == service.download(jobs[1], name)


def test_deleting_a_result_breaks_its_download(service):
    job = service.mine([[f"sparkling water {n}" for n in range(19)]], min_count=1)
    address, plain = f"/v1/jobs/{job['id']}", {"Accept-Encoding": "identity"}
    with service.client.stream("GET", f"{address}/itemsets.csv", headers=plain) as response:
        assert response.status_code == 200
        assert service.client.delete(address).is_success
        with pytest.raises(httpx.TransportError):
            response.read()


def test_long_names_that_few_rows_hold_do_not_fill_the_apis_memory(start_service):
    service, long_names = start_service(), [letter * 200_000 for letter in "stuvwxyz"]
    job = service.mine([list("abcdefghijklmn"), *([name] for name in long_names)], min_count=1)
    api = psutil.Process(service.api.pid)
    before = api.memory_info().rss
    assert service.download(job, "itemsets.csv").count(b"\n") == 2**14 + len(long_names)
    assert api.memory_info().rss - before < 100 * 2**20
