"""What a finished job tells about itself."""

from typing import Literal

from pydantic import Field

from basketry.fields import Documented
from basketry.hints import Hinted


class Seconds(Documented):
    read: float = 0
    """Parsing the file, or loading the data set."""
    mine: float = 0
    """From baskets to ordered itemsets."""
    rules: float = 0
    """Making the rules."""
    store: float = 0
    """Writing to Redis."""


class Summary(Hinted):
    """What every kind's `result` has."""

    transactions: int
    """The number of transactions in the job's selection."""
    seconds: Seconds = Field(default_factory=Seconds)


Stage = Literal["queued", "read", "mine", "rules", "store"]
