"""What a finished job tells about itself."""

from pydantic import BaseModel, ConfigDict, Field


class Documented(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class VectorForms(Documented):
    original: int
    """Vectors built that keep the transactions holding the itemset."""
    complement: int
    """Vectors built that keep the transactions lacking it."""


class IntersectionCases(Documented):
    both_original: int
    """Case 1: AND."""
    mixed: int
    """Case 2: AND-NOT."""
    both_complement: int
    """Case 3: OR, by De Morgan's law."""


class HashLevel(Documented):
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


class Compression(Documented):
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


class Seconds(Documented):
    read: float = 0
    """Parsing the file, or loading the data set."""
    mine: float = 0
    """From baskets to ordered itemsets."""
    rules: float = 0
    """Making the rules."""
    store: float = 0
    """Writing to Redis."""


class Summary(Documented):
    """What every kind's `result` has."""

    transactions: int
    """The number of transactions in the job's selection."""
    seconds: Seconds = Field(default_factory=Seconds)
    hints: list[str] = []
    """What is worth knowing of the result, such as why it is empty."""
