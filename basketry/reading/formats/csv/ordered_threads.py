"""Processes a stream's parts in parallel, and finishes them in their original order."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import Event, Semaphore


def process_in_order(
    parts: Iterator[bytes],
    work: Callable[[int, bytes], None],
    finish: Callable[[int, bytes], None],
    threads: int,
) -> None:
    """Each part goes to `work` and then to `finish`, with the number of the thread that has it.

    A thread finishes its part and takes the next in its turn, while the others work. The threads
    wait for each other, and `parts` may use the shared pool, so they are not from that pool.
    """
    firsts: list[bytes | None] = list(islice(parts, threads))
    turns, failed = [Semaphore(number == 0) for number in range(len(firsts))], Event()

    def run(number: int) -> None:
        part, firsts[number] = firsts[number], None
        try:
            while part is not None:
                work(number, part)
                turns[number].acquire()
                if failed.is_set():
                    return
                finish(number, part)
                part = next(parts, None)
                turns[(number + 1) % len(turns)].release()
        except BaseException:
            failed.set()
            for turn in turns:
                turn.release()
            raise

    with ThreadPoolExecutor(threads) as pool:
        others = [pool.submit(run, number) for number in range(1, len(firsts))]
        if firsts:
            run(0)
    for other in others:
        other.result()
