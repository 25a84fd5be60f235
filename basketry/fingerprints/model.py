"""What is kept of a data set's transactions, to recognise them in another data set."""

from dataclasses import dataclass

from basketry.arrays import Int32s, UInt32s, Words

NO_DAY = 0


@dataclass(frozen=True)
class Fingerprints:
    """Each array has an entry for each transaction. They are stored, so no hash may change."""

    # A hash of its set of items and its weight.
    contents: UInt32s
    # With keys: their columns' names in lower case, a hash of the key, and a Bloom filter of the
    # items, which changes little when an invoice is amended.
    key_columns: list[str]
    keys: Words | None
    sketches: UInt32s | None
    # With dates: their column's name in lower case, and the days since 1900, or NO_DAY.
    date_column: str | None
    days: Int32s | None

    def __len__(self) -> int:
        return len(self.contents)
