"""Puts jobs through faults and checks that none is lost: `python -m tests.system.chaos`.

One round kills processes at random, one fills the disk again and again, and one fails Redis over.
"""

import argparse
import random
import re
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import psutil

from harness import data
from harness.service import ENDED, EXAMPLES, eventually, free_port
from tests.system.faults import RedisPair, fill, small_disk
from tests.system.serving import Served

PATIENCE_SECONDS = 300
SECONDS_BETWEEN_FAULTS = 1.5
DISK_MEBIBYTES = 2048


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
    """Repeats a request while the API or Redis is away or full, as a calling service would."""

    def attempt():
        with suppress(httpx.TransportError):
            response = served.client.request(method, path, **request)
            return None if response.status_code in (503, 507) else response.raise_for_status()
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


@contextmanager
def kills(folder, dice):
    def kill_one():
        with suppress(psutil.Error):
            role, processes = dice.choice([each for each in served.processes().items() if each[1]])
            dice.choice(processes).kill()
            return f"{role} killed"
        return None

    with Served(folder, "--workers=2") as served:
        yield served, kill_one


@contextmanager
def full_disks(folder, dice):
    def fill_for_a_while():
        filler = fill(disk)
        time.sleep(dice.uniform(1, 3))
        filler.unlink()
        return "disk filled"

    with (
        small_disk(folder / "disk", DISK_MEBIBYTES) as disk,
        Served(folder, "--workers=2", data=disk / "data", redis_folder=disk) as served,
    ):
        yield served, fill_for_a_while


@contextmanager
def failovers(folder, _):
    def fail_over():
        pair.fail_over()
        return "failover"

    with (
        RedisPair(folder, [free_port(), free_port()]) as pair,
        Served(folder, "--workers=2", redis_url=pair.url) as served,
    ):
        yield served, fail_over


def run_round(served, cause_fault, mix, jobs, faults, dice):
    """Returns the number of jobs lost."""
    right = [outcome(served, submit(served, f"calm-{n}", *it)) for n, it in enumerate(mix)]
    assert all(isinstance(rules, bytes) for rules in right), right
    started, caused = time.monotonic(), Counter()

    def send(number):
        # Spread over the time of the faults, so that every fault finds work under way.
        due = started + number / jobs * faults * SECONDS_BETWEEN_FAULTS
        time.sleep(max(0, due - time.monotonic()))
        return submit(served, f"job-{number}", *mix[number % len(mix)])

    with ThreadPoolExecutor(4) as callers:
        sent = callers.map(send, range(jobs))
        while caused.total() < faults:
            time.sleep(dice.uniform(0, 2 * SECONDS_BETWEEN_FAULTS))
            caused.update(filter(None, [cause_fault()]))
        job_ids = list(sent)

    lost = had_no_room = 0
    for number, job in enumerate(job_ids):
        got = outcome(served, job)
        if isinstance(got, dict) and got["code"] == "storage_full" and caused["disk filled"]:
            had_no_room += 1
        elif got != right[number % len(mix)]:
            lost += 1
            print(job, "has a wrong result" if isinstance(got, bytes) else got)
    reruns = len(re.findall(r'"attempt": (?!1})', served.log()))
    print(f"{dict(caused)} caused {reruns} reruns.")
    print(f"Of {jobs} jobs, {had_no_room} failed for want of room, and {lost} were lost.")
    return lost


def main():
    # Each round, and its share of the jobs and faults.
    rounds = {"kills": (kills, 1), "full-disks": (full_disks, 0.2), "failovers": (failovers, 0.2)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"jobs": 500, "kills": 50, "seed": 1}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--rounds", nargs="+", choices=rounds, default=list(rounds))
    flags = parser.parse_args()
    dice, lost = random.Random(flags.seed), 0
    for service, share in map(rounds.get, flags.rounds):
        with TemporaryDirectory() as folder, service(Path(folder), dice) as (served, cause_fault):
            jobs, faults = ceil(flags.jobs * share), ceil(flags.kills * share)
            lost += run_round(
                served, cause_fault, requests_to_mix(Path(folder)), jobs, faults, dice
            )
    sys.exit(bool(lost))


if __name__ == "__main__":
    main()
