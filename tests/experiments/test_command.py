"""The command: what it reads, and what it writes."""

import csv
import html
import json
import os
import re

import pytest

from bandit_agents import UCB, EpsilonGreedy, Greedy, Linear, Polynomial
from bandit_experiments import load, run
from bandit_experiments.cli.study import make_job
from in_process import command
from support import DRIFT, ENV_IDS, KINDS, ROOT, assert_same_results, snapshot
from support import command as installed_command

STUDY = (ROOT / "tests/data/study.toml").read_text()
SMALL = "--runs", 4, "--steps", 30
NAMES = ["<b>", "=1+1", "$x", "$x^$", "_x", "../x", "α 步长", "[red]y[/]", ":smile:", 'a,"b"']


def summary(folder):
    return list(csv.DictReader((folder / "summary.csv").read_text("utf-8-sig").splitlines()))


@pytest.mark.parametrize("arguments", [["list"], ["--help"], ["run", "--help"]])
def test_list_and_help_compile_nothing_and_load_nothing_slow(tmp_path, arguments):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPROFILEIMPORTTIME": "1"}
    imports = installed_command(*arguments, env=variables, quiet=False)
    assert not re.search(r"\| +(matplotlib|scipy\.special|distributed|torch)$", imports, re.MULTILINE)
    assert not list(tmp_path.iterdir())


def test_list_shows_everything_with_its_defaults():
    listed = command("list")
    names = *ENV_IDS, *(kind.__name__ for kind in KINDS), "Polynomial", "drift_std=0.01", "epsilon=0.1"
    assert [name for name in names if name not in listed] == []


@pytest.mark.parametrize("env_id", ENV_IDS)
def test_every_id_has_a_standard_experiment(env_id):
    assert len(make_job(env_id, [], {"runs": 2, "steps": 5}, None).play(None, None).agents) >= 2


def test_a_study_gives_what_python_gives_and_a_report_that_reproduces_it(tmp_path):
    printed = command("run", ROOT / "tests/data/study.toml", "--out", tmp_path)
    agents = {f"constant (step_size={size})": EpsilonGreedy(0.1, size) for size in (0.01, 0.1, 0.5)}
    expected = run(DRIFT, agents, runs=20, steps=1000, seed=3, env_kwargs={"drift_std": 0.02})
    assert_same_results(expected, load(tmp_path))
    regrets = {name: expected.final("regret", name).mean() for name in agents}
    rows = [(row["agent"], float(row["regret"])) for row in summary(tmp_path)]
    assert rows == sorted(regrets.items(), key=lambda item: item[1])
    assert all(name in printed for name in agents)

    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.findall(r'(?:src|href)="(.{14})', page) == ["data:image/png"] * 6
    namespace = {}
    exec(html.unescape(re.search(r"<pre>(.*)</pre>", page, re.DOTALL)[1]), namespace)
    assert namespace["results"].setup == expected.setup

    before = snapshot(tmp_path)
    for name in "report.html", "summary.csv", "parameters.png":
        (tmp_path / name).unlink()
    installed_command("report", tmp_path)
    assert snapshot(tmp_path) == before


def test_options_replace_the_studys_own(tmp_path):
    agents = "--agent", "ucb", "--agent", "EpsilonGreedy(Linear(1, 0, [9, 99]), initial_value=-1)"
    options = "--runs", 1, "--steps", "1e2", "--seed", 7, "--workers", 1, "--out", tmp_path
    assert "±" not in command("run", ROOT / "tests/data/study.toml", *agents, *options)
    same = [UCB(), *(EpsilonGreedy(Linear(1, 0, steps), initial_value=-1) for steps in (9, 99))]
    results = load(tmp_path)
    named = dict(zip(results.agents, same, strict=True))
    assert_same_results(results, run(DRIFT, named, runs=1, steps=100, seed=7, env_kwargs={"drift_std": 0.02}))


def test_lists_make_a_grid_with_schedules_in_either_form(tmp_path):
    (tmp_path / "grid.toml").write_text("""
        env = "gym_bandits:Bandit-Table-v0"
        env_kwargs = { reward = "Gaussian", table = { 1 = [0, 1], 20 = [3, 1] } }
        [[agents]]
        type = "EpsilonGreedy"
        epsilon = [0.1, "Polynomial(0.5)"]
        step_size = ["none", { type = "Polynomial", power = [0.6, 0.7] }]
    """)
    command("run", "grid.toml", *SMALL, "--out", "out", cwd=tmp_path)
    sizes = None, Polynomial(0.6), Polynomial(0.7)
    grid = [EpsilonGreedy(epsilon, size) for epsilon in (0.1, Polynomial(0.5)) for size in sizes]
    results, problem = load(tmp_path / "out"), {"reward": "gaussian", "table": {1: [0, 1], 20: [3, 1]}}
    named = dict(zip(results.agents, grid, strict=True))
    assert_same_results(results, run("Bandit-Table-v0", named, runs=4, steps=30, env_kwargs=problem))


def test_a_study_as_windows_saves_it_is_the_same_study(tmp_path):
    (tmp_path / "clean.toml").write_text(STUDY)
    typed = STUDY.replace("1_000", "1e3").upper().replace('"CONSTANT"', '"constant"')
    (tmp_path / "TYPED.TOML").write_bytes(typed.replace("\n", "\r\n").encode("utf-8-sig"))
    assert command("run", "clean.toml", cwd=tmp_path) == command("run", "TYPED.TOML", cwd=tmp_path)
    assert len(list(tmp_path.glob("results/*"))) == 1


def test_names_stay_text(tmp_path):
    agents = "".join(f'[[agents]]\ntype = "Greedy"\nname = {json.dumps(name)}\n' for name in NAMES)
    (tmp_path / "names.toml").write_text(f'env = "{DRIFT}"\n{agents}')
    printed = command("run", "names.toml", *SMALL, "--out", "a/out", cwd=tmp_path)
    assert all(name in printed for name in NAMES)
    assert [row["agent"] for row in summary(tmp_path / "a/out")] == [
        name.replace("=", "'=") for name in NAMES
    ]
    results = load(tmp_path / "a/out")
    for page in (tmp_path / "a/out/report.html").read_text("utf-8"), results._repr_html_():
        assert "<b>" not in page
        assert set(NAMES) <= {html.unescape(cell) for cell in re.findall(r"<td[^>]*>([^<]*)</td>", page)}
    legend = results.plot().legends[0].get_texts()
    assert [(text.get_text(), text.get_parse_math()) for text in legend] == [(name, False) for name in NAMES]
    written = {path.name for path in snapshot(tmp_path / "a")} - {".lock", ".drawn.json"}
    figures = {f"{stem}.png" for stem in ("each_step", "so_far", "spread", "median_run", "worst_run")}
    assert written == {"results.npz", "summary.csv", "report.html", *figures}


def test_a_report_of_saved_results_with_a_lambda(tmp_path):
    run(DRIFT, {"a": EpsilonGreedy(lambda t: 0.1), "b": Greedy()}, runs=3, steps=1).save(tmp_path)
    assert "best" in command("report", tmp_path)
    assert re.search("you must supply: .*lambda", (tmp_path / "report.html").read_text("utf-8"))


GRID = f"epsilon = {[i / 100 for i in range(100)]}\ninitial_value = {list(range(100))}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("runs =", "rnus =", "unknown key 'rnus'; did you mean 'runs'.* Allowed: env, runs"),
        ("runs = 20", "runs = 20\nRuns = 5", "runs is given twice"),
        ("runs = 20", "runs = 1e8", r"runs must be a whole number in \[1, 10,000,000\]"),
        ("runs = 20", "runs = 2,000", "not valid TOML.*line 2"),
        ("1_000", "1e9", r"steps must be .*100,000,000"),
        ("Drift-v0", "Drfit-v0", "env: unknown environment .* did you mean 'Bandit10-Drift-v0'"),
        ("drift_std", "drift_sd", "env_kwargs: unknown keyword 'drift_sd'; did you mean 'drift_std'"),
        ("drift_std = 0.02", "n_arms = 100_001", "env_kwargs: n_arms .*100,000"),
        ("EpsilonGreedy", "EpsilonGredy", "agents #1: .* did you mean 'EpsilonGreedy'"),
        ("type", "tpye", "agents #1: needs a key 'type', not 'tpye'"),
        ("epsilon = 0.1", "epslion = 0.1", "agents #1: unknown setting 'epslion'; did you mean 'epsilon'"),
        ("epsilon = 0.1", "epsilon = [0.1, 2]", r"agents #1: epsilon must be a number in \[0, 1\], got 2"),
        ("epsilon = 0.1", "epsilon = []", "epsilon: a sweep needs at least one value"),
        ("epsilon = 0.1", 'epsilon = "Polynomal(1)"', "epsilon: .* did you mean 'Polynomial'"),
        ("epsilon = 0.1", GRID, "30,000 agent settings.* 10,000"),
        ("0.01, 0.1,", "0.1, 0.1,", "two agents have the name"),
        ("# optional", "#" * 10**6, "at most 1 MB"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_study_gets_one_message_before_any_work(tmp_path, old, new, message):
    (tmp_path / "bad.toml").write_text(STUDY.replace(old, new))
    assert re.fullmatch(
        f"error: bad.toml: .*{message}.*\n", command("run", "bad.toml", status=2, cwd=tmp_path)
    )
    assert [path.name for path in tmp_path.iterdir()] == ["bad.toml"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "missing.toml"], "missing.toml: cannot read it"),
        (["run", "Bandit10-Drift"], "did you mean 'Bandit10-Drift-v0'"),
        (["run", DRIFT, "--runs", "0"], "--runs must be"),
        (["run", DRIFT, "--rnus", "5"], "--rnus"),
        (["run", DRIFT, "--agent", "open('x', 'w')"], "unknown type 'open'"),
        (["run", DRIFT, "--agent", "UCB(c=open('x', 'w'))"], "unknown type 'open'"),
        (["run", DRIFT, "--agent", "UCB(c=1/16)"], "c: must be a plain number"),
        (["run", DRIFT, "--agent", "UCB(c="], "cannot read"),
        (["run", DRIFT, "--agent", "Softmax"], "Softmax needs temperature"),
        (["run", DRIFT, "--agent", "KLUCB"], r"needs rewards in \[0, 1\]"),
        (["run", DRIFT, "--agent", f"UCB({list(range(3000))})", "--steps", "1e8"], "GB of memory"),
        (["run", DRIFT, "--scheduler", "nonsense://"], "cannot reach a Dask scheduler"),
        (["report", "nowhere"], "not a folder with a results.npz"),
    ],
)
def test_a_bad_command_line_is_named(tmp_path, arguments, message):
    assert re.search(message, command(*arguments, status=2, cwd=tmp_path))
    assert not list(tmp_path.iterdir())
