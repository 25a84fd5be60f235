"""The memory that VBM's compression saves, beside Table III of its paper."""

from typing import NamedTuple

from benchmarks.tables import Table

# Ibrahim, Marghny and Abdelaziz: the percentage saved at each percentage of support.
TABLE_III = {
    "chess": {65: 25.8, 70: 25, 75: 26, 80: 27.8, 85: 27},
    "mushroom": {10: 37, 20: 34.2, 30: 32, 40: 35.2, 50: 30.5},
    "connect": {86: 30, 90: 28.3, 94: 29, 98: 27.4},
}


class Case(NamedTuple):
    data: str
    percent: int

    def __str__(self):
        return f"{self.data} {self.percent}%"


def run(bench):
    cases = [Case(data, percent) for data, rows in TABLE_III.items() for percent in rows]
    yield Table("Memory saved by compression", [_row(bench, case) for case in bench.chosen(cases)])


def _row(bench, case):
    def result(**fields):
        file = bench.file(case.data)
        with bench.job(file, min_support=case.percent / 100, **fields) as (_, job):
            return job["result"]

    published = result(algorithm="vbm", as_published=True)
    return {
        "Data, support": str(case),
        "Itemsets": published["itemsets"],
        "Paper (%)": TABLE_III[case.data][case.percent],
        "VBM as published (%)": published["compression"]["percent_saved"],
        "VBM by default (%)": result(algorithm="vbm")["compression"]["percent_saved"],
        "DHP (%)": result(algorithm="dhp")["compression"]["percent_saved"],
    }
