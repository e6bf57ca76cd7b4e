import sys
import tracemalloc

import psutil
import pytest

from bandit_agents import UCB, Greedy, variable
from bandit_experiments import run
from bandit_experiments.jobs import job
from bandit_experiments.simulation import free_memory
from bandit_experiments.simulation.budget import Budget
from bandit_experiments.simulation.tasks import plan
from bandit_experiments.study.experiment import Experiment
from support import DRIFT, assert_same_results

MB = 10**6


@pytest.mark.parametrize("compiled", [True, False])
@pytest.mark.parametrize("free", [600 * MB, 2000 * MB, 8000 * MB])
def test_long_windows_are_cut_down_to_the_free_memory(free, compiled):
    experiment = Experiment(DRIFT, {}, 2000, 10**6, 0, 1000)
    agents = {str(window): UCB(window=window) for window in range(100_000, 500_001, 100_000)}
    whole = plan(experiment, agents, dict.fromkeys(agents, compiled), {n: [range(2000)] for n in agents}, 8)
    budget = Budget(experiment, agents, free)
    tasks, workers = budget.fit(whole, 8), min(8, budget.most_workers())
    rings = [16 * task.batch_runs * sum(agent.window for agent in task.agents.values()) for task in tasks]
    assert workers >= 1
    assert workers * max(rings) + len(agents) * 32 * 10**6 < free
    for name in agents:
        assert [run for task in tasks if name in task.agents for run in task.runs] == list(range(2000))


class Hoarder(Greedy):
    hoard = variable(0, size=6250)  # 50 kB


@pytest.mark.parametrize("loop", ["gym", "compiled"])
@pytest.mark.parametrize("arms", [10, 3000])
def test_a_study_stays_within_the_free_memory_and_keeps_its_numbers(monkeypatch, loop, arms):
    agents = {name: Hoarder() for name in "abc"}
    sizes = {"runs": 1000, "steps": 5, "env_kwargs": {"n_arms": arms}, "loop": loop, "workers": 2}
    roomy = run(DRIFT, agents, **sizes)
    monkeypatch.setattr(job, "free_memory", lambda: 45 * MB)
    tracemalloc.start()
    tight = run(DRIFT, agents, **sizes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 45 * MB
    assert_same_results(tight, roomy)


class Glutton(Greedy):
    def bytes_per_run(self, n_arms, steps):
        return 10**15


def test_an_agent_that_can_never_fit_is_named():
    with pytest.raises(ValueError, match=r"a single run of 'big' would need 1,000,000\.\d GB"):
        run(DRIFT, {"small": Greedy(), "big": Glutton()})


VERSION_2 = {
    "job/memory.max": 900,
    "job/memory.current": 500,
    "job/memory.stat": "anon 400\nactive_file 30\ninactive_file 70",
    "job/step/memory.max": "max",
    "job/step/memory.current": 200,
}
VERSION_1 = {
    "memory/memory.limit_in_bytes": 900,
    "memory/memory.usage_in_bytes": 500,
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100",
}


@pytest.mark.parametrize(
    ("groups", "files"), [("0::/job/step", VERSION_2), ("5:cpu:/\n4:memory:/docker/abc\n0::/", VERSION_1)]
)
def test_a_containers_limit_counts(monkeypatch, tmp_path, groups, files):
    for name, content in (files | {"ours": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(free_memory, "OUR_GROUPS", tmp_path / "ours")
    monkeypatch.setattr(free_memory, "ALL_GROUPS", tmp_path)
    assert free_memory.free_memory() == 500


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces it")
def test_a_limit_on_the_address_space_counts(monkeypatch):
    limit = psutil.Process().memory_info().vms + 100 * MB
    monkeypatch.setattr(psutil.Process, "rlimit", lambda process, kind: (limit, limit))
    assert free_memory.free_memory() == pytest.approx(100 * MB, rel=0.1)


def test_the_check_runs_none_of_a_users_methods():
    begun = []

    class Mine(UCB):
        compiled = False

        def begin(self):
            begun.append(self.t)

    run(DRIFT, {"a": Mine(window=5)}, runs=2, steps=3)
    assert begun == [1, 1]
