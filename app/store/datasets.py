"""A data set's baskets and columns, as the values of a bundle."""

import numpy as np
import pyarrow as pa

from app.domain.baskets import Baskets
from app.store import Store
from app.store.arrays import narrowed, offsets_from
from app.store.bundles import Bundle, Draft


def put_baskets(draft: Draft, baskets: Baskets) -> None:
    draft.put_array("sizes", narrowed(np.diff(baskets.offsets)))
    draft.put_array("items", narrowed(baskets.items))
    draft.put_array("item_counts", pa.array(baskets.item_counts))
    draft.put_array("names", baskets.names)


def get_baskets(store: Store, dataset_id: str) -> Baskets:
    bundle = Bundle(store, dataset_id, "baskets")
    sizes, items, item_counts, names = bundle.get_arrays("sizes", "items", "item_counts", "names")
    return Baskets(
        offsets=offsets_from(sizes, np.int64),
        items=items.to_numpy().astype(np.int32),
        item_counts=item_counts.to_numpy().astype(np.int64),
        names=names,
    )
