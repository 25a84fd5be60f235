"""Runs the search on threads, in workspaces large enough for it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import comb

import numpy as np

from basketry.arrays import Int32s, Int64s
from basketry.cancellation import client_left, stop_if_abandoned
from basketry.kernels.buffers import reusable_empty
from basketry.kernels.memory import new_records, sum_records, thread_empty, thread_zeros
from basketry.kernels.threads import in_threads
from basketry.mining.finding_scores import FindingScorer, no_scorer
from basketry.mining.rows import BLOCK, RankedRows, longest_row
from basketry.mining.summary import Compression, IntersectionCases, VectorForms
from basketry.mining.tree import (
    CLOSED,
    MAXIMAL,
    NODE_COLUMNS,
    Bounds,
    OverBudgetError,
    Tree,
    compression_summary,
)
from basketry.mining.vbm.bit_planes import build_vectors_for_all_rows, max_vector_words, new_layout
from basketry.mining.vbm.occurrences import find_occurrences
from basketry.mining.vbm.projection import new_projection
from basketry.mining.vbm.reduction import WORD_BITS
from basketry.mining.vbm.search import search_tasks
from basketry.mining.vbm.vectors import Vector, new_arena
from basketry.mining.vbm.workspace import (
    HALT,
    NEXT_TASK,
    OUT_OF_SPACE,
    OUT_OF_TIME,
    SHARED_LENGTH,
    Frame,
    Plan,
    State,
    Watch,
    Workspace,
)
from basketry.resources import Resources

# Initial sizes, generous because untouched memory is free. A search that outgrows them restarts.
_NODES = 1 << 26
_ARENA_WORDS = 1 << 24
_MEMBERS_PER_ITEM = 32
_GROWTH = 4
# The minimum score is raised whenever the spare slots for scores are full.
_SCORES_PER_SPARE_SLOT = 8
# No search gets this deep, since it would first have to visit 2 ** 64 subsets.
_DEEPEST_TALLY = 64


@dataclass(frozen=True)
class Search:
    """A search of `rows`, whose ranks have these `counts`, for the itemsets of some `tasks`."""

    rows: RankedRows
    counts: Int64s
    transactions: int
    bounds: Bounds
    tasks: Int64s
    as_published: bool = False
    # For findings and substitutes: one for each thread.
    scorers: Sequence[FindingScorer] = ()

    @property
    def needs_whole_rows(self) -> bool:
        """Whether a task also looks at the items that are rarer than its own."""
        return self.bounds.target in (CLOSED, MAXIMAL)

    def tree(self, resources: Resources) -> Tree:
        def report(plan: Plan) -> None:
            resources.report(
                "mine", min(1, plan.shared[NEXT_TASK] / (len(self.tasks) + resources.threads))
            )

        plan, spaces, nodes = self._run(resources.threads, report, only_count=False)
        return Tree(nodes, plan.branches, self._compression_stats(spaces), self._last_score(spaces))

    def count(self, threads: int, deadline: float) -> int:
        """The number of frequent itemsets. Gives up at `deadline`, on the monotonic clock."""

        def watch_clock(plan: Plan) -> None:
            if time.monotonic() > deadline:
                plan.shared[HALT] = OUT_OF_TIME

        _, spaces, _ = self._run(threads, watch_clock, only_count=True)
        tally = np.sum([space.tally for space in spaces], axis=0)
        return sum(
            int(tally[length, perfect]) * self._subsets_within_bounds(length, perfect)
            for length, perfect in np.argwhere(tally).tolist()
        )

    def _subsets_within_bounds(self, length: int, perfect: int) -> int:
        """How many subsets of its `perfect` extensions give a set an allowed length."""
        fewest, most = max(0, self.bounds.min_length - length), self.bounds.max_length - length
        if fewest == 0 and most >= perfect:
            return 1 << perfect
        return sum(comb(perfect, taken) for taken in range(fewest, min(most, perfect) + 1))

    def _run(
        self, threads: int, on_tick: Callable[[Plan], None], *, only_count: bool
    ) -> tuple[Plan, list[Workspace], Int32s]:
        occurrences = find_occurrences(
            self.rows, len(self.counts), threads, whole_rows=self.needs_whole_rows
        )
        plan = Plan(
            self.bounds,
            self.as_published,
            only_count,
            self.transactions,
            self.rows.items,
            self.counts,
            occurrences,
            self.tasks,
            branches=np.zeros((len(self.tasks), 2), np.int64),
            shared=np.zeros(SHARED_LENGTH, np.int64),
        )
        # Read here, since `tick` runs on another thread.
        left = client_left.get(None)

        def tick() -> None:
            if left and left.is_set():
                plan.shared[HALT] = OUT_OF_TIME
            else:
                on_tick(plan)

        growth = 1
        while True:
            spaces, nodes = self._attempt(plan, threads, growth, tick)
            stop_if_abandoned()
            if not plan.shared[HALT]:
                return plan, spaces, nodes
            if plan.shared[HALT] != OUT_OF_SPACE:
                raise OverBudgetError
            plan.shared[:] = 0
            growth *= _GROWTH

    def _attempt(
        self, plan: Plan, threads: int, growth: int, on_tick: Callable[[], None]
    ) -> tuple[list[Workspace], Int32s]:
        longest = longest_row(self.rows)
        most_nodes = (self.bounds.budget + 2) * max(2, longest)
        share = 0 if plan.only_count else min(most_nodes, growth * _NODES // threads)
        nodes = reusable_empty(threads, share * NODE_COLUMNS, np.int32).reshape(-1, NODE_COLUMNS)

        def work(thread: int) -> Workspace:
            scorer = self.scorers[thread] if self.scorers else no_scorer()
            space = self._workspace(plan, longest, growth, nodes[thread * share :][:share], scorer)
            search_tasks(plan, space, thread * share)
            return space

        return in_threads(work, range(threads), threads, on_tick), nodes

    def _workspace(
        self, plan: Plan, longest: int, growth: int, nodes: Int32s, scorer: FindingScorer
    ) -> Workspace:
        items, rows = len(self.counts), self.rows
        most_rows = int(np.diff(plan.occurrences.offsets).max(initial=0))
        if self.as_published:
            width = max_vector_words(len(rows.weights), self.transactions)
        else:
            width = max_vector_words(most_rows, int(self.counts.max(initial=0)))
        most_words = 4 * width * (items + 1) * (longest + 1)
        root_words = width * (items + 1) if self.as_published else 0
        members = (items + 2) * min(longest + 2, growth * _MEMBERS_PER_ITEM)
        space = Workspace(
            arena=new_arena(root_words + min(most_words, growth * _ARENA_WORDS), width),
            layout=new_layout(width),
            projection=new_projection(items, most_rows, len(rows.items)),
            members=new_records(Vector, members, thread_empty),
            words=thread_empty(members + BLOCK, np.uint64),
            sources=thread_empty(members, np.int32),
            covers=thread_empty(members, np.int32),
            frames=new_records(Frame, longest + 2),
            state=new_records(State, 1),
            path=thread_zeros(longest + 1, np.int32),
            joint_counts=thread_zeros(items + WORD_BITS, np.int32),
            item_words=thread_empty(items, np.uint64),
            watches=new_records(Watch, items),
            copies=thread_empty(len(rows.items), np.int32),
            nodes=nodes,
            tally=np.zeros((_DEEPEST_TALLY, longest + 1 if plan.only_count else 0), np.int64),
            scores=thread_zeros(
                self.bounds.top + self.bounds.top // _SCORES_PER_SPARE_SLOT + 1, np.int64
            ),
            scorer=scorer,
        )
        if self.as_published:
            # The root's members are tasks, which this thread may never visit.
            space.covers[:items] = 0
            build_vectors_for_all_rows(
                rows, self.counts, space.layout, space.arena, space.members, to_the_bit=True
            )
        return space

    def _last_score(self, spaces: list[Workspace]) -> int:
        top = self.bounds.top
        if not top:
            return 0
        scores = np.concatenate(
            [space.scores[: sum_records([space.state]).scores] for space in spaces]
        )
        return int(np.partition(scores, -top)[-top]) if len(scores) >= top else 0

    def _compression_stats(self, spaces: list[Workspace]) -> Compression:
        state = sum_records([space.state for space in spaces])
        usage = sum_records([space.arena.usage for space in spaces])
        return compression_summary(
            uncompressed=state.reached * self.transactions // 8,
            compressed=-(-state.bits // 8),
            peak=8 * usage.peak,
            vectors=VectorForms(
                original=usage.built - usage.built_complement, complement=usage.built_complement
            ),
            intersections=IntersectionCases(
                both_original=usage.intersections - usage.mixed - usage.both_complement,
                mixed=usage.mixed,
                both_complement=usage.both_complement,
            ),
        )
