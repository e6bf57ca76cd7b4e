import json
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

import gym_bandits
from bandit_agents import UCB, EpsilonGreedy, Greedy, Polynomial
from bandit_experiments import load, run
from support import DRIFT, REFLECTED, ROOT, assert_identical, assert_same_results

pytestmark = pytest.mark.usefixtures("small_parts")

AGENTS = {"a": EpsilonGreedy(Polynomial(0.5)), "b": UCB()}
SIZES = {"runs": 600, "steps": 60}


class Mine(Greedy):
    pass


gym_bandits.register("Unmoving-v0", lambda values, t, random: values)


def test_save_takes_anything_and_load_gives_it_all_back(tmp_path):
    agents = {"α 步长": EpsilonGreedy(lambda t: 1 / t), "../mine": Mine()}
    results = run(
        REFLECTED, agents, runs=3, steps=1500, seed=2**70, env_kwargs={"means": np.array([0.1, 0.2])}
    )
    for path in tmp_path / "new/any name", tmp_path:
        results.save(path)
        loaded = load(path)
        assert (loaded.setup, loaded.seeds) == (results.setup, results.seeds)
        assert_identical(loaded.tallies, results.tallies)
    with np.load(tmp_path / "results.npz", allow_pickle=False) as arrays:
        assert dict(arrays)["format_version"] == 2


def test_version_1_opens_whole():
    results = load(ROOT / "tests/data/version_1.npz")
    expected = json.loads((ROOT / "tests/data/version_1.json").read_text("utf-8"))
    assert (results.agents, results.seeds) == (list(expected["agents"]), expected["seeds"])
    assert (results.setup.env_id, results.setup.window, len(results.metrics)) == (REFLECTED, 10, 8)
    for agent, metrics in expected["agents"].items():
        for metric, (finals, points, middle) in metrics.items():
            curve = np.array(results.curve(metric, agent))
            assert (results.final(metric, agent).tolist(), curve.shape[1]) == (finals, points)
            assert curve[:, 400] == pytest.approx(middle)


def test_any_damage_is_noticed_or_harmless(tmp_path):
    results, path = run(DRIFT, AGENTS, runs=2, steps=3), tmp_path / "results.npz"
    results.save(path)
    whole, noticed = path.read_bytes(), []
    flips = (whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :] for at in range(0, len(whole), 7))
    for broken in b"", b"text", whole[:-30], *flips:
        path.write_bytes(broken)
        try:
            assert_identical(load(path).tallies, results.tallies)
        except ValueError as error:
            noticed.append("is damaged" in str(error))
    assert len(noticed) > len(whole) / 14
    assert all(noticed)


def test_more_runs_and_agents_compute_only_what_is_new(tmp_path, played):
    run(DRIFT, {"old name": AGENTS["a"]}, runs=250, steps=60, out=tmp_path)
    played.clear()
    extended = run(DRIFT, AGENTS, **SIZES, env_kwargs={"drift_std": 0.01}, out=tmp_path)
    assert sorted(played) == [("a", i) for i in range(250, 600)] + [("b", i) for i in range(600)]
    played.clear()
    assert_identical(run(DRIFT, AGENTS, **SIZES, out=tmp_path).tallies, extended.tallies)
    assert played == []
    assert_same_results(load(tmp_path), run(DRIFT, AGENTS, **SIZES))


def test_a_break_keeps_finished_parts_and_a_damaged_part_is_played_again(tmp_path, played, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("bandit_experiments.storage.store.Store.finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(DRIFT, AGENTS, **SIZES, workers=1, out=tmp_path)
    _, _, middle, _, _ = sorted(tmp_path.glob("parts/*"))
    middle.write_bytes(middle.read_bytes()[:999])
    played.clear()
    resumed = run(DRIFT, AGENTS, **SIZES, workers=1, out=tmp_path)
    assert {index for _, index in played} == set(range(240, 352))
    assert_identical(resumed.tallies, run(DRIFT, AGENTS, **SIZES, workers=1).tallies)
    assert list(tmp_path.glob("parts/*")) == [middle]  # it is no longer as we wrote it


@pytest.mark.parametrize("pool", [ThreadPoolExecutor, lambda n: ProcessPoolExecutor(n, get_context("spawn"))])
def test_any_executor_gives_the_same_results(pool):
    agents = AGENTS | {"c": EpsilonGreedy(lambda t: 1 / t)}
    with pool(2) as executor:
        for env_id, loop in (DRIFT, "auto"), ("Unmoving-v0", "gym"):
            far = run(env_id, agents, **SIZES, loop=loop, executor=executor)
            assert_identical(far.tallies, run(env_id, agents, **SIZES, loop=loop).tallies)


def test_results_that_would_not_fit_are_refused():
    with pytest.raises(ValueError, match="GB of memory"):
        run(DRIFT, {str(i): Greedy() for i in range(5000)}, steps=10**8)
