"""A job's findings: the K sets that most exceed their expected count, each as one rule."""

import time
from contextlib import suppress
from dataclasses import replace

import numpy as np

from basketry.arrays import Floats, Int32s, Int64s
from basketry.chance.significance import fisher_p_value
from basketry.errors import LimitExceededError
from basketry.kernels.constants import END
from basketry.kernels.memory import thread_zeros
from basketry.kernels.sets import Sets, concatenate, list_column, sets_of
from basketry.kernels.threads import in_threads
from basketry.mining.customers import count_customers
from basketry.mining.database import BasketFacts, Database, narrowed_database
from basketry.mining.evidence import gather_evidence
from basketry.mining.finding_scores import (
    ANTECEDENT_COUNT,
    CONSEQUENT,
    EXCESS,
    SCORE,
    SCORE_COLUMNS,
    STEPS_ALLOWED,
    STEPS_TAKEN,
    STRENGTH_COLUMNS,
    UNROUNDED_SCORE,
    FindingScorer,
    score_sets,
)
from basketry.mining.itemsets import Miner
from basketry.mining.ordering import RequiredItems, sort_itemsets
from basketry.mining.related_items import NO_ADDED_ITEMS
from basketry.mining.rows import RankedRows, encode_rows, longest_row
from basketry.mining.subset_counts import new_counters
from basketry.mining.tree import (
    COUNT,
    FINDINGS,
    ITEM,
    LENGTH,
    SUBSTITUTES,
    Bounds,
    OverBudgetError,
    Tree,
)
from basketry.mining.vbm.miner import Search
from basketry.rules.critical_values import family_of_findings, log_levels_of_findings
from basketry.rules.growing import RuleBuffer
from basketry.rules.making import RulesWithCorrection
from basketry.rules.table import RuleTable

# The pairs of this many of the commonest items give the search its first threshold.
_PILOT_ITEMS = 128
# A search may count this many sets for each itemset that a job may hold.
_STEPS_PER_ITEMSET = 50
# With `best_effort`, the processor time that each thread may take.
_ATTEMPT_SECONDS = 2
_ATTEMPT_SECONDS_PER_ENTRY = 2e-7
# The wall-clock limit is this many times that, since threads may be idle or wait for a core.
_CLOCK_FACTOR = 4
# A p-value that is exactly on its level passes, though rounding may have raised it.
_ROUNDING = 1e-9
# Unrounded scores that agree to this many decimals are a tie.
_SCORE_DECIMALS = 6
_UNLIMITED_STEPS = 2**62


def find_findings(miner: Miner, facts: BasketFacts) -> RulesWithCorrection:
    """The rules' codes are the baskets' items."""
    top = min(miner.parameters.top_rules or 0, miner.resources.max_rules + 1)
    found = _FindingsSearch(miner, facts, top).findings()
    if found.searched_length and not miner.parameters.best_effort:
        raise LimitExceededError(
            "The search for findings passed its budget, which follows from BASKETRY_MAX_ITEMSETS. "
            "Very many sets are frequent and few stand out. Send max_length=2 or 3, a min_count, "
            "or a lower top_rules.",
            limit="BASKETRY_MAX_ITEMSETS",
        )
    if facts.customers is None:
        return found
    customers = count_customers(miner.baskets, facts.customers, found.rules.sets)
    columns = found.rules.optional_columns | {"customers": customers}
    return replace(found, rules=replace(found.rules, optional_columns=columns))


class _FindingsSearch:
    def __init__(self, miner: Miner, facts: BasketFacts, top: int) -> None:
        self._miner, self._baskets, self._parameters = miner, miner.baskets, miner.parameters
        self._is_negative = miner.parameters.direction == "negative"
        self._run = miner.resources
        self._top = top
        self._has_budget = False
        self._scorers: list[FindingScorer] = []
        self._rows: dict[int, RankedRows] = {}
        seconds = _ATTEMPT_SECONDS + _ATTEMPT_SECONDS_PER_ENTRY * len(miner.baskets.items)
        self._processor_deadline = time.process_time() + seconds * miner.resources.threads
        self._clock_deadline = time.monotonic() + seconds * _CLOCK_FACTOR
        self._database = miner.database
        if self._is_negative and len(miner.database.required):
            # An item that avoids the required one is in the baskets that lack it.
            unrequired = replace(miner.constraints, required=np.empty(0, np.int64))
            self._database = narrowed_database(miner.baskets, unrequired)
        self._evidence = gather_evidence(
            miner.baskets, facts, miner.parameters, self._database, miner.resources.threads
        )
        # The score that the K-th finding is known to reach.
        self._min_score = 1

    def findings(self) -> RulesWithCorrection:
        parameters, evidence = self._parameters, self._evidence[0]
        shortest = max(2, parameters.min_length, len(self._database.required))
        longest = min(parameters.max_length or END, 2 if self._is_negative else END)
        lengths = [longest]
        if evidence.is_matched or evidence.has_customers or evidence.ranks_by_money:
            # These bounds prune less, so short sets go first and raise the minimum score.
            lengths = sorted({min(length, longest) for length in (shortest, shortest + 1, END)})
        found, finished = None, shortest - 1
        with suppress(OverBudgetError):
            self._run_pilot(longest)
            for length in lengths:
                found, finished = self._findings_up_to(length), length
        if found is None and shortest == 2 and parameters.best_effort:
            with suppress(OverBudgetError):
                found, finished = self._findings_up_to(2), 2
        if found is None:
            found = self._as_rules(concatenate([]), np.empty(0, np.int32), *_new_scores(0))
        return replace(found, searched_length=None if finished >= longest else finished)

    def _run_pilot(self, longest: int) -> None:
        if len(self._database.required) < 2:
            ranks = min(len(self._database.ranked), _PILOT_ITEMS)
            self._min_score = max(1, self._search(ranks, min(2, longest)).last_score)

    def _findings_up_to(self, longest: int) -> RulesWithCorrection:
        # A set's excess times the transactions is below its count, or its rarer item's, times this.
        commonest = self._database.counts.max(initial=1)
        factor = commonest if self._is_negative else self._baskets.transactions
        excess_score = 1 if self._evidence[0].ranks_by_money else self._min_score
        least = max(-(-excess_score // int(factor)), self._miner.min_count)
        tree = self._search(self._database.frequent(least), longest)
        found = _pairs(tree, self._database) if self._is_negative else self._sets(tree, longest)
        min_score = max(self._min_score, tree.last_score)
        rules = self._best_rules(*found, min_score)
        # Only now, since a search that is given up has scores that shorter sets may not reach.
        self._min_score = min_score
        return rules

    def _report_and_check_deadline(self, stage: str, fraction: float) -> None:
        self._run.report("rules", fraction)
        is_late = time.process_time() > self._processor_deadline
        is_late |= time.monotonic() > self._clock_deadline
        if self._parameters.best_effort and self._has_budget and is_late:
            for scorer in self._scorers:
                scorer.steps[STEPS_ALLOWED] = 0

    def _search(self, ranks: int, longest: int) -> Tree:
        """The sets of this many of the commonest items, with the required ones."""
        database, parameters, required = self._database, self._parameters, self._database.required
        shortest = max(2, parameters.min_length)
        # Pairs are always finished.
        self._has_budget = longest > 2
        has_floor = parameters.min_count or parameters.min_support
        bounds = Bounds(
            target=SUBSTITUTES if self._is_negative else FINDINGS,
            min_count=self._miner.min_count if has_floor or not self._is_negative else 0,
            min_length=shortest - len(required),
            max_length=longest - len(required),
            budget=self._run.max_itemsets,
            top=self._top,
            min_score=self._min_score,
        )
        if ranks not in self._rows:
            rows = encode_rows(database.baskets, database.ranked[:ranks], self._run.threads)
            self._rows = {ranks: rows}
        rows = self._rows[ranks]
        self._scorers = self._new_scorers(ranks, min(longest, longest_row(rows) + len(required)))
        tasks = np.arange(ranks if max(1, bounds.min_length) <= bounds.max_length else 0)
        counts, transactions = database.counts[:ranks], database.baskets.transactions
        search = Search(rows, counts, transactions, bounds, tasks, scorers=self._scorers)
        return search.tree(replace(self._run, report=self._report_and_check_deadline))

    def _new_scorers(self, ranks: int, longest: int) -> list[FindingScorer]:
        baskets, constraints, database = self._baskets, self._miner.constraints, self._database
        searched = np.append(database.ranked[:ranks], database.required)
        items = np.full(len(baskets.names), -1)
        items[searched] = searched
        # Splitting a pair needs only the items' counts.
        counters = new_counters(baskets if longest > 2 else None, items, None, self._run.threads)
        followers = np.flatnonzero(constraints.may_follow[searched])
        has_follower = constraints.may_follow[database.required].any()
        max_items = max(2, longest) + len(constraints.required) + 1
        log_levels = log_levels_of_findings(baskets, self._parameters, max_items) + _ROUNDING
        scorers = [
            FindingScorer(
                transactions=baskets.transactions,
                is_negative=self._is_negative,
                log_levels=log_levels,
                code_of=database.ranked.astype(np.int32),
                required=constraints.required.astype(np.int32),
                counts=baskets.item_counts,
                may_follow=constraints.may_follow,
                across=constraints.across,
                within=constraints.within,
                added=self._miner.added or NO_ADDED_ITEMS,
                first_follower=0 if has_follower else int(followers.min(initial=ranks)),
                min_confidence=float(self._parameters.min_confidence or 0),
                min_lift=float(self._parameters.min_lift or 0),
                evidence=evidence,
                counter=counter,
                steps=thread_zeros(2, np.int64),
                codes=thread_zeros(max_items, np.int32),
                part=thread_zeros(max_items, np.int32),
                counts_without=thread_zeros(max_items, np.int64),
                strengths=thread_zeros(STRENGTH_COLUMNS, np.float64),
            )
            for counter, evidence in zip(counters, self._evidence, strict=True)
        ]
        steps = (
            _STEPS_PER_ITEMSET * self._run.max_itemsets if self._has_budget else _UNLIMITED_STEPS
        )
        for scorer in scorers:
            scorer.steps[STEPS_ALLOWED] = min(steps, _UNLIMITED_STEPS)
        return scorers

    def _sets(self, tree: Tree, longest: int) -> tuple[Sets, Int32s]:
        """The tree's sets and counts, sorted as itemsets are, with the required items alone."""
        database, scorer = self._database, self._scorers[0]
        count, shortest = database.baskets.transactions, max(2, self._parameters.min_length)
        is_listed = shortest <= len(database.required) <= longest and count >= self._miner.min_count
        counts = range(1, int(database.counts.max(initial=0)) + 1)
        root = RequiredItems(scorer.required, count if is_listed else 0)
        ordered = sort_itemsets(tree, root, scorer.code_of, counts, threads=1)
        return ordered.as_sets(), ordered.count_per_set()

    def _best_rules(self, sets: Sets, counts: Int32s, min_score: int) -> RulesWithCorrection:
        scorer, (scores, strengths) = self._scorers[0], _new_scores(len(counts))
        in_threads(
            lambda _: score_sets(scorer, sets, counts, min_score, scores, strengths),
            [None],
            self._run.threads,
            lambda: self._report_and_check_deadline("rules", 1),
        )
        if scorer.steps[STEPS_TAKEN] > scorer.steps[STEPS_ALLOWED]:
            raise OverBudgetError
        unrounded = strengths[:, UNROUNDED_SCORE].round(_SCORE_DECIMALS)
        best = np.lexsort((-unrounded, -scores[:, SCORE]))
        best = best[: min(self._top, np.count_nonzero(scores[:, SCORE]))]
        if len(best) > self._run.max_rules:
            raise LimitExceededError(
                f"There are more than {self._run.max_rules:,} findings, the limit set by "
                "BASKETRY_MAX_RULES. Lower top_rules.",
                limit="BASKETRY_MAX_RULES",
            )
        chosen = concatenate([sets_of(list_column(*sets).take(best))])
        return self._as_rules(chosen, counts[best], scores[best], strengths[best])

    def _as_rules(
        self, sets: Sets, counts: Int32s, scores: Int64s, strengths: Floats
    ) -> RulesWithCorrection:
        """One rule for each set, in the same order."""
        consequents, left_counts = scores[:, CONSEQUENT], scores[:, ANTECEDENT_COUNT]
        right_counts = self._baskets.item_counts[consequents]
        excess = strengths[:, EXCESS] * (-1 if self._is_negative else 1)
        total = self._baskets.transactions
        expected = _expected_counts(counts, excess, total)
        optional: dict[str, Floats | Int32s] = {"expected": expected, "excess": excess}
        if self._is_negative:
            missed = left_counts - counts
            optional["p_value"] = fisher_p_value(missed, left_counts, total - right_counts, total)
        numbers = np.arange(len(counts))
        columns = np.column_stack((numbers, left_counts, right_counts, np.ones_like(numbers)))
        buffer = RuleBuffer(columns.astype(np.int32), consequents.astype(np.int32))
        longest = int(np.diff(sets.offsets).max(initial=2))
        family = family_of_findings(self._baskets, self._parameters, longest)
        return RulesWithCorrection(RuleTable(sets, counts, [buffer], optional), family)


def _expected_counts(counts: Int32s, excess: Floats, transactions: int) -> Floats:
    """Where a split gave the excess, whole numbers are subtracted, so that no rounding shows."""
    scores = np.rint(excess * transactions)
    of_split = (counts.astype(np.int64) * transactions - scores) / transactions
    return np.where(scores / transactions == excess, of_split, counts - excess)


def _new_scores(sets: int) -> tuple[Int64s, Floats]:
    """The two arrays that `score_sets` fills."""
    return np.zeros((sets, SCORE_COLUMNS), np.int64), np.zeros((sets, STRENGTH_COLUMNS))


def _pairs(tree: Tree, database: Database) -> tuple[Sets, Int32s]:
    """A tree's pairs and counts in order. Unlike `sort_itemsets`, it keeps a count of 0."""
    spans = tree.branches[tree.branches[:, 0] < tree.branches[:, 1]].tolist()
    nodes = np.concatenate([tree.nodes[:0], *(tree.nodes[start:stop] for start, stop in spans)])
    is_first = nodes[:, LENGTH] == 1
    firsts = nodes[is_first, ITEM][is_first.cumsum() - 1]
    pairs = np.flatnonzero(~is_first)
    pairs = pairs[np.argsort(-nodes[pairs, COUNT], kind="stable")]
    items = np.sort(database.ranked[np.column_stack((firsts[pairs], nodes[pairs, ITEM]))])
    return Sets(2 * np.arange(len(pairs) + 1), items.ravel().astype(np.int32)), nodes[pairs, COUNT]
