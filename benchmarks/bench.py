"""What the sections share: the running service, the input files, and ways to measure."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import pyarrow.compute as pc
import pyarrow.csv

from benchmarks import peers
from benchmarks.repeats import repeated
from harness import data
from harness.service import Service


class Reply(NamedTuple):
    seconds: float
    body: Path

    def json(self):
        return json.loads(self.body.read_bytes())


class Ours(NamedTuple):
    """Medians of the job's own stage times, and of upload to the last byte."""

    mine: float
    rules: float
    total: float
    answer: tuple[int, int]


class Theirs(NamedTuple):
    """The medians of a peer's best set-up for each figure, or None where it did not finish."""

    mine: float | None = None
    rules: float | None = None
    total: float | None = None
    peak_bytes: float | None = None


@dataclass
class Bench:
    folder: Path
    repeats: int
    peer_seconds: float
    seed: int
    only: list[str]
    chart: Path | None
    service: Service = field(init=False)
    _trials: dict = field(default_factory=dict)

    @contextmanager
    def private_service(self, workers=1, variables=(), **settings):
        """A newly started service, with these further environment variables."""
        with (
            TemporaryDirectory(dir=self.folder) as folder,
            patch.dict(os.environ, variables),
            Service(Path(folder), workers, real_commands=True, **settings) as service,
        ):
            yield service

    def chosen(self, cases):
        """Those of the cases that were asked for and whose data is at hand."""
        for case in cases:
            if self.only and not any(word in str(case) for word in self.only):
                continue
            if getattr(case, "data", None) in data.PUBLIC and not data.SHARED.is_dir():
                print(f"skipping {case}, since {data.SHARED} is not there", file=sys.stderr)
                continue
            print(f"  {case}", file=sys.stderr)
            yield case

    def file(self, name):
        if name in data.PUBLIC:
            return data.SHARED / data.PUBLIC[name]
        path = self.folder / f"{name}.dat"
        if not path.exists():
            data.write_fimi(data.generate(name, self.seed), path)
        return path

    def median(self, measure):
        return median(repeated(measure, self.repeats))

    def curl(self, path, *flags, service=None):
        """One request. The time is curl's own, from connecting to the last byte on disk."""
        body = self.folder / "reply"
        body.unlink(missing_ok=True)
        url = (service or self.service).url + path
        command = ["curl", "-sS", "--noproxy", "*", "-o", body, "-w", "%{http_code} %{time_total}"]
        status, seconds = subprocess.check_output([*command, *flags, url], text=True).split()
        assert status.startswith("2"), f"{path}: {body.read_text()}"
        return Reply(float(seconds), body)

    def post(self, path, file=None, service=None, **fields):
        """Make a job or data set and wait for it: the seconds that took, and the resource."""
        flags = ["-XPOST", *(["-F", f"file=@{file}"] if file else [])]
        for name, value in fields.items():
            flags += ["--form-string", f"{name}={value}"]
        reply = self.curl(f"{path}?wait=300", *flags, service=service)
        made = reply.json()
        assert made["status"] in ("succeeded", "ready"), made
        return reply.seconds, made

    @contextmanager
    def job(self, file, service=None, **fields):
        """A job on a newly uploaded file and the seconds it took. Both are deleted afterwards."""
        seconds, job = self.post("/v1/jobs", file, service, **fields)
        yield seconds, job
        client = (service or self.service).client
        client.delete(f"/v1/jobs/{job['id']}").raise_for_status()
        client.delete(f"/v1/datasets/{job['dataset_id']}").raise_for_status()

    def ours(self, workload, service=None, **fields):
        """Upload, mine and download, each time anew. The parts are those of the same runs."""
        if "top_k" not in fields:
            fields["min_count"] = workload.min_count
        table = "rules" if "min_confidence" in fields else "itemsets"

        def run():
            with self.job(self.file(workload.data), service, **fields) as (seconds, job):
                download = self.curl(f"/v1/jobs/{job['id']}/{table}.csv", service=service)
            stages = job["result"]["seconds"]
            return stages["mine"], stages["rules"], seconds + download.seconds

        runs = repeated(run, self.repeats)
        return Ours(*map(median, zip(*runs, strict=True)), _answer(self.folder / "reply"))

    def theirs(self, peer, workload, answer, **options):
        """The peer's best figures. Its answer is checked against ours."""
        task = peers.Task(self.file(workload.data), workload.min_count, **options)
        if (peer, task) not in self._trials:
            # mlxtend is far behind, and there only for reference.
            repeats = None if peer == "mlxtend" else self.repeats
            self._trials[peer, task] = peers.race(peer, task, self.peer_seconds, repeats)
        trials = self._trials[peer, task]
        if not trials:
            return Theirs()
        answers = {trial.answer for runs in trials for trial in runs}
        assert answers == {answer}, f"{workload}: {peer} gives {answers} and Basketry {answer}"
        return Theirs(
            *(
                min(median(getattr(trial, figure) for trial in runs) for runs in trials)
                for figure in Theirs._fields
            )
        )


def _answer(csv):
    options = pyarrow.csv.ConvertOptions(include_columns=["count"], column_types={"count": "int64"})
    counts = pyarrow.csv.read_csv(csv, convert_options=options)["count"]
    return len(counts), pc.sum(counts, min_count=0).as_py()
