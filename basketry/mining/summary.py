"""A mining job's summary, with the compression that its algorithm reached."""

from basketry.fields import Documented
from basketry.mining.parameters import Algorithm
from basketry.summaries import Summary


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


class MiningSummary(Summary):
    min_count: int
    """The threshold as a count. With `top_k`, the count of the last itemset."""
    algorithm: Algorithm
    """The algorithm that ran."""
    itemsets: int
    """The number of itemsets found."""
    rules: int | None
    """The number of rules made, or null if none were asked for."""
    family_size: int | None = None
    """With findings or a corrected `max_p_value`: how many sets or rules the search could have
    tested, of the lengths in `critical_values`."""
    critical_values: dict[int, float] | None = None
    """For each length up to the longest found, the p-value that is then significant. `holm` and
    `fdr` may pass somewhat more."""
    searched_length: int | None = None
    """If the search for findings passed its budget: the length up to which it was finished. Null
    if the search was whole."""
    compression: Compression
    shards: int = 1
    """The number of parts that the search ran in."""
