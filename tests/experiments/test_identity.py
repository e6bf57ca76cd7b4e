"""An identity changes with whatever may change the numbers, and with little else."""

import ast
import collections
import json
import logging
import os
import random
import shutil
import subprocess
import sys
import time
import types
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import scipy.optimize
import scipy.sparse
import scipy.special
import scipy.stats

import bandit_agents
import gym_bandits
from bandit_agents import UCB, EpsilonGreedy, Greedy
from bandit_experiments import Case, Tuned, load, run, run_suite
from bandit_experiments.simulation.tasks import Task
from bandit_experiments.storage import sources
from bandit_experiments.storage.identity import Identifier
from bandit_experiments.study.description import describe
from bandit_experiments.study.experiment import Experiment
from gym_bandits.problems import Walk
from gym_bandits.registry import BUILT_IN
from support import DRIFT, ROOT

HELPERS = "SCALE = 2\nUNUSED = 5\ndef scaled(x):\n    return SCALE * x\n"
SOURCE = '''
import collections, dataclasses, enum, functools, math
import numpy as np
from bandit_agents import *
from bandit_experiments import Learner

BONUS, NAMES, TABLE = 1.5, {"a", "b", "c"}, {"k": np.array([0.25, 0.5])}
Pair = collections.namedtuple("Pair", "x y")

class Mode(enum.Enum):
    FAST = 11

@functools.lru_cache
def bonus(n):
    """Shrinks."""
    return BONUS / math.sqrt(n + 1)  # a comment

def unrelated():
    return 17

class Detector(Part):
    level: float = 0.75

class Mine(UCB):
    w: int = 20
    part: Detector = Detector()
    extra = per_arm(lambda self: 13)
    def score(self, arm):
        return bonus(self.counts[arm])

class Batch(Agent):
    def __init__(self, w=30):
        self._w, self.rng = w, np.random.default_rng(41)
    def start(self): pass
    def choose(self):
        return np.full(self.n_runs, int(helpers.scaled(np.sum(TABLE["k"]))))
    def learn(self, actions, rewards): pass

@dataclasses.dataclass(slots=True)
class Plain:
    seen: collections.deque = dataclasses.field(default_factory=lambda: collections.deque([19]))
    @property
    def arm(self):
        return Pair(Mode.FAST.value % 2, len(NAMES)).x
    def act(self):
        return self.arm
    def update(self, action, reward): pass

def train(env, seed, arm=3):
    import itertools
    env.reset()
    for _ in itertools.repeat(0, 5):
        env.step(arm)

AGENTS = {
    "policy": Mine(),
    "batch": Batch(),
    "per run": PerRun(lambda n_arms, seed: Plain()),
    "schedule": EpsilonGreedy(lambda t: helpers.scaled(0.125)),
    "learner": Learner(functools.partial(train, arm=4)),
    "built in": UCB(),
}
'''


def define(old="", new="", name="mine"):
    helpers = types.ModuleType("helpers")
    helpers.__file__ = "helpers.py"
    vars(helpers)["__builtins__"] = __builtins__
    exec(HELPERS.replace(old, new), vars(helpers))
    scope = {"__name__": name, "helpers": helpers}
    exec(SOURCE.replace(old, new), scope)
    return scope["AGENTS"]


def digests(agents):
    return {name: Identifier().of(agent)["digest"] for name, agent in agents.items()}


@pytest.fixture
def played(monkeypatch):
    """The agents that were played in full, and not only for the one run that checks the stored ones."""
    names, play = set(), Task.play

    def noting(task, *tick):
        names.update(task.agents if task.runs.stop > 1 else ())
        return play(task, *tick)

    monkeypatch.setattr(Task, "play", noting)
    return names


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("# a comment", "# another\n\n", []),
        ('"""Shrinks."""', "", []),
        ("17", "18", []),
        ("UNUSED = 5", "UNUSED = 6", []),
        ("1.5", "1.6", ["policy"]),
        ("math.sqrt", "math.log", ["policy"]),
        ("= 20", "= 80", ["policy"]),
        ("0.75", "0.5", ["policy"]),
        ("13", "14", ["policy"]),
        ("Batch()", "Batch(31)", ["batch"]),
        ("41", "42", ["batch"]),
        ("0.25", "0.3", ["batch"]),
        ("SCALE = 2", "SCALE = 3", ["batch", "schedule"]),
        ("0.125", "0.1", ["schedule"]),
        ("19", "18", ["per run"]),
        ("11", "12", ["per run"]),
        ('"c"', '"d"', ["per run"]),
        ("arm=4", "arm=5", ["learner"]),
    ],
)
def test_an_edit_changes_just_the_agents_that_it_reaches(old, new, changed):
    before, after = digests(define()), digests(define(old, new, name="__main__"))
    assert None not in (*before.values(), *after.values())
    assert [name for name in before if before[name] != after[name]] == changed


def test_all_that_is_built_in_is_pinned_down():
    kinds = [getattr(bandit_agents, name) for name in bandit_agents.__all__]
    identities = [Identifier().of(kind) for kind in kinds]
    identities += [Identifier().of_environment(Experiment(env_id, {}, 1, 1, 0, 1)) for env_id in BUILT_IN]
    assert {(each["unfollowed"], each["users_code"]) for each in identities} == {(None, False)}


@pytest.mark.parametrize(
    ("schedule", "name"),
    [
        (lambda t: float(open("epsilon").read()), "io.open"),  # noqa: SIM115, PTH123
        (lambda t: float(Path("epsilon").read_text()), "Path"),
        (lambda t: np.load("epsilon.npy")[t], "numpy.load"),
        (lambda t: np.fromregex("epsilon", ".*", float), "numpy.fromregex"),
        (lambda t: np.lib.format.read_array(t), "numpy.lib.format.read_array"),
        (lambda t: scipy.sparse.load_npz("epsilon.npz"), "scipy.sparse.load_npz"),
        (lambda t, read=scipy.sparse.load_npz: read("epsilon.npz"), "load_npz"),
        (lambda t, name="load": getattr(np, name)("epsilon.npy"), "the module numpy"),
        (lambda t, library=np: library.load("epsilon.npy"), "the module numpy"),
        (lambda t: load("results").final("regret", "a")[0], ""),
        (lambda t: float(os.environ["EPSILON"]), "os.environ"),
        (lambda t: sys.modules["cfg"].RATE, "sys.modules"),
        (lambda t: time.time() % 1, "time.time"),
        (lambda t: random.random(), "random.random"),
        (lambda t: np.random.rand(), "numpy.random.rand"),  # noqa: NPY002
        (lambda t, draw=np.random.rand: draw(), "RandomState"),
        (lambda t: scipy.stats.beta.rvs(1, t), "rvs"),
        (lambda t: scipy.optimize.differential_evolution(abs, [(0, 1)]).fun, "differential_evolution"),
        (lambda t: eval("EPSILON"), "eval"),
        (lambda t, file=sys.__stdin__: float(file.readline()), "TextIOWrapper"),
        (np.frompyfunc(lambda t: 0.1, 1, 1), "vectorized"),
    ],
)
def test_what_reaches_outside_is_named_and_not_followed(schedule, name):
    identity = Identifier().of(EpsilonGreedy(schedule))
    assert identity["digest"] is None
    assert name in identity["unfollowed"]


LOG = logging.getLogger(__name__)


@pytest.mark.parametrize(
    "schedule",
    [
        lambda t: np.clip(np.maximum.reduce(np.r_[np.float32(t), np.pi]), 0, np.linalg.norm([t])),
        lambda t: np.random.default_rng(t).random() + random.Random(t).random(),
        lambda t, own=random.Random(1), old=np.random.RandomState(1): own.random() * old.rand(),  # noqa: B008
        lambda t: scipy.stats.beta.ppf(0.5, 1, t) * scipy.special.expit(t) * scipy.special.logsumexp([t]),
        lambda t, normal=scipy.stats.norm: normal.rvs(random_state=t),
        lambda t: scipy.optimize.brentq(lambda x: x - 1 / t, 0, 1) + sys.float_info.epsilon,
        lambda t: print(t) or LOG.info(t) or len(collections.Counter([t])),
        lambda t, space=gymnasium.spaces.Discrete(2): 1 / space.n,  # noqa: B008
    ],
)
def test_ordinary_uses_of_libraries_are_followed(schedule):
    identity = Identifier().of(EpsilonGreedy(schedule))
    assert (identity["unfollowed"], identity["users_code"]) == (None, True)


@pytest.mark.parametrize(
    "helper",
    [
        "def rate(): return 1.0 if hasattr(cfg, 'FLAG') else 0.0",
        "def rate(): return float('{0.rate}'.format(cfg))",
        "def rate(c=cfg): return c.rate",
        "def rate(): return scipy.sparse.load_npz(file).toarray()[0, 0]",
    ],
)
def test_out_never_gives_old_numbers_after_an_edit(tmp_path, helper):
    cfg, file = types.ModuleType("cfg"), str(tmp_path / "rate.npz")
    scope = {"cfg": cfg, "scipy": scipy, "file": file}
    exec(helper + "\ndef schedule(t): return rate()", scope)
    for rate, members in (0.0, {}), (1.0, {"FLAG": True}):
        vars(cfg).update(members, rate=rate)
        scipy.sparse.save_npz(file, scipy.sparse.csr_matrix([[rate]]))
        found = run(DRIFT, {"a": EpsilonGreedy(scope["schedule"])}, runs=2, steps=20, out=tmp_path / "out")
        fresh = run(DRIFT, {"a": EpsilonGreedy(rate)}, runs=2, steps=20)
        assert np.array_equal(found.final("regret", "a"), fresh.final("regret", "a"))


def test_playing_changes_no_identity():
    agent = UCB()
    before = Identifier().of(agent), describe(agent)
    agent.reset(gymnasium.spaces.Discrete(3), seed=0)
    agent.update(agent.act(), 1.0)
    assert (Identifier().of(agent), describe(agent)) == before


def test_another_process_with_edits_of_our_code(tmp_path):
    for package in "gym_bandits", "agents/bandit_agents", "experiments/bandit_experiments":
        shutil.copytree(ROOT / package, tmp_path / Path(package).name)
    script = "from test_identity import *; print(json.dumps(digests(define())))"
    env = os.environ | {
        "PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT / 'tests'}{os.pathsep}{ROOT / 'tests/experiments'}",
        "PYTHONHASHSEED": "7",
    }

    def changed_by(additions):
        for file, text in additions.items():
            with (tmp_path / "bandit_experiments" / file).open("a", encoding="utf-8") as source:
                source.write(text)
        theirs = json.loads(subprocess.check_output([sys.executable, "-c", script], env=env, cwd=tmp_path))
        return {theirs[name] != digest for name, digest in digests(define()).items()}

    assert changed_by({"output/plots.py": "EDITED = 1", "measures/recorder.py": "# a comment"}) == {False}
    assert changed_by({"a_new_file.py": "EDITED = 1"}) == {True}


def test_what_plays_runs_imports_no_file_that_the_digest_leaves_out():
    package = ROOT / "experiments/bandit_experiments"
    players = [path for part in ("study", "measures", "simulation") for path in (package / part).glob("*.py")]
    imported = set()
    for path in players:
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {f"{getattr(node, 'module', '')}.{each.name}".lstrip(".") for each in node.names}
    assert "bandit_experiments.measures.tally.Tally" in imported
    assert list(filter(sources.is_presentation, imported)) == []


def test_an_edit_of_shared_code_replays_everything(tmp_path, played, monkeypatch):
    run(DRIFT, {"a": UCB()}, runs=2, steps=5, out=tmp_path)
    played.clear()
    monkeypatch.setattr(sources, "OUR_CODE", "edited")
    run(DRIFT, {"a": UCB()}, runs=2, steps=5, out=tmp_path)
    assert played == {"a"}


def test_what_is_not_pinned_down_is_played_every_time(tmp_path, played):
    file = tmp_path / "epsilon"
    agents = {"reader": EpsilonGreedy(lambda t: float(file.read_text())), "other": UCB()}
    for epsilon, expected in (0.0, {"reader", "other"}), (1.0, {"reader"}):
        file.write_text(str(epsilon))
        played.clear()
        run(DRIFT, agents, runs=2, steps=20, out=tmp_path / "out")
        assert played == expected
        fresh = run(DRIFT, {"reader": EpsilonGreedy(epsilon)}, runs=2, steps=20)
        assert np.array_equal(
            load(tmp_path / "out").final("regret", "reader"), fresh.final("regret", "reader")
        )


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("wrapped", [False, True])
def test_an_edited_drift_replays_every_agent(tmp_path, played, wrapped):
    for rise, expected in (1, {"a", "b"}), (1, set()), (2, {"a", "b"}):
        gym_bandits.register("Rising-v0", lambda values, t, random, rise=rise: values + rise)
        if wrapped:
            spec = gymnasium.spec("Rising-v0")
            spec.vector_entry_point = None
        played.clear()
        run("Rising-v0", {"a": UCB(), "b": Greedy()}, runs=2, steps=5, out=tmp_path)
        assert played == expected
    del gymnasium.registry["Rising-v0"]


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_an_edited_walk_replays_only_its_case(tmp_path, monkeypatch):
    ids, play = set(), Task.play

    def noting(task, *tick):
        ids.update([task.experiment.env_id] if task.runs.stop > 1 else ())
        return play(task, *tick)

    monkeypatch.setattr(Task, "play", noting)
    (tmp_path / "values.csv").write_text("a,b\n0.25,0.5\n0.5,0.75\n")
    cases = {"walk": Case("Fading-v0", 2), "table": Case("Bandit-Table-v0", table=tmp_path / "values.csv")}
    agents = {"tuned": Tuned({"low": UCB(1), "high": UCB(2)}, runs=2)}
    for default, expected in (0.5, {"Fading-v0", "Bandit-Table-v0"}), (0.5, set()), (0.75, {"Fading-v0"}):

        class Fading(Walk):
            fade: float = default

            def next_value(self, value, arm, t, noise):
                return self.fade * value

        gym_bandits.register("Fading-v0", Fading)
        ids.clear()
        run_suite(cases, agents, runs=2, out=tmp_path / "out")
        assert (ids, load(tmp_path / "out")["walk"].setup.env_kwargs["fade"]) == (expected, default)
    del gymnasium.registry["Fading-v0"]


@pytest.mark.parametrize(
    "make",
    [
        lambda members: type("Made", (UCB,), members),
        lambda members: types.new_class("Made", (UCB,), exec_body=lambda body: body.update(members)),
        lambda members: types.new_class("Made", exec_body=lambda body: body.update(members)),
    ],
)
def test_a_class_made_by_a_call_is_followed_like_any_other(make):
    first, same, other = (Identifier().of(make({"WIDTH": width})())["digest"] for width in (1.0, 1.0, 3.0))
    assert first == same != other
