"""How long the workbench takes to show a filter or a sort of a million rules, in Chromium."""

import sys
from statistics import median
from time import perf_counter

from benchmarks.sections.latency import MILLION_RULES
from benchmarks.tables import Table
from harness.browser import browser_page, installed_browser
from harness.service import EXAMPLES

# From the change of address, which is all that a control does, to the frame after the drawing.
_TIMED = """async (address) => {
    const frame = () => new Promise((next) => requestAnimationFrame(() => setTimeout(next)));
    const started = performance.now();
    await new Promise((changed) => {
        addEventListener("hashchange", changed, { once: true });
        location.hash = address;
    });
    const pending = "[aria-busy], .chart:not(:has(.point)), .graph:not([style])";
    while (document.querySelector(pending)) await frame();
    await frame();
    if (!document.querySelector("a.rule, .point, .node")) throw new Error("Nothing is shown");
    return (performance.now() - started) / 1000;
}"""


def _views(item):
    return {
        "Sort by lift": "sort=-lift",
        "Sort by confidence": "sort=-confidence",
        "Sort by p-value": "sort=p_value",
        "Filter by an item": f"contains={item}",
        "Filter by confidence": "min_confidence=0.9",
        "Both filters, sorted by lift": f"contains={item}&min_confidence=0.9&sort=-lift",
        "At most 3 rules for each item, by lift": "max_per_item=3&sort=-lift",
        "The same, by p-value": "max_per_item=3&sort=p_value",
        "The scatter, filtered": "look=scatter&min_confidence=0.8",
        "The graph, by lift": "look=graph&sort=-lift",
    }


def run(bench):
    if not installed_browser():
        print("skipping the workbench, since no chromium is on PATH", file=sys.stderr)
        return
    with browser_page() as page:
        rows = [_example(bench, page)]
        times = {}
        # A new job each time, so that no answer comes from a cache.
        for _ in range(bench.repeats):
            with bench.job(bench.file("dense"), **MILLION_RULES) as (_, job):
                address = f"#/jobs/{job['id']}/rules"
                [first] = bench.curl(f"{job['links']['rules']}?limit=1").json()["results"]
                for name, query in {"Open": "", **_views(first["antecedent"][0])}.items():
                    seconds = page.evaluate(_TIMED, f"{address}?{query}")
                    times.setdefault(name, []).append(seconds)
    for name, each in times.items():
        rows.append({"Action": name, "Median (ms)": median(each), "Slowest (ms)": max(each)})
    yield Table(f"The workbench, on {job['result']['rules']:,} rules", rows)


def _example(bench, page):
    times = []
    for _ in range(bench.repeats):
        page.goto(bench.service.url)
        file = page.locator("input[type=file]")
        file.wait_for(state="attached")
        started = perf_counter()
        file.set_input_files(EXAMPLES / "baskets.csv")
        page.wait_for_function("() => document.querySelector('a.rule')")
        times.append(perf_counter() - started)
    # The chart library is loaded once, with the first chart.
    page.evaluate(_TIMED, f"#{page.url.partition('#')[2]}?look=scatter")
    name = "For scale: a small file, from choosing it to its findings"
    return {"Action": name, "Median (ms)": median(times), "Slowest (ms)": max(times)}
