"""Reads each download back as rows, with none of the code that wrote it."""

import csv
import io
import json
import math
import re
import tempfile
from xml.etree import ElementTree

import duckdb
import openpyxl
from openpyxl.utils.escape import unescape

SETS = ("items", "antecedent", "consequent", "labels", "antecedent_labels", "consequent_labels")
PMML = {"": "http://www.dmg.org/PMML-4_4"}


def _refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


def read_jsonl(content):
    return [json.loads(line, parse_constant=_refuse) for line in content.decode().splitlines()]


def _set(cell):
    assert (cell[0], cell[-1]) == ("{", "}")
    names = re.findall(r"(?:\\.|[^,\\])+", cell[1:-1], re.DOTALL)
    return [re.sub(r"\\(.)", r"\1", name) for name in names]


def _value(name, cell):
    if name in ("segment", "verdict") or isinstance(cell, bool):
        return cell
    if cell in ("true", "false"):
        return cell == "true"
    return float(cell) if cell not in ("", None) and math.isfinite(float(cell)) else None


def _rows(header, lines, read_set):
    return [
        {
            name: read_set(cell) if name in SETS else _value(name, cell)
            for name, cell in zip(header, line, strict=True)
        }
        for line in lines
    ]


def read_csv(content):
    header, *lines = csv.reader(io.StringIO(content.decode(), newline=""), strict=True)
    return _rows(header, lines, _set)


def read_xlsx(content):
    sheet = openpyxl.load_workbook(io.BytesIO(content)).active
    assert all(cell.data_type != "f" for row in sheet.rows for cell in row)
    header, *lines = sheet.values
    return _rows(header, lines, lambda cell: _set(unescape(cell)))


def read_parquet(content):
    with tempfile.NamedTemporaryFile() as file, duckdb.connect() as database:
        file.write(content)
        file.flush()
        table = database.read_parquet(file.name)
        return _rows(table.columns, table.fetchall(), list)


def read_txt(content):
    lines = content.decode().split("\n")[:-1]
    names, labels = (
        dict(line.split("=", 2)[1:] for line in lines if line.startswith(start))
        for start in ("@ITEM=", "@LABEL=")
    )
    rows = []
    for line in (line for line in lines if not line.startswith("@")):
        words, count, value = re.fullmatch(r"(.*) #SUP: (\d+)(?: #UTIL: (.*))?", line).groups()
        rows.append(
            {"items": [names[w] if names else w for w in words.split()], "count": int(count)}
            | ({"value": float(value)} if value else {})
            | ({"labels": [labels[word] for word in words.split()]} if labels else {})
        )
    return rows


def read_pmml(content):
    model = ElementTree.fromstring(content).find("AssociationModel", PMML)
    order = ["MiningSchema", "Item", "Itemset", "AssociationRule"]
    tags = [child.tag.partition("}")[2] for child in model]
    assert tags == sorted(tags, key=order.index)

    names = {item.get("id"): item.attrib for item in model.findall("Item", PMML)}
    sets = {
        itemset.get("id"): [names[reference.get("itemRef")] for reference in itemset]
        for itemset in model.findall("Itemset", PMML)
    }
    rules = []
    for rule in model.findall("AssociationRule", PMML):
        cells = rule.attrib | {more.get("name"): more.get("value") for more in rule}
        header = [name.replace("affinity", "jaccard") for name in cells]
        rules += _rows(header, [cells.values()], lambda id: [item["value"] for item in sets[id]])
        for side in ("antecedent", "consequent"):
            if labels := [
                item["mappedValue"] for item in sets[cells[side]] if "mappedValue" in item
            ]:
                rules[-1][f"{side}_labels"] = labels
    declared = [int(model.get(f"numberOf{what}")) for what in ("Items", "Itemsets", "Rules")]
    assert declared == [len(names), len(sets), len(rules)]
    return rules


READERS = {
    "csv": read_csv,
    "jsonl": read_jsonl,
    "parquet": read_parquet,
    "xlsx": read_xlsx,
    "txt": read_txt,
    "pmml": read_pmml,
}
DOWNLOADS = [
    *(f"itemsets.{extension}" for extension in READERS if extension != "pmml"),
    *(f"rules.{extension}" for extension in READERS if extension != "txt"),
]


def assert_download_holds(service, job, name, expected, **query):
    """The download has these rows, as far as its format has their columns."""
    extension = name.partition(".")[2]
    lacks = {"txt": {"support"}, "pmml": {"count", "antecedent_count", "consequent_count"}}
    left_out = lacks.get(extension, ())
    assert READERS[extension](service.download(job, name, **query)) == [
        {column: value for column, value in row.items() if column not in left_out}
        for row in expected
    ]


def read_pages(service, job, table, **query):
    """The rows of every page, each of which must tell the same, true total."""
    pages = [json.loads(service.download(job, table, **query))]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(json.loads(service.download(job, table, **query, cursor=cursor)))
        assert pages[-1]["results"]
    rows = [row for page in pages for row in page["results"]]
    assert {page["total"] for page in pages} == {len(rows)}
    return rows


def problem(service, job, name, status=422, **query):
    response = service.client.get(f"/v1/jobs/{job['id']}/{name}", params=query)
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()
