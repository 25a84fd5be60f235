"""A data set's fingerprints, as the values of a bundle.

The first job with rules stores the fingerprints, once for all the data set's jobs. They stay until
the data set and all those jobs have been removed.
"""

import numpy as np
import pyarrow as pa
from pydantic import BaseModel

from app.store import Store, keys
from app.store.arrays import decode_integers, encode_integers
from app.store.bundles import Bundle, Draft
from basketry.fingerprints.model import Fingerprints


class _Metadata(BaseModel):
    key_columns: list[str]
    date_column: str | None


def are_stored(store: Store, dataset_id: str) -> bool:
    return bool(store.redis.exists(keys.fingerprints(dataset_id)))


def put(draft: Draft, fingerprints: Fingerprints) -> None:
    draft.put_array("contents", pa.array(fingerprints.contents))
    if fingerprints.keys is not None:
        draft.put_array("keys", pa.array(fingerprints.keys))
        draft.put_array("sketches", pa.array(fingerprints.sketches))
    if fingerprints.days is not None:
        draft.put_array("days", encode_integers(fingerprints.days))
    about = _Metadata(key_columns=fingerprints.key_columns, date_column=fingerprints.date_column)
    draft.put("about", memoryview(about.model_dump_json().encode()))


def get(store: Store, dataset_id: str) -> Fingerprints:
    bundle = Bundle(store, keys.fingerprints(dataset_id))
    about = _Metadata.model_validate_json(bundle.get("about")[0])
    return Fingerprints(
        contents=bundle.get_arrays("contents")[0].to_numpy(),
        key_columns=about.key_columns,
        keys=bundle.get_arrays("keys")[0].to_numpy() if about.key_columns else None,
        sketches=bundle.get_arrays("sketches")[0].to_numpy() if about.key_columns else None,
        date_column=about.date_column,
        days=decode_integers(bundle.get_arrays("days")[0], np.int32) if about.date_column else None,
    )
