"""The spelling kernel, against plain string operations."""

import random

import numpy as np
import pyarrow as pa
import pytest

from basketry.kernels.constants import CODE_TYPES
from basketry.kernels.masks import masks_of
from basketry.results.exports import text
from basketry.results.exports.text import (
    Cells,
    NumberStyle,
    mask_byte_pieces,
    number_cells,
    render_rows,
)

NUMBERS = [0.0, 1.0, -2.5, 1 / 3, 5e-324, 1e-7, 1e22, np.inf, np.nan]


@pytest.mark.parametrize("seed", range(24))
def test_rows_are_spelt_whole_whatever_the_size_of_a_part(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(text, "_PART_BYTES", rng.choice([33, 100, 2**16]))
    names = ["é" * rng.choice([0, 1, 7, 8, 40]) + str(code) for code in range(9)]
    pieces = pa.array([f"{name}; " for name in names], pa.large_string())
    rows, run = rng.choice([1, 3000]), rng.choice([1, 400])
    sides = [
        [sorted(rng.sample(range(9), rng.randint(0, 6))) for _ in range(rows + 2)] for _ in "lr"
    ]
    left, right = (
        pa.array(side, pa.list_(pa.from_numpy_dtype(rng.choice(CODE_TYPES))))[2:] for side in sides
    )
    numbers = np.repeat(rng.choices(NUMBERS, k=rows), run)[:rows]
    counts = (np.arange(rows) // rng.choice([run, 399])).astype(np.int32)
    style = NumberStyle("huge", "", *rng.choice([("", ""), ("<", ">")]))

    parts = [
        *("{", Cells(mask_byte_pieces(pieces), pa.array(masks_of(left)), trim=2), "}", "→"),
        *(Cells(pieces, right, trim=2), "|", number_cells(counts, style), "|"),
        *(Cells(pieces, left, trim=2), "|", number_cells(numbers, style), "\n"),
    ]
    texts = [bytes(part).decode() for part in render_rows(parts)]

    assert all(part.endswith("\n") for part in texts)
    lines = "".join(texts).splitlines()
    for row, (line, count, number) in enumerate(zip(lines, counts, numbers, strict=True)):
        one, other = ("; ".join(names[code] for code in side[row + 2]) for side in sides)
        start, _, last = line.rpartition("|")
        assert start == f"{{{one}}}→{other}|{style.before}{count}{style.after}|{one}"
        if np.isfinite(number):
            digits = last[len(style.before) : len(last) - len(style.after)]
            assert (float(digits), digits.isdigit()) == (number, False)
        else:
            assert last == ("" if np.isnan(number) else "huge")
