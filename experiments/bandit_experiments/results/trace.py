"""One run, played again step by step. Results keep no steps of single runs, but a seed decides them all."""

import contextlib
import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from bandit_experiments.results.replay import Replay
from bandit_experiments.simulation import compiled_loop, gym_loop, learner_loop
from bandit_experiments.simulation.free_memory import free_memory
from bandit_experiments.storage.provenance import Setup
from bandit_experiments.study.description import code_in, rebuild
from bandit_experiments.study.experiment import Experiment, run_seeds
from bandit_experiments.study.learner import Learner
from gym_bandits.core.arrays import Floats, Ints
from gym_bandits.registry import ENTRY_POINT

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from bandit_experiments.output.style import Labels, Panels

Finals = Mapping[str, Floats]  # {metric: its last value in each run}


@dataclass(repr=False, eq=False)
class Trace:
    """Every step of one agent's run. Row i is step i + 1.

    `actions`, `rewards` and `regrets` are shaped (steps,), and `true_values` and `values` (steps, arms).
    `values` holds the agent's estimates once it has learnt from that step, and is None if it has none.

    >>> from bandit_agents import EpsilonGreedy
    >>> from bandit_experiments import run
    >>> results = run("Bandit10-Drift-v0", {"constant": EpsilonGreedy(0.1, 0.1)}, runs=3, steps=50, seed=0)
    >>> trace = results.trace("constant", run=2)
    >>> trace.actions.shape, trace.values.shape
    ((50,), (50, 10))
    """

    agent: str
    run: int
    env_id: str
    arm_names: list[str] | None
    actions: Ints
    rewards: Floats
    regrets: Floats
    true_values: Floats
    values: Floats | None
    _replay: Replay | None = field(default=None, init=False)  # a `Learner` has none

    @property
    def title(self) -> str:
        """What was played, as a figure's heading."""
        return f"{self.agent} on {self.env_id}, run {self.run}: regret {self.regrets.sum():,.1f}"

    def memory(self, name: str) -> NDArray[Any]:
        """What the agent holds under this name once it has learnt from each step, with the step first.

        A dot leads into a part, as in "restart.rise". The agent plays the run again at each call.
        """
        if self._replay is None:
            raise ValueError(f"{self.agent!r} is a Learner, whose memory a trace cannot read")
        return self._replay.memory(name, self.actions, self.rewards)

    def to_dataframe(self) -> "pd.DataFrame":
        """A row for each step: `step` (from 1), `action`, `reward`, `regret`, and then the arms' columns.

        Arm 0 has `true_value_0`, and `estimate_0` if the agent has estimates.
        """
        import pandas as pd  # slow to import

        steps = np.arange(1, len(self.actions) + 1)
        columns = {"step": steps, "action": self.actions, "reward": self.rewards, "regret": self.regrets}
        frames = [pd.DataFrame(columns), pd.DataFrame(self.true_values).add_prefix("true_value_")]
        if self.values is not None:
            frames.append(pd.DataFrame(self.values).add_prefix("estimate_"))
        return pd.concat(frames, axis="columns")

    def plot(
        self,
        *,
        arms: Iterable[int | str] | int | str | None = None,
        memory: str | None = None,
        ax: "Panels" = None,
        labels: "Labels" = None,
        title: str | None = None,
    ) -> "Figure":
        """The true values and the estimates over time, and the pulls under them.

        Args:
            arms: The arms that get colours and estimates, by number or name. By default they are the five
                that are most often pulled or best.
            memory: The name of some memory of the agent, which gets a panel between the other two.
            ax: One Axes, or one for each panel.
            labels: What to show for the name of an arm or the memory. It may hold Matplotlib's mathematics.
        """
        from bandit_experiments.output.trace_plot import plot_trace  # Matplotlib is slow to import

        return plot_trace(self, ax, labels, self.title if title is None else title, arms, memory)

    def __repr__(self) -> str:
        return f"<Trace of {self.title}>"


def trace_of(
    setup: Setup, experiment: Experiment, agent: str, player: Any, run: int, stored: Finals
) -> Trace:
    """Let `player` play the run again, and make sure that it ends as `stored`. See `Results.trace`."""
    steps, shape = experiment.steps, (experiment.steps, experiment.n_arms)
    if (needed := 8 * steps * (2 * experiment.n_arms + 4)) > (free := free_memory()):
        raise ValueError(
            f"a trace of {steps:,} steps and {experiment.n_arms:,} arms would need {needed / 1e9:,.1f} GB "
            f"of memory, and {free / 1e9:,.1f} GB is free: run fewer steps"
        )
    blank = np.zeros(steps, np.int64), np.zeros(steps), np.zeros(steps), np.zeros(shape)
    trace = Trace(agent, run, setup.env_id, setup.arm_names, *blank, None)
    seed = run_seeds(setup.seed, range(run, run + 1)).item()
    (_play_learner if isinstance(player, Learner) else _play_agent)(experiment, player, seed, trace)

    for metric, each_step in ("regret", trace.regrets), ("total_reward", trace.rewards):
        if (total := each_step.cumsum()[-1]) != stored[metric][run]:  # added in order, as a run adds them
            raise ValueError(
                f"run {run} of {agent!r} does not repeat: its {metric} was {stored[metric][run]}, and is "
                f"{total} now. The code or the settings of the agent or the environment have changed since, "
                "or they use random numbers that do not come from the run's own seed"
            )
    return trace


def agent_of(setup: Setup, name: str) -> Any:
    """The agent, made again from its description."""
    try:
        return rebuild(setup.agents[name])
    except ValueError as error:
        raise ValueError(
            f"agent {name!r} cannot be rebuilt ({error}): give it as trace(..., using=the_agent)"
        ) from None


def experiment_of(setup: Setup, given: Mapping[str, Any]) -> Experiment:
    """Code is not stored, so it comes from the id as it is registered here, or else from `given`."""
    if setup.env_id not in gym.registry:
        raise ValueError(f"{setup.env_id} is not registered: import the code that registers it first")
    keywords = {name: value for name, value in setup.env_kwargs.items() if not any(code_in(value))}
    if gym.spec(setup.env_id).entry_point == ENTRY_POINT:
        keywords.pop("problem", None)  # as text it would name a module, and a file must never import one
    if missing := setup.env_kwargs.keys() - {*keywords, *given, *gym.spec(setup.env_id).kwargs}:
        raise ValueError(
            f"{', '.join(sorted(missing))} is code, so give it as trace(..., env_kwargs={{...}})"
        )
    return Experiment(setup.env_id, {**keywords, **given}, setup.runs, setup.steps, setup.seed, setup.window)


def _write_step(trace: Trace, row: int, action: Any, reward: Any, info: Mapping[str, Any]) -> None:
    step = slice(row, row + 1)  # which takes a number, or a batch of one
    trace.actions[step], trace.rewards[step] = action, reward
    trace.regrets[step], trace.true_values[step] = info["regret"], info["true_values"]


def _play_agent(experiment: Experiment, agent: Any, seed: int, trace: Trace) -> None:
    trace._replay = Replay(copy.deepcopy(agent), experiment.n_arms, seed)
    env: Any
    seeds: Any
    if compiled_loop.why_not_compiled(experiment, agent):  # it has only ever had to play batches
        env, seeds = gym_loop.make_vec(experiment, 1), [seed]
    else:  # the same numbers, sooner
        env, seeds = gym.make(experiment.spec, **experiment.make_keywords), seed
    with contextlib.closing(env):
        agent = copy.deepcopy(agent)
        env.reset(seed=copy.copy(seeds))
        gym_loop.reset_agent(agent, env.action_space, seeds, experiment.steps)
        values = np.zeros_like(trace.true_values)
        for row in range(experiment.steps):
            action = agent.act()
            _, reward, _, _, info = env.step(action)
            _write_step(trace, row, action, reward, info)
            agent.update(action, reward)
            if row == 0 and _has_estimates(agent, experiment.n_arms):
                trace.values = values
            if trace.values is not None:
                values[row : row + 1] = agent.values


def _has_estimates(agent: object, n_arms: int) -> bool:
    values = getattr(agent, "values", None)
    with contextlib.suppress(TypeError, ValueError):  # the name may mean anything in a user's agent
        return values is not None and np.asarray(values, np.float64).shape in ((n_arms,), (1, n_arms))
    return False


class _Watched(gym.Wrapper[Any, Any, Any, Any]):
    """Writes the steps that are scored into a trace."""

    def __init__(self, env: gym.Env[Any, Any], trace: Trace) -> None:
        super().__init__(env)
        self._trace, self._rows = trace, iter(range(len(trace.actions)))

    def step(self, action: object) -> Any:
        _, reward, _, _, info = outcome = self.env.step(action)
        if (row := next(self._rows, None)) is not None:
            _write_step(self._trace, row, action, reward, info)
        return outcome


def _play_learner(experiment: Experiment, learner: Learner, seed: int, trace: Trace) -> None:
    watched = Learner(lambda env, short_seed: learner.train(_Watched(env, trace), short_seed))
    learner_loop.play(experiment, trace.agent, watched, seed, lambda steps: None)
