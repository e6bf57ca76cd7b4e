"""The installed command through breaks, rivals, damage and a lost worker."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from distributed import Client

from bandit_agents import EpsilonGreedy
from bandit_experiments import load, run
from in_process import command as here
from support import COMMAND, DRIFT, assert_identical, assert_same_results, command, snapshot

LONG = "run", DRIFT, "--runs", 6000, "--steps", 4000, "--workers", 1
SHORT = "run", DRIFT, "--steps", 30, "--agent", "UCB"


@pytest.fixture(scope="module")
def unbroken():
    agents = {"sample average": EpsilonGreedy(), "step size 0.1": EpsilonGreedy(step_size=0.1)}
    return run(DRIFT, agents, runs=6000, steps=4000, workers=1)


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextlib.contextmanager
def started(*arguments, stderr=subprocess.DEVNULL):
    with subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=stderr) as process:
        try:
            yield process
        finally:
            process.kill()


@contextlib.contextmanager
def in_mid_study(folder, *options, **streams):
    with started(COMMAND, *LONG, "--out", folder, *options, **streams) as process:
        wait_until(lambda: len(list(folder.glob("parts/part-*"))) >= 2)
        yield process


def mark(folder):
    """Put a value in the stored results that computing them again would wipe out."""
    results = load(folder)
    results.tallies["UCB()"].finals[0, 0] = 12345
    results.save(folder)


@pytest.mark.parametrize(("how", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_the_same_command_goes_on_after_a_break(tmp_path, unbroken, how, status):
    with in_mid_study(tmp_path) as process:
        process.send_signal(how)
        assert process.wait() == status
    assert "unfinished" in here("report", tmp_path, status=2)
    here(*LONG, "--out", tmp_path)
    assert_identical(load(tmp_path).tallies, unbroken.tallies)
    assert not list(tmp_path.rglob(".unfinished*"))


@pytest.mark.parametrize(("room", "parts"), [(100_000, 0), (800_000, 24)])
def test_the_same_command_goes_on_after_a_full_disk(tmp_path, unbroken, room, parts):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    assert "File too large" in command(*LONG, "--out", tmp_path, status=1, preexec_fn=limit_files)
    assert len(list(tmp_path.glob("parts/*"))) == parts
    here(*LONG, "--out", tmp_path)
    assert_identical(load(tmp_path).tallies, unbroken.tallies)


def test_a_folder_being_written_is_refused(tmp_path):
    with in_mid_study(tmp_path) as process:
        process.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        before = snapshot(tmp_path)
        assert "another process is writing" in here(*LONG, "--out", tmp_path, status=2)
        assert snapshot(tmp_path) == before


KILLED_WITH_A_POOL = """
import multiprocessing, os, pathlib, signal, sys
from concurrent.futures import ProcessPoolExecutor
from bandit_experiments.storage.store import locked
with locked(pathlib.Path(sys.argv[1])):
    pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
    print(pool.submit(os.getpid).result(), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def test_the_orphans_of_a_process_pool_do_not_keep_the_lock(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_WITH_A_POOL, tmp_path], stdout=subprocess.PIPE
    ) as parent:
        orphan = int(parent.stdout.readline())
    try:
        assert run(DRIFT, {"a": EpsilonGreedy()}, runs=2, steps=5, out=tmp_path).agents == ["a"]
    finally:
        os.kill(orphan, signal.SIGKILL)


def test_without_out_a_changed_study_gets_its_own_folder_and_borrows_what_it_can(tmp_path):
    here(*SHORT, "--runs", 5, cwd=tmp_path)
    (first,) = tmp_path.glob("results/*")
    mark(first)
    before = snapshot(first)
    here(*SHORT, "--runs", 9, cwd=tmp_path)
    here(*SHORT, "--runs", 9, "--seed", 1, cwd=tmp_path)
    studies = map(load, tmp_path.glob("results/*"))
    marked = {
        (each.setup.runs, each.setup.seed): each.final("step_reward", "UCB()")[0] == 12345 for each in studies
    }
    assert marked == {(5, 0): True, (9, 0): True, (9, 1): False}
    assert snapshot(first) == before


@pytest.mark.parametrize("message", ["is damaged", "newer format"])
def test_a_damaged_or_newer_file_is_named_and_kept(tmp_path, message):
    np.savez(tmp_path / "results.npz", format_version=3 if "newer" in message else 1)
    before = snapshot(tmp_path)
    assert message in here("report", tmp_path, status=2)
    assert message in here(*SHORT, "--out", tmp_path, status=2)
    assert snapshot(tmp_path) == before


@contextlib.contextmanager
def cluster(folder):
    """A real scheduler and two workers on loopback: a client, the scheduler's process and one worker's."""
    file, dask = folder / "scheduler.json", (sys.executable, "-m")
    local = (
        "--host=127.0.0.1",
        "--no-dashboard",
        "--dashboard-address=127.0.0.1:0",
        f"--scheduler-file={file}",
    )
    worker = *dask, "distributed.cli.dask_worker", *local, "--nthreads=1", "--no-nanny"
    with (
        started(*dask, "distributed.cli.dask_scheduler", *local, "--port=0") as scheduler,
        started(*worker) as first_worker,
        started(*worker),
        Client(scheduler_file=file, timeout=120) as client,
    ):
        client.wait_for_workers(2, timeout=120)
        yield client, scheduler, first_worker


def test_a_dask_cluster_that_loses_a_worker_gives_the_local_results(tmp_path, unbroken):
    with cluster(tmp_path) as (client, _, worker):
        with in_mid_study(tmp_path / "out", "--scheduler", client.scheduler.address) as process:
            assert all(client.processing().values())
            worker.kill()
            assert process.wait(timeout=120) == 0
        assert len(client.nthreads()) == 1
    assert_same_results(load(tmp_path / "out"), unbroken)


def test_losing_the_dask_scheduler_keeps_the_finished_parts(tmp_path):
    with (
        cluster(tmp_path) as (client, scheduler, _),
        in_mid_study(
            tmp_path / "out", "--scheduler", client.scheduler.address, stderr=subprocess.PIPE
        ) as process,
    ):
        client.close()
        scheduler.kill()
        (message,) = process.communicate(timeout=120)[1].splitlines()
        assert (process.returncode, message[:25]) == (1, b"error: the cluster failed")
    assert len(list(tmp_path.glob("out/parts/part-*"))) >= 2
