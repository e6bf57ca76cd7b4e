"""A user's table is played to its end, and its values are what results remember."""

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import Greedy
from bandit_experiments import run
from bandit_experiments.cli.study import make_job
from support import STATIONARY, assert_same_results

TABLE = "Bandit-Table-v0"
ROWS = [[0.25, 0.5], [0.75, 0.5], [1, 0]]


def play(env_id=TABLE, steps=None, out=None, **env_kwargs):
    return run(env_id, {"a": Greedy()}, runs=2, steps=steps, out=out, env_kwargs=env_kwargs)


@pytest.mark.parametrize(
    ("table", "steps"),
    [
        (None, 5000),
        (np.full((150, 2), 0.5), 150),
        (np.full((6000, 2), 0.5), 6000),
        (ROWS, 3),
        ({1: [0.8, 0.2]}, 5000),
        ({1: [0.8, 0.2], 101: [0.2, 0.8]}, 5000),
        ({1: [0.8, 0.2], 10_001: [0.2, 0.8]}, 20_000),
        ({"6001": [0.5], "1": [0.1], "5901": [0.2]}, 6100),
    ],
)
def test_a_table_is_played_to_its_end_unless_steps_are_given(table, steps):
    assert play(table=table).setup.steps == steps
    assert play(table=table, steps=7).setup.steps == 7
    assert gym.make(TABLE, table=table).unwrapped.problem.horizon == steps


@pytest.mark.parametrize(("sizes", "steps"), [({}, 20_000), ({"runs": 2}, 20_000), ({"steps": 9}, 9)])
def test_a_study_plays_its_table_to_the_end(tmp_path, sizes, steps):
    study = tmp_path / "study.toml"
    study.write_text(f'env = "{TABLE}"\nenv_kwargs.table = {{ 1 = [0.8, 0.2], 10001 = [0.2, 0.8] }}', "utf-8")
    assert make_job(str(study), [], sizes, 1).experiment.steps == steps


def test_a_table_too_long_to_play_asks_for_steps():
    with pytest.raises(ValueError, match=r"2,000,000,000 steps.* steps must be given"):
        play(table={1: [0.5], 10**9 + 1: [0.1]})


@pytest.mark.parametrize(
    ("env_id", "given", "plain"),
    [
        (TABLE, {"table": pd.DataFrame(ROWS, columns=["left", "right"])}, {"table": ROWS}),
        (TABLE, {"table": pd.DataFrame(ROWS).convert_dtypes()}, {"table": ROWS}),
        (TABLE, {"table": [pd.Series(row) for row in ROWS]}, {"table": ROWS}),
        (TABLE, {"table": {np.int64(1): pd.Series(ROWS[0])}}, {"table": {"1": ROWS[0]}}),
        (STATIONARY, {"means": pd.Series(ROWS[0], index=["left", "right"])}, {"means": ROWS[0]}),
    ],
)
def test_any_array_like_is_stored_as_its_values(tmp_path, env_id, given, plain):
    results = play(env_id, 5, tmp_path, **given)
    assert plain.items() <= results.setup.env_kwargs.items()
    assert_same_results(results, play(env_id, 5, **plain))


def test_the_problem_keeps_its_own_copy():
    table = np.array(ROWS)
    problem = gym.make(TABLE, table=table).unwrapped.problem
    table[:] = 0
    assert problem.table.tolist() == ROWS


def test_results_show_what_was_read():
    results = play(table=pd.DataFrame(ROWS, columns=["left", "<right>"]))
    assert results.title == f"{TABLE}: 2 runs of 3 steps"
    assert repr(results).splitlines()[:2] == [
        results.title,
        "The table has 3 steps and 2 arms: 'left', '<right>'",
    ]
    assert "2 arms: &#39;left&#39;, &#39;&lt;right&gt;&#39;" in results._repr_html_()
