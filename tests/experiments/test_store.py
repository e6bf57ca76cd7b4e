"""One folder through many studies: nothing is lost, nothing is stale, and nothing is played twice."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import filelock
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bandit_agents import UCB, Agent, EpsilonGreedy, Greedy
from bandit_experiments import Case, Suite, Tuned, grid, load, run, run_suite
from bandit_experiments.simulation import workers
from bandit_experiments.storage.store import Store
from in_process import command
from support import DRIFT, ROOT, assert_identical, assert_same_results, snapshot

pytestmark = pytest.mark.usefixtures("small_parts")

AGENTS = {"a": EpsilonGreedy(0.2), "b": UCB()}
STUDY = {"env_id": DRIFT, "agents": AGENTS, "runs": 6, "steps": 20}
TUNED = Tuned(grid(EpsilonGreedy, epsilon=[0.2, 0.9]), runs=4)


def cases_of(results):
    return dict(results) if isinstance(results, Suite) else {"": results}


def holds(stored, results):
    """Whether every run of `results` is in `stored`, under the same names."""
    found = cases_of(stored)
    return all(
        case in found
        and agent in found[case].agents
        and np.array_equal(found[case].final("regret", agent)[: each.setup.runs], each.final("regret", agent))
        for case, each in cases_of(results).items()
        for agent in each.agents
    )


def files_in(folder):
    return [load(path) for path in (folder / "results.npz", *folder.glob("earlier/*"))]


studies = st.fixed_dictionaries(
    {
        "agents": st.dictionaries(
            st.sampled_from("abc"), st.sampled_from([*AGENTS.values(), UCB(1), TUNED]), min_size=1
        ),
        "runs": st.sampled_from([2, 5, 9]),
        "seed": st.sampled_from([0, 2**64]),  # the second is the first's seed for tuning
        "steps": st.sampled_from([[10], [12], [10, 12]]),
        "how": st.sampled_from(["out", "out", "save"]),
    }
)


@given(st.lists(studies, min_size=2, max_size=7))
def test_any_sequence_of_studies_gives_fresh_results_and_loses_none(tmp_path_factory, sequence):
    def play(agents, steps, how, **options):
        if len(steps) == 1:
            return run(DRIFT, agents, steps=steps[0], **options)
        return run_suite(grid(Case, DRIFT, steps=steps), agents, **options)

    folder, history = tmp_path_factory.mktemp("store"), []
    for study in sequence:
        history.append(fresh := play(**study))
        play(**study, out=folder) if study["how"] == "out" else fresh.save(folder)
        stored = cases_of(load(folder))
        assert list(stored) == list(cases_of(fresh))
        for case, results in cases_of(fresh).items():
            assert stored[case].setup == results.setup
            assert_same_results(stored[case], results)
    files = files_in(folder)
    assert all(any(holds(file, results) for file in files) for results in history)


@pytest.mark.parametrize(
    ("change", "new_runs"),
    [
        ({"agents": {"a": AGENTS["a"]}}, 0),
        ({"agents": {"b": AGENTS["a"], "c": AGENTS["b"]}}, 0),
        ({"agents": AGENTS | {"b": UCB(1)}}, 6),
        ({"agents": AGENTS | {"a": TUNED}}, 2 * 4),  # the winner is the agent that it replaces
        ({"runs": 5}, 10),
        ({"seed": 1}, 12),
        ({"steps": 21}, 12),
        ({"window": 5}, 12),
        ({"env_kwargs": {"drift_std": 0.02}}, 12),
    ],
)
def test_a_change_plays_what_is_new_and_going_back_plays_nothing(tmp_path, played, change, new_runs):
    first = run(**STUDY, out=tmp_path)
    played.clear()
    run(**STUDY | change, out=tmp_path)
    assert len(played) == new_runs
    [kept] = tmp_path.glob("earlier/*")
    assert_identical(load(kept).tallies, first.tallies)
    for study in STUDY, STUDY | change, STUDY:
        run(**study, out=tmp_path)
    assert len(played) == new_runs + 5 * 2 * ("runs" in change)  # the curves of 5 runs are not in those of 6
    assert len(list(tmp_path.glob("earlier/*"))) <= 2
    shutil.rmtree(tmp_path / "earlier")
    assert_identical(run(**STUDY, out=tmp_path).tallies, first.tallies)


def test_a_study_that_only_grows_leaves_one_file(tmp_path):
    for change in {}, {}, {"runs": 8}, {"runs": 8, "agents": {"c": Greedy()} | AGENTS}:
        run(**STUDY | change, out=tmp_path)
    assert {path.name for path in tmp_path.iterdir()} - {".lock"} == {"results.npz"}


def test_studies_suites_and_tuning_share_their_runs(tmp_path, played):
    run(**STUDY, out=tmp_path)
    run(DRIFT, TUNED.candidates, runs=5, steps=20, seed=2**64, out=tmp_path)
    played.clear()
    suite = run_suite({"only": Case(DRIFT, 20)}, {"tuned": TUNED, "b": UCB()}, runs=6, out=tmp_path)
    assert (played, suite["only"].chosen) == ([], {"tuned": "EpsilonGreedy(epsilon=0.2)"})


def test_tuning_keeps_little_more_than_a_number_for_each_run(tmp_path):
    agents = {"tuned": Tuned(grid(EpsilonGreedy, epsilon=np.linspace(0, 1, 32)), runs=128)}
    run(DRIFT, agents, runs=2, steps=100, out=tmp_path)
    assert sum(path.stat().st_size for path in tmp_path.glob("tuning/*")) < 32 * 128 * 12


def test_the_parts_of_a_broken_study_outlast_another_study(tmp_path, played, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Store, "finish", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(**STUDY, out=tmp_path)
    run(**STUDY, seed=1, out=tmp_path)
    played.clear()
    run(**STUDY, out=tmp_path)
    assert (played, (tmp_path / "parts").exists()) == ([], False)


class Fixed(Agent):
    def start(self):
        pass

    def choose(self):
        return np.full(self.n_runs, self.arm())

    def arm(self):
        return 0

    def learn(self, actions, rewards):
        pass


@pytest.mark.parametrize("tuned", [False, True])
def test_a_change_that_the_identity_misses_is_caught_by_a_replay(
    tmp_path, played, monkeypatch, capsys, tuned
):
    same = {"digest": "same", "users_code": True, "unfollowed": None}
    monkeypatch.setattr("bandit_experiments.storage.identity.Identifier.of", lambda *_: same)
    study = STUDY | {"agents": {"mine": Tuned([Fixed()], runs=6) if tuned else Fixed()}}
    for arm, runs in (0, 6), (0, 1), (3, 1 + 6), (3, 1), (0, 1):
        monkeypatch.setattr(Fixed, "arm", lambda _, arm=arm: arm)
        fresh = run(**study)
        played.clear()
        stored = run(**study, out=tmp_path)
        assert_identical(stored.tallies, fresh.tallies)
        assert (stored.setup.tuning, len(played)) == (fresh.setup.tuning, runs * (1 + tuned))
        assert ("gave other numbers" in capsys.readouterr().err) == (runs == 7)


def test_what_cannot_be_followed_is_named_once_and_played_every_time(tmp_path, played, capsys):
    file = tmp_path / "epsilon.npy"
    agents = {"reader": EpsilonGreedy(lambda t, name=str(file): float(np.load(name))), "other": UCB()}
    for epsilon, expected in (0.0, {"reader", "other"}), (1.0, {"reader"}):
        np.save(file, epsilon)
        played.clear()
        suite = run_suite(grid(Case, DRIFT, steps=[20, 30]), agents, runs=2, out=tmp_path / "out")
        assert {name for name, _ in played} == expected
        [note] = capsys.readouterr().err.splitlines()
        assert ("'reader' will be played every time" in note, "load" in note) == (True, True)
        fresh = run(DRIFT, {"reader": EpsilonGreedy(epsilon)}, runs=2, steps=20)
        assert_same_results(fresh, suite["steps=20"])
    assert capsys.readouterr().err == ""


def test_files_of_the_users_stay_when_results_change(tmp_path):
    cases = grid(Case, DRIFT, steps=[5, 6])
    run_suite(cases, AGENTS, runs=2, out=tmp_path)
    mine = dict.fromkeys(
        map(tmp_path.joinpath, ["table.tex", "suite.pdf", "summary.csv", "spread.svg"]), b"mine"
    )
    for path in mine:
        path.write_text("mine")
    run_suite(cases, AGENTS, runs=3, out=tmp_path).save(tmp_path)
    assert mine.items() <= snapshot(tmp_path).items()


def test_the_command_replaces_only_its_own_unchanged_files(tmp_path):
    study = "run", DRIFT, "--steps", 9, "--agent", "UCB", "--out", tmp_path
    (tmp_path / "summary.csv").write_text("mine")
    assert "summary.csv is not as we wrote it" in command(*study, "--runs", 1, quiet=False)
    (tmp_path / "so_far.png").write_text("touched up")
    assert "ours is so_far.new.png" in command(*study, "--runs", 1, "--seed", 1, quiet=False)
    assert "UCB()" in (tmp_path / "summary.new.csv").read_text("utf-8")
    drawn = snapshot(tmp_path)
    load(tmp_path).save(tmp_path)
    assert snapshot(tmp_path) == drawn
    run(**STUDY, out=tmp_path)  # which outdates the report
    left = {path.name: path.read_bytes()[:10] for path in tmp_path.glob("[!.]*.*") if path.suffix != ".npz"}
    assert left == {"summary.csv": b"mine", "so_far.png": b"touched up"}


def test_without_out_the_command_takes_over_suites_and_tuning(tmp_path, played, monkeypatch):
    monkeypatch.setattr("bandit_experiments.cli.commands._draw", lambda results, folder, format: folder)
    (tmp_path / "study.toml").write_text(
        f'env = "{DRIFT}"\nsteps = [5, 6]\nruns = 3\nagents = "Tuned(UCB([1, 2]))"'
    )
    command("run", "study.toml", cwd=tmp_path)
    played.clear()
    command("run", "study.toml", "--runs", 4, cwd=tmp_path)
    assert (played, len(list(tmp_path.glob("results/*")))) == ([("tuned UCB", 3)] * 2, 2)


@pytest.mark.parametrize("name", ["version_1", "version_1_users_code", "version_2", "version_2_suite"])
def test_a_folder_of_an_earlier_release_keeps_what_is_in_it(tmp_path, name):
    old = ROOT / f"tests/data/{name}.npz"
    for place in "results.npz", "parts/part-00000000-0a0a0a0a.npz", "cases/x/results.npz", "report.html":
        (tmp_path / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(old, tmp_path / place)
    run(**STUDY, out=tmp_path)
    assert list(snapshot(tmp_path).values()).count(old.read_bytes()) == 4
    assert holds(load(*tmp_path.glob("earlier/*")), load(old))


def test_a_lock_that_outlives_its_writer_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(filelock, "FileLock", filelock.SoftFileLock)  # as where there is no flock
    (tmp_path / ".lock").touch()
    with pytest.raises(ValueError, match=r"if it has died, delete .*\.lock"):
        run(**STUDY, out=tmp_path)


def test_a_worker_on_another_python_is_refused(monkeypatch):
    class Elsewhere(ThreadPoolExecutor):
        def submit(self, function, *arguments):
            monkeypatch.setattr(workers, "SOFTWARE", "gymnasium-bandits on Python 3.99")
            return super().submit(function, *arguments)

    message = rf"a worker has .* Python 3\.99, but the study runs .* Python 3\.{sys.version_info.minor}"
    with Elsewhere(1) as executor, pytest.raises(ValueError, match=message):
        run(**STUDY, workers=1, executor=executor)
