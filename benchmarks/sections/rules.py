"""Rules: all of them against rusket, and those with one consequent, which are all pyfim makes."""

from benchmarks.tables import Table, ratio
from harness.data import Workload

MIN_CONFIDENCE = {
    Workload("chess", 2557): 0.8,
    Workload("mushroom", 2438): 0.8,
    Workload("connect", 63504): 0.99,
    Workload("retail", 89): 0.5,
    Workload("T10", 100): 0.9,
    Workload("BMS", 60): 0.5,
    Workload("dense", 6000): 0.85,
    Workload("sparse", 40): 0.8,
    Workload("long", 500): 0.5,
    Workload("tiny", 3): 0.5,
}


def run(bench):
    every, single = [], []
    for workload in bench.chosen(MIN_CONFIDENCE):
        ours, rusket, row = _race(bench, workload, "rusket")
        every.append(
            row
            | {"Making the rules (ms)": ours.rules, "rusket making them (ms)": rusket.rules}
            | {"Speed-up in making them (x)": ratio(rusket.rules, ours.rules)}
        )
        single.append(_race(bench, workload, "pyfim", max_consequent_length=1)[2])
    yield Table("Rules: upload to the last byte of the CSV", every)
    yield Table("Rules with one consequent: upload to the last byte of the CSV", single)


def _race(bench, workload, peer, **limits):
    confidence = MIN_CONFIDENCE[workload]
    ours = bench.ours(workload, min_confidence=confidence, **limits)
    theirs = bench.theirs(peer, workload, ours.answer, min_confidence=confidence)
    row = {
        "Data, min count, confidence": f"{workload} {confidence}",
        "Rules": ours.answer[0],
        "Basketry (ms)": ours.total,
        f"{peer} (ms)": theirs.total,
        "Speed-up (x)": ratio(theirs.total, ours.total),
    }
    return ours, theirs, row
