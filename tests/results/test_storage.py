"""The compact forms that results are stored in."""

import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from app.settings import Settings
from app.store import Store, keys
from app.store.bundles import Draft
from app.store.results import DraftResult
from basketry.kernels.compiling import read_only
from basketry.kernels.constants import CODE_TYPES
from basketry.kernels.masks import MASK_ITEMS, masks_of
from basketry.kernels.packing import pack, pack_masks, unpack, unpack_masks
from basketry.kernels.sets import sets_of
from basketry.results.stored_table import put_table


def drifting_sets(rng, items, window):
    """Sets over a few items at a time, so that a block's slots run out every so often."""
    near, sets = rng.sample(range(items), window), []
    for _ in range(4000):
        if rng.random() < 0.02 and (new := rng.randrange(items)) not in near:
            near[rng.randrange(window)] = new
        sets.append(sorted(rng.sample(near, rng.randint(window // 2, window))))
    return sets


@pytest.mark.parametrize("kind", CODE_TYPES)
@pytest.mark.parametrize("window", [20, 40, MASK_ITEMS - 4])
def test_packed_sets_come_back_the_same(kind, window):
    sets = drifting_sets(random.Random(window), min(np.iinfo(kind).max + 1, 100_000), window)
    column = pa.array(sets, pa.list_(pa.from_numpy_dtype(kind)))[7:]
    codes = column.flatten().to_numpy()
    unpacked = unpack(pack(sets_of(column)), len(codes))
    assert unpacked.dtype == kind
    assert np.array_equal(unpacked, codes)


@pytest.mark.parametrize("rows", [1, 2, 4000])
@pytest.mark.parametrize("items", [9, 40, MASK_ITEMS])
def test_sets_of_few_items_come_back_in_either_form(items, rows):
    sets = drifting_sets(random.Random(items), items, items - 2)[:rows]
    column = pa.array(sets, pa.list_(pa.uint8()))
    masks, codes = [sum(1 << code for code in each) for each in sets], column.values.to_numpy()
    assert masks_of(column).tolist() == masks
    for packed in filter(None, [pack_masks(read_only(masks_of(column))), pack(sets_of(column))]):
        assert unpack_masks(packed, rows).tolist() == masks
        assert np.array_equal(unpack(packed, len(codes)), codes)


@pytest.mark.parametrize(
    "sets",
    [
        [sorted(random.Random(row).sample(range(5000), 6)) for row in range(5000)],
        [range(MASK_ITEMS)] * 500 + [range(MASK_ITEMS + 1)],
    ],
    ids=["sparse", "one set is too long"],
)
def test_sets_that_do_not_pack_are_left_as_they_are(sets):
    assert pack(sets_of(pa.array(map(list, sets), pa.list_(pa.uint16())))) is None


def test_a_dense_result_takes_a_third_of_its_items_and_counts(service, shared_data):
    job = service.mine(shared_data / "fimi" / "chess.dat", min_count=1598)
    stored = service.redis.hvals(keys.bundle(job["id"], "result"))
    table = pq.read_table(pa.BufferReader(service.download(job, "itemsets.parquet")))
    # A byte for each item and for each set's size, and two for its count.
    spelt_out = len(table["items"].combine_chunks().flatten()) + 3 * len(table)
    assert len(table) == 1_272_932
    assert sum(map(len, stored)) < spelt_out / 3


@pytest.mark.parametrize(
    "columns",
    [{"count": [2**31]}, {"count": [-1]}, {"count": [1.5]}, {"count": [1], "value": [2.0]}],
)
def test_a_column_that_is_not_as_declared_is_not_stored(service, columns):
    draft = Draft(Store(Settings(redis_url=service.redis_url)), "unsent")
    chunk = pa.record_batch({"items": [[1]], **columns})
    with pytest.raises(ValueError, match=r"2147483648|from 0 up|truncated|value"):
        put_table(DraftResult(draft), "itemsets", [chunk], transactions=1)
