"""Puts jobs through random kills and checks that none is lost: `python -m tests.system.chaos`."""

import argparse
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from harness import data
from harness.service import ENDED, EXAMPLES, eventually
from tests.system.serving import Served

PATIENCE_SECONDS = 300
SECONDS_BETWEEN_KILLS = 1.5


def requests_to_mix(folder):
    large = folder / "baskets.dat"
    data.write_fimi(data.generate("100k", seed=1), large)
    return [
        (EXAMPLES / "baskets.csv", {"min_count": 3}),
        (EXAMPLES / "baskets.csv", {"min_count": 3, "algorithm": "dhp", "target": "closed"}),
        (large, {"min_count": 20}),
        (large, {"min_count": 30, "shards": 3}),
    ]


def insist(served, method, path, **request):
    """Repeats a request while the API or Redis is away, as a calling service would."""

    def attempt():
        with suppress(httpx.TransportError):
            response = served.client.request(method, path, **request)
            return response.raise_for_status() if response.status_code != 503 else None
        return None

    return eventually(attempt, PATIENCE_SECONDS)


def submit(served, key, file, fields):
    form = {"data": {"min_confidence": 0.5, **fields}, "files": {"file": file.read_bytes()}}
    return insist(served, "POST", "/v1/jobs", headers={"Idempotency-Key": key}, **form).json()["id"]


def outcome(served, job_id):
    """The job's rules, or how it ended if it has none."""
    path = f"/v1/jobs/{job_id}"

    def ended():
        job = insist(served, "GET", path, params={"wait": 30}).json()
        return job if job["status"] in ENDED else None

    job = eventually(ended, PATIENCE_SECONDS)
    if job["status"] != "succeeded":
        return job["error"] or job["status"]
    return insist(served, "GET", f"{path}/rules.csv").content


def kill_one(served, dice):
    with suppress(psutil.Error):
        role, processes = dice.choice([each for each in served.processes().items() if each[1]])
        dice.choice(processes).kill()
        return role
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"jobs": 500, "kills": 50, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    flags = parser.parse_args()
    dice, kills = random.Random(flags.seed), Counter()
    with TemporaryDirectory() as folder, Served(Path(folder), "--workers=2") as served:
        mix = requests_to_mix(Path(folder))
        right = [outcome(served, submit(served, f"calm-{n}", *it)) for n, it in enumerate(mix)]
        assert all(isinstance(rules, bytes) for rules in right), right
        started = time.monotonic()

        def send(number):
            # Spread over the time of the kills, so that every kill finds work under way.
            due = started + number / flags.jobs * flags.kills * SECONDS_BETWEEN_KILLS
            time.sleep(max(0, due - time.monotonic()))
            return submit(served, f"job-{number}", *mix[number % len(mix)])

        with ThreadPoolExecutor(4) as callers:
            sent = callers.map(send, range(flags.jobs))
            while kills.total() < flags.kills:
                time.sleep(dice.uniform(0, 2 * SECONDS_BETWEEN_KILLS))
                kills.update(filter(None, [kill_one(served, dice)]))
            job_ids = list(sent)

        lost = [job for n, job in enumerate(job_ids) if outcome(served, job) != right[n % len(mix)]]
        for job in lost:
            print(job, served.get({"id": job})["error"] or "has a wrong result")
        log = served.log()
        reruns = log.count("work-horse died") + log.count("recovered from a lost worker")
    print(f"{kills.total()} kills ({dict(kills)}) caused {reruns} reruns.")
    print(f"Of {len(job_ids)} jobs, {len(lost)} were lost.")
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
