"""The VBM paper's worked examples, on the kernels that jobs run.

Each runs twice: with a transaction for each of the paper's bits, and with a whole word for each,
so that the cutting of words is tested as well.
"""

import random

import numba
import numpy as np
import pytest

from basketry.kernels.constants import END
from basketry.kernels.memory import new_records
from basketry.mining.rows import RankedRows
from basketry.mining.vbm.bit_planes import build_vectors_for_all_rows, max_vector_words, new_layout
from basketry.mining.vbm.vectors import Vector, intersect, joint_count, new_arena
from tests.mining.support import as_counts, itemset_rows, mine

TRANSACTIONS = 15
SCALES = pytest.mark.parametrize("scale", [1, 64])


@numba.njit
def intersect_first_two(arena, vectors):
    vectors[2].count = joint_count(arena, vectors[0], vectors[1])
    intersect(arena, vectors[0], vectors[1], vectors[2])


def build(columns, weights=None):
    """The arena and vectors of items whose plain bits are these strings."""
    holds = np.array([[bit == "1" for bit in column] for column in columns]).T
    weights = np.ones(len(holds), np.int64) if weights is None else np.array(weights)
    rows = [[*np.flatnonzero(row), END] for row in holds]
    offsets = np.cumsum([0, *map(len, rows)])
    rows = RankedRows(offsets[:-1], offsets[1:] - 1, np.concatenate(rows).astype(np.int32), weights)
    width = max_vector_words(len(weights), int(weights.sum()))
    arena, vectors = new_arena(5 * width, width), new_records(Vector, 3)
    build_vectors_for_all_rows(
        rows, weights @ holds, new_layout(width), arena, vectors, to_the_bit=True
    )
    return arena, vectors


def stretched(bits, scale):
    return "".join(bit * scale for bit in bits)


def plain(flag, rem, data):
    bits = ("0" * rem + data).ljust(TRANSACTIONS, "0")
    return bits.translate(str.maketrans("01", "10")) if flag else bits


def as_in_paper(arena, vector, scale):
    words = arena.words[vector["at"] :][: vector["end"] - vector["rem"]]
    assert words[0], "a word of zeros was kept"
    assert words[-1], "a word of zeros was kept"
    bits = "0" * 64 * vector["rem"] + "".join(f"{word:064b}"[::-1] for word in words)
    bits = bits[::scale].rstrip("0")
    return vector["flag"], bits.index("1"), bits.lstrip("0")


@SCALES
@pytest.mark.parametrize(
    ("bits", "compressed"),
    [
        ("000111001000000", (0, 0b11, "111001")),
        ("110101001111111", (1, 0b10, "101011")),
        ("111111101111000", (1, 0b111, "10000111")),
        ("000000000010111", (0, 0b1010, "10111")),
    ],
)
def test_figure_3_compression(bits, compressed, scale):
    arena, vectors = build([stretched(bits, scale)])
    assert as_in_paper(arena, vectors[0], scale) == compressed


@SCALES
@pytest.mark.parametrize(
    ("left", "right", "result"),
    [
        pytest.param((0, 3, "111001"), (0, 7, "11010111"), (0, 8, "1"), id="figure 4"),
        pytest.param((0, 3, "111001"), (1, 7, "1000011"), (0, 3, "111001"), id="figure 5"),
        pytest.param((0, 3, "11100111"), (1, 2, "1110101"), (0, 5, "100011"), id="figure 6"),
        pytest.param((1, 3, "10101001"), (1, 4, "1100101"), (1, 3, "11101101"), id="V.C (a)"),
        pytest.param((1, 0, "1110111"), (1, 5, "1100101111"), (0, 3, "10001101"), id="V.C (b)"),
    ],
)
def test_intersections(left, right, result, scale):
    for operands in ((left, right), (right, left)):
        arena, vectors = build([stretched(plain(*operand), scale) for operand in operands])
        assert [as_in_paper(arena, vectors[side], scale) for side in (0, 1)] == list(operands)
        intersect_first_two(arena, vectors)
        assert as_in_paper(arena, vectors[2], scale) == result
        assert vectors[2]["count"] == plain(*result).count("1") * scale


def test_every_case_counts_weighted_rows():
    cases = set()
    for seed in range(300):
        rng = random.Random(seed)
        size = rng.choice([1, 63, 64, 65, 128, 129, 400])

        def column(rng=rng, size=size):
            start, stop = sorted(rng.choices(range(size + 1), k=2))
            middle = "".join(rng.choices("01", k=stop - start))
            return rng.choice("01") * start + middle + rng.choice("01") * (size - stop)

        left, right = column(), column()
        weights = rng.choices([1, 5, 64, 1000] if seed % 2 else [1], k=size)
        arena, vectors = build([left, right], weights)
        intersect_first_two(arena, vectors)
        both = zip(left, right, weights, strict=True)
        assert vectors[2]["count"] == sum(weight for x, y, weight in both if x == y == "1")
        cases.add(tuple(vectors["flag"]))
    assert cases == {(0, 0, 0), (0, 1, 0), (1, 0, 0), (1, 1, 0), (1, 1, 1)}


@pytest.mark.parametrize("as_published", [False, True])
def test_table_1(as_published):
    baskets = ["ACD", "ABDE", "BCE", "ABCD", "CDE", "ABCDE"]
    rows = itemset_rows(baskets, min_count=4, algorithm="vbm", as_published=as_published)
    expected = {"C": 5, "D": 5, "A": 4, "B": 4, "E": 4, "AD": 4, "CD": 4}
    assert as_counts(rows) == {frozenset(items): count for items, count in expected.items()}


def test_published_sizes_are_counted_to_the_bit():
    baskets = [list("abcdefgh" * (bit == "1")) for bit in "000111001000000"]
    request = {"min_count": 1, "max_length": 1, "algorithm": "vbm", "as_published": True}
    sizes = mine(baskets, **request).summary.compression
    # Eight vectors, each a flag, four bits of rem and six of data.
    assert (sizes.uncompressed_bytes, sizes.compressed_bytes) == (15, 11)
