"""What a finished search tells about itself."""

from pydantic import BaseModel, ConfigDict

from app.domain.parameters import Algorithm


class _Documented(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class VectorForms(_Documented):
    original: int
    """Vectors built that keep the transactions holding the itemset."""
    complement: int
    """Vectors built that keep the transactions lacking it."""


class IntersectionCases(_Documented):
    both_original: int
    """Case 1: AND."""
    mixed: int
    """Case 2: AND-NOT."""
    both_complement: int
    """Case 3: OR, by De Morgan's law."""


class HashLevel(_Documented):
    length: int
    """The length of this level's itemsets."""
    slots: int
    """The slots of the level's hash table, each with a valid bit."""
    candidates: int
    """The slots that were given a counter."""
    frequent: int
    """The frequent itemsets of this length."""
    pruned_late: int
    """Candidates dropped during the scan, once they could no longer reach the threshold."""
    transactions_left: int
    """The transactions that trimming left for the next level."""


class Compression(_Documented):
    uncompressed_bytes: int
    """VBM: a plain bit vector for each frequent itemset reached. DHP: a counter for every
    possible itemset of each level."""
    compressed_bytes: int
    """VBM: those itemsets' compressed vectors. DHP: valid bits, directories and counters."""
    percent_saved: float
    """How much smaller `compressed_bytes` is."""
    peak_bytes: int
    """VBM: the most vector memory in use at once. DHP: the largest level."""
    vectors: VectorForms | None = None
    """VBM only."""
    intersections: IntersectionCases | None = None
    """VBM only."""
    levels: list[HashLevel] | None = None
    """DHP only."""


class Seconds(_Documented):
    read: float = 0
    """Parsing the file, or loading the data set."""
    mine: float = 0
    """From baskets to ordered itemsets."""
    rules: float = 0
    """Making the rules."""
    store: float = 0
    """Writing to Redis."""


class MiningSummary(_Documented):
    transactions: int
    """The number of transactions in the data set."""
    min_count: int
    """The threshold as a count. With `top_k`, the count of the last itemset."""
    algorithm: Algorithm
    """The algorithm that ran."""
    itemsets: int
    """The number of itemsets found."""
    rules: int | None
    """The number of rules made, or null if none were asked for."""
    seconds: Seconds
    compression: Compression
    shards: int = 1
    """The number of parts that the search ran in."""
    hints: list[str] = []
    """Why a result is empty, or why the search was not split."""


class Rung(_Documented):
    min_support: float
    """The threshold as a share of the transactions."""
    min_count: int
    """The threshold as a count."""
    itemsets: int
    """The exact number of frequent itemsets at this threshold."""


class Ladder(_Documented):
    transactions: int
    """The number of transactions in the data set."""
    rungs: list[Rung]
    """From the highest support down."""
    stopped_at_min_count: int | None
    """The first threshold that the time budget did not cover, or null if it reached a count
    of 1."""
    seconds: Seconds
