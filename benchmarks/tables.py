"""Markdown tables. The end of a column's name says how its numbers are shown."""

from dataclasses import dataclass
from statistics import geometric_mean

_UNITS = {"(ms)": 1e3, "(s)": 1, "(MB)": 1e-6, "(%)": 1, "(x)": 1}


@dataclass
class Table:
    title: str
    rows: list[dict]
    summarise: bool = True
    """Whether columns of ratios get their geometric mean and extremes."""

    def __str__(self):
        if not self.rows:
            return ""
        names = list(self.rows[0])
        lines = [names, ["---", *["--:"] * (len(names) - 1)]]
        lines += [[_cell(name, row.get(name, "")) for name in names] for row in self._all_rows()]
        return f"\n### {self.title}\n\n" + "\n".join(f"| {' | '.join(line)} |" for line in lines)

    def _all_rows(self):
        yield from self.rows
        first, *others = self.rows[0]
        ratios = {
            name: values
            for name in others
            if name.endswith("(x)") and (values := [row[name] for row in self.rows if row[name]])
        }
        if ratios and self.summarise and len(self.rows) > 1:
            for label, summary in [
                ("Geometric mean", geometric_mean),
                ("Least", min),
                ("Most", max),
            ]:
                yield {first: f"**{label}**"} | {name: summary(v) for name, v in ratios.items()}


def ratio(numerator, denominator):
    return numerator / denominator if numerator and denominator else None


def _cell(name, value):
    if value is None:
        return "-"
    if isinstance(value, str):
        return value
    for unit, scale in _UNITS.items():
        if name.endswith(unit):
            value *= scale
            return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
    return f"{value:,.0f}"
