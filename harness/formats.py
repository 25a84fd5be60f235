"""Generated baskets written out in each layout and format that Basketry reads."""

import gzip
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import xlsxwriter

from harness import data

INVOICE_OPTIONS = {"transaction_column": "InvoiceNo", "item_column": "Description"}
_PLAIN = pyarrow.csv.WriteOptions(quoting_style="none", quoting_header="none")


def invoices(rows, seed):
    """A sales export with an item a row, of about 100 bytes each."""
    dice = np.random.default_rng(seed)
    owners, items = data.shopping(dice, rows // 15, items=4000, loose=12, patterns=1)
    order = np.argsort(owners, kind="stable")[:rows]
    owners, items = owners[order], items[order]
    return pa.table(
        {
            "InvoiceNo": 500_000 + owners,
            "StockCode": 20_000 + items,
            "Description": _labelled("HAND PAINTED CERAMIC STORAGE JAR NO ", items),
            "Quantity": dice.integers(1, 25, len(items)),
            "InvoiceDate": np.datetime64("2026-01-01T08:00:00") + owners * 600,
            "UnitPrice": (items % 900 + 99) / 100,
            "CustomerID": 12_000 + owners * 7919 % 4000,
            "Country": pa.repeat("United Kingdom", len(items)),
        }
    )


def write_csv(table, path):
    pyarrow.csv.write_csv(table, path, _PLAIN)


def _labelled(prefix, numbers):
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")


def _baskets(table):
    by_invoice = table.group_by("InvoiceNo").aggregate([("Description", "distinct")])
    return by_invoice["Description_distinct"].to_pylist()


def _survey(table):
    """About as many cells as the table has, in 30 columns of a few values each."""
    _, items = data.survey(np.random.default_rng(len(table)), len(table) // 4)
    return items.reshape(-1, 30).T


def _attributes(table):
    return pa.table({f"q{n}": _labelled("a", cells) for n, cells in enumerate(_survey(table))})


def _lines(path, lines):
    path.write_text("\n".join(lines) + "\n")


def _onehot(table, path):
    write_csv(pa.table({f"item{n}": cells % 2 for n, cells in enumerate(_survey(table))}), path)


def _arff(table, path):
    table = _attributes(table)
    values = {name: ",".join(table[name].unique().to_pylist()) for name in table.column_names}
    header = ["@relation survey", *(f"@attribute {n} {{{v}}}" for n, v in values.items()), "@data"]
    _lines(path, header + pc.binary_join_element_wise(*table.columns, ",").to_pylist())


def _gzip(table, path):
    write_csv(table, path)
    path.write_bytes(gzip.compress(path.read_bytes(), compresslevel=3))


def _zip(table, path):
    write_csv(table, path)
    text = path.read_bytes()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        archive.writestr("invoices.csv", text)


def _cp1252(table, path):
    write_csv(table, path)
    path.write_bytes(path.read_text().replace("CERAMIC", "CÉRAMIQUE").encode("cp1252"))


def _xlsx(table, path):
    # A tenth of the rows, since writing a sheet is slow.
    rows = table.slice(0, len(table) // 10).to_pylist()
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([table.column_names, *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(row))


def _json_lines(table, path):
    table.to_pandas().to_json(path, orient="records", lines=True, date_format="iso")


def _list_cells(table, path):
    cells = [",".join(basket) for basket in _baskets(table)]
    pyarrow.csv.write_csv(pa.table({"id": range(len(cells)), "items": cells}), path)


# name: (writes the invoices, or other data of their size, to a path; the read options)
FORMATS = {
    "Long CSV": (write_csv, INVOICE_OPTIONS),
    "Long CSV, no options": (write_csv, {}),
    "Long CSV, where": (write_csv, INVOICE_OPTIONS | {"where": "Quantity>1"}),
    "Long CSV, cp1252": (_cp1252, INVOICE_OPTIONS),
    "Long CSV, gzip": (_gzip, INVOICE_OPTIONS),
    "Long CSV, zip": (_zip, INVOICE_OPTIONS),
    "Long Parquet": (pyarrow.parquet.write_table, INVOICE_OPTIONS),
    "Long JSON Lines": (_json_lines, INVOICE_OPTIONS),
    "Long xlsx": (_xlsx, INVOICE_OPTIONS),
    "Baskets CSV": (lambda table, path: _lines(path, map(",".join, _baskets(table))), {}),
    "Baskets JSON": (lambda table, path: path.write_text(json.dumps(_baskets(table))), {}),
    "Lists in cells": (_list_cells, {"items_column": "items"}),
    "One-hot CSV": (_onehot, {"layout": "onehot"}),
    "Attributes CSV": (lambda t, path: write_csv(_attributes(t), path), {"layout": "attributes"}),
    "ARFF": (_arff, {}),
}
