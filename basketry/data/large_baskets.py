"""A hint for when a few outsized baskets, such as wholesale orders, decide what is found.

A basket's pairs grow with the square of its size, and so does its influence on the rules.
"""

from collections.abc import Iterator

import numpy as np

from basketry.arrays import Int64s
from basketry.hints import Hint

_ROUND_SIZES = (20, 30, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_MOST_OUTSIZED_SHARE = 0.05


def outsized_hints(by_size: Int64s, max_basket_size: int | None) -> Iterator[Hint]:
    """`by_size[n]` is the number of baskets of n items, before any was left out."""
    sizes = np.arange(len(by_size), dtype=np.float64)
    pairs = by_size * sizes * (sizes - 1)

    def shares(size: int) -> tuple[float, float]:
        """Of the baskets and of the pairs, in the baskets above this size."""
        above = slice(size + 1, None)
        return by_size[above].sum() / by_size.sum(), pairs[above].sum() / max(pairs.sum(), 1)

    def describe(size: int) -> tuple[str, dict[str, float]]:
        of_baskets, of_pairs = shares(size)
        count = int(by_size[size + 1 :].sum())
        description = (
            f"{count:,} {'basket' if count == 1 else 'baskets'} of over {size:,} items "
            f"({_percent(of_baskets)}), with {_percent(of_pairs)} of all pairs of items"
        )
        values = {"share_of_baskets": float(of_baskets), "share_of_pairs": float(of_pairs)}
        return description, {"baskets": count, "size": size, **values}

    if max_basket_size:
        if by_size[max_basket_size + 1 :].any():
            description, values = describe(max_basket_size)
            yield Hint(
                "outsized_baskets_left_out", f"max_basket_size left out {description}.", values
            )
        return
    size = next((size for size in _ROUND_SIZES if shares(size)[0] <= _MOST_OUTSIZED_SHARE), None)
    if size and shares(size)[1] > 1 / 2:
        description, values = describe(size)
        yield Hint(
            "outsized_baskets",
            f"A few outsized baskets hold most of the pairs: {description}. "
            f"Send max_basket_size={size} to see what holds without them.",
            values,
            change={"max_basket_size": size},
        )


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"
