"""How the interface behaves in its caller's process."""

import signal
import subprocess
import sys
import threading

import pyarrow as pa
import pytest

import basketry
from basketry.interface import progress
from basketry.interface.supervising import supervise
from harness.service import ROOT, eventually


def run_python(script):
    return subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT).split()


def test_importing_the_package_loads_no_library():
    loaded = run_python("import sys, basketry; print(*sys.modules)")
    assert {"numpy", "numba", "pyarrow", "pydantic"}.isdisjoint(loaded)


def test_a_job_needs_no_service_and_no_data_frames_and_leaves_nothing_behind():
    loaded = run_python("""
import sys, numba, psutil
class Uninstalled:
    def find_spec(self, name, *_):
        if name in ("pandas", "polars"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Uninstalled())
settings = dict(vars(numba.config))
import basketry
assert len(list(basketry.mine([["tea", "jam"], ["tea"]], min_count=1).itemsets())) == 3
assert settings == vars(numba.config)
assert not psutil.Process().children()
print(*sys.modules)
""")
    assert {"app", "workers", "redis", "fastapi", "httpx", "basketry.service"}.isdisjoint(loaded)


def test_ctrl_c_stops_a_search_and_the_data_set_still_works():
    # A test run that a shell has put in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Every set of these items is frequent and closed, but none that is long enough.
    items = range(60)
    data = basketry.read([[item for item in items if item != gone] for gone in items])
    data.mine(min_count=59, target="closed")
    main = threading.main_thread().ident
    threading.Timer(0.5, signal.pthread_kill, [main, signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        data.mine(min_count=30, min_length=31)
    eventually(lambda: all(thread.name != "basketry" for thread in threading.enumerate()), 10)
    assert len(data.mine(min_count=59).itemsets()) == 60


@pytest.mark.parametrize("is_terminal", [True, False])
def test_long_work_shows_a_bar_only_to_a_person(capsys, monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)

    def work(report):
        report("rules", 0.5)
        threading.Event().wait(0.5)

    supervise(work, "mine")
    assert ("Making rules [###############..." in capsys.readouterr().err) == is_terminal


def test_users_text_stays_text(place):
    name = "<b>tea</b>\x1b[2J"
    data = place.read([[name, "jam"]] * 3, names="exact")
    job = data.mine(min_count=1, min_confidence=0.5)
    for shown in data, job, job.rules(), data.items():
        assert "<b>tea</b>\\x1b[2J" in repr(shown)
        assert "&lt;b&gt;tea" in shown._repr_html_()
        assert "<b>" not in shown._repr_html_()


def test_hints_are_logged(place, caplog):
    job = place.mine([["tea"], ["jam"]], min_count=2)
    assert str(job.hints[0]) in caplog.text
    assert str(job.hints[0]) in repr(job)


def test_the_limit_that_an_error_names_can_be_set(monkeypatch):
    monkeypatch.setenv("BASKETRY_MAX_ITEMSETS", "5")
    with pytest.raises(basketry.BasketryError, match="BASKETRY_MAX_ITEMSETS"):
        basketry.mine([["a", "b", "c"]], min_count=1)


def test_a_frame_that_would_not_fit_is_refused(monkeypatch):
    monkeypatch.setenv("BASKETRY_MAX_UNPACKED_BYTES", "10000")
    with pytest.raises(basketry.BasketryError, match="BASKETRY_MAX_UNPACKED_BYTES"):
        basketry.read(pa.table({item: [True, False] * 500 for item in "abcde"}))


def test_help_lists_the_models_parameters():
    assert "min_support\n" in basketry.Dataset.mine.__doc__
    assert "transaction_column\n" in basketry.read.__doc__
