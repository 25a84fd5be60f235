"""What a comparison's row shows, in one word."""

from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from basketry.arrays import Floats, Int64s

Verdict = Literal["stronger", "weaker", "unclear", "too_few", "not_sold", "untested"]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)

SIGNIFICANCE = 0.05
# With fewer baskets than this, a test that finds no change says little.
FEW_BASKETS = 20


def verdicts(batch: pa.RecordBatch, changes: Floats) -> Int64s:
    """Positions in VERDICTS. `changes` are those of the confidence, from the baseline."""

    def column(name: str) -> Floats:
        if name not in batch.schema.names:
            return np.zeros(len(batch))
        return np.asarray(batch[name].to_numpy(zero_copy_only=False), np.float64)

    p_values = column("adjusted_change_p_value")
    is_clear = p_values <= SIGNIFICANCE
    # A pair that avoids each other is the stronger, the less often its items meet.
    gains = np.where(column("excess") < 0, -changes, changes)
    # The first that holds decides.
    conditions: dict[Verdict, np.ndarray] = {
        "not_sold": column("other_lacks_item") > 0,
        "stronger": is_clear & (gains > 0),
        "weaker": is_clear & (gains < 0),
        "too_few": column("other_antecedent_count") < FEW_BASKETS,
        "untested": np.isnan(p_values),
    }
    positions = [VERDICTS.index(verdict) for verdict in conditions]
    return np.select(list(conditions.values()), positions, VERDICTS.index("unclear"))
