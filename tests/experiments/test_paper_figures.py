"""What the figures and tables of suites and spreads hold, and how they fit a paper."""

import itertools
import shutil
import subprocess

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy import stats

from bandit_experiments import Results, load
from bandit_experiments.figures import parameter_study
from bandit_experiments.measures.metrics import METRICS, checkpoints
from bandit_experiments.measures.tally import Tally, shapes
from bandit_experiments.output.files import save_figure
from bandit_experiments.output.table import Table
from bandit_experiments.results.suite import Suite
from bandit_experiments.storage.provenance import Setup

RUNS = np.array([-2.0, -1, 0, 1, 2])
HALF = stats.t.ppf(0.975, 4) * stats.sem(RUNS)
AWKWARD = r"[a]_b & 5% $x$ #{~^\} <|> -- α₁"


def made(regrets, steps=100):
    """Every final metric is as given, and mean regret is the square of the step."""
    runs, tallies = len(next(iter(regrets.values()))), {}
    for agent, finals in regrets.items():
        _, every_step, cumulative, stretches = map(np.ones, shapes(runs, steps))
        cumulative[0] = checkpoints(steps) ** 2
        tallies[agent] = Tally(np.tile(finals, (len(METRICS), 1)), every_step, cumulative, stretches)
    agents = {agent: {"type": "Greedy", "step_size": index} for index, agent in enumerate(regrets)}
    return Results(Setup("Made-v0", {}, runs, steps, 0, 10, agents, {"gymnasium-bandits": "0"}), tallies)


def swept(*cases):
    results = {str(i): made({"a": 10 + i + RUNS, "b": 20 + i + RUNS}) for i in range(len(cases))}
    return Suite(results, dict(zip(results, cases, strict=True)))


def texts(items):
    return [item.get_text() for item in items]


@pytest.fixture
def unrelated():
    first = made({"a": 10 + RUNS, "b": 10.5 - RUNS, "c": 40 + RUNS})
    return Suite({"one": first, "two": made({"a": 60 + RUNS, "c": 30 + RUNS})})


def test_a_table_marks_the_best_and_its_ties(unrelated):
    assert unrelated.table().texts() == [
        ["a", "10.0 ± 2.0 *", "60.0 ± 2.0"],
        ["b", "10.5 ± 2.0 †", ""],
        ["c", "40.0 ± 2.0", "30.0 ± 2.0 *"],
    ]
    frame = unrelated.table("total_reward").to_dataframe()
    assert frame["one_verdict"].tolist() == ["worse", "worse", "best"]
    assert frame["two_low"].tolist() == pytest.approx([60 - HALF, np.nan, 30 - HALF], nan_ok=True)
    assert unrelated.table().transposed("case").texts()[1] == ["two", "60.0 ± 2.0", "", "30.0 ± 2.0 *"]
    assert r"a & \textbf{10.0 $\pm$ 2.0} & 60.0 $\pm$ 2.0 \\" in unrelated.table().to_latex()


def test_one_run_is_neither_a_tie_nor_worse():
    assert Suite({"x": made({"a": [1.0], "b": [9.0]})}).table().texts() == [["a", "1 *"], ["b", "9 ?"]]


def test_unrelated_cases_make_a_heat_map(unrelated):
    panel = unrelated.plot().axes[0]
    assert panel.images[0].get_array().tolist() == [
        [1, pytest.approx(2)],
        [pytest.approx(1.05), None],
        pytest.approx([4, 1]),
    ]
    cells = {text.get_position(): text.get_text() for text in panel.texts}
    assert cells == {(0, 0): "10*", (0, 1): "10.5†", (0, 2): "40", (1, 0): "60", (1, 2): "30*"}


def test_a_large_heat_maps_numbers_fit_their_cells():
    figure = Suite(
        {f"case {i}": made({f"agent {j}": 12_345 + j - RUNS * j for j in range(15)}) for i in range(25)}
    ).plot()
    panel = figure.axes[0]
    assert min(text.get_fontsize() for text in panel.texts) >= 8
    assert max(text.get_window_extent().width for text in panel.texts[:15]) < panel.bbox.width / 25


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0.1, 0.001, 0.01], "log"),
        ([0, 0.001, 0.1], "symlog"),
        ([1, 5, 10], "linear"),
        ([0.9, 0.99], "linear"),
    ],
)
def test_a_sweep_is_drawn_in_order_on_an_axis_that_suits(values, scale):
    (panel,) = swept(*({"drift": value} for value in values)).plot().axes
    assert (panel.get_xscale(), panel.get_xlabel()) == (scale, "drift")
    assert panel.lines[1].get_xydata().tolist() == sorted([x, 20 + i] for i, x in enumerate(values))
    assert [np.ptp(bar[:, 1]) for bar in panel.collections[0].get_segments()] == pytest.approx(
        [2 * HALF] * len(values)
    )
    assert panel.get_xlim()[0] < min(values) < max(values) < panel.get_xlim()[1]


def test_a_second_keyword_makes_panels():
    suite = swept(*({"arms": arms, "drift": drift} for arms in (2, 5) for drift in (1, 2, 3)))
    panels = suite.plot().axes
    assert [panel.get_title() for panel in panels] == ["arms = 2", "arms = 5"]
    assert panels[1].lines[0].get_ydata().tolist() == [13, 14, 15]
    assert suite.plot(against="arms").axes[2].lines[0].get_xydata().tolist() == [[2, 12], [5, 15]]
    assert suite.plot(ax=plt.subplots()[1]).axes[0].images
    with pytest.raises(ValueError, match="sweeps arms, drift"):
        suite.plot(against="noise")


def test_an_absent_agent_leaves_a_gap(unrelated):
    suite = Suite(unrelated, {"one": {"steps": 10}, "two": {"steps": 1000}})
    np.testing.assert_equal(suite.plot(log="xy").axes[0].lines[1].get_ydata(), [10.5, np.nan])


def test_a_suite_goes_to_pandas_and_to_a_file(tmp_path):
    swept({"drift": 0.1, "run": "x"}, {"drift": 0.2, "run": "y"}).save(tmp_path / "suite.npz")
    frame = load(tmp_path / "suite.npz").to_dataframe()
    assert list(frame.columns) == ["case", "drift", "env_run", "agent", "run", *METRICS]
    assert len(frame) == 20
    assert frame.iloc[19, :6].tolist() == ["1", 0.2, "y", "b", 4, 23]


def test_the_spread_of_the_numbers_up_to_100():
    results = made({"a": np.random.default_rng(0).permutation(101).astype(float)})
    assert results.quantiles().rows == [["a", 5, 25, 50, 75, 95]]
    drawn = {x for line in results.plot_box().axes[0].lines for x in line.get_xdata()}
    assert drawn == {*range(6), 25, 50, 75, *range(95, 101)}
    values, shares = results.plot_cdf().axes[0].lines[0].get_data()
    assert values.tolist() == [0, *range(101)]
    assert shares == pytest.approx(np.arange(102) / 101)


def test_regret_a_step_is_the_slope_of_regret():
    results = made({"a": 10 + RUNS}, steps=12_345)
    steps, slopes = results.plot("step_regret").axes[0].lines[0].get_data()
    assert slopes == pytest.approx(steps + np.append(0, steps[:-1]))  # (b² − a²) / (b − a)
    assert steps[-1] == 12_345
    assert results.curve("average_regret", "a").mean == pytest.approx(checkpoints(12_345))
    with pytest.raises(ValueError, match="only a curve"):
        results.plot_box("step_regret")


def test_fourteen_lines_differ_without_colour_and_have_no_bands():
    (panel,) = made({str(i): i + RUNS for i in range(14)}).plot("regret", log="xy").axes
    assert len({(line.get_marker(), line.get_linestyle()) for line in panel.lines}) == 14
    assert {type(bars).__name__ for bars in panel.collections} == {"LineCollection"}
    assert (panel.get_xscale(), panel.get_yscale()) == ("log", "log")


@pytest.mark.parametrize("draw", [lambda s: s.plot(), lambda s: s["0"].plot(), lambda s: s["0"].plot_cdf()])
def test_figures_follow_rcparams(draw):
    settings = {"figure.figsize": (3.5, 3), "figure.dpi": 77, "font.family": "serif", "lines.linewidth": 3}
    sizes = {
        "figure.titlesize": 7,
        "legend.fontsize": 5,
        "axes.prop_cycle": plt.cycler(color=["red", "blue"]),
    }
    with plt.rc_context(settings | sizes):
        figure = draw(swept({"x": 1}, {"x": 2}))
    assert (*figure.get_size_inches(), figure.dpi) == (3.5, 3, 77)
    title, entry = figure.texts[0], figure.legends[0].get_texts()[0]
    assert [(text.get_fontsize(), text.get_fontfamily()[0]) for text in (title, entry)] == [
        (7, "serif"),
        (5, "serif"),
    ]
    assert [(line.get_color(), line.get_linewidth()) for line in figure.axes[0].lines] == [
        ("red", 3),
        ("blue", 3),
    ]


@pytest.mark.parametrize("kind", ["plot", "plot_cdf", "plot_box", "heat_map"])
def test_labels_are_mathematics_and_names_are_text_in_the_users_axes(kind):
    results, (figure, (other, ax)) = made({r"_$\bad$": RUNS, "b": RUNS}), plt.subplots(1, 2, figsize=(5, 2))
    draw = getattr(Suite({"x": results}) if kind == "heat_map" else results, kind)
    assert draw(ax=ax, labels={"b": r"$\beta$"}) is figure
    figure.draw_without_rendering()
    shown = ax.get_legend().get_texts() if ax.get_legend() else ax.get_yticklabels()
    assert [(text.get_text(), text.get_parse_math()) for text in shown] == [
        (r"_$\bad$", False),
        (r"$\beta$", True),
    ]
    assert (plt.get_fignums(), figure.get_figheight(), figure.texts, other.has_data()) == (
        [figure.number],
        2,
        [],
        False,
    )


def test_a_pdf_embeds_truetype(tmp_path):
    save_figure(made({"α": RUNS}).plot("regret"), tmp_path / "a.pdf")
    written = (tmp_path / "a.pdf").read_bytes()
    assert b"/FontFile2" in written
    assert b"/Type3" not in written


def test_a_narrow_panel_gets_fewer_and_smaller_markers():
    def line(width, **settings):
        with plt.rc_context({"figure.figsize": (width, 3), **settings}):
            return made({str(i): RUNS for i in range(6)}).plot("regret").axes[0].lines[0]

    narrow, wide = line(3.3), line(7)
    assert 2 <= len(narrow.get_markevery()) < len(wide.get_markevery())
    assert narrow.get_markersize() < wide.get_markersize()
    assert line(3.3, **{"lines.markersize": 9}).get_markersize() == 9


@pytest.mark.parametrize(
    "name", ["Agent(epsilon=0.1, size={}, initial_value=5, discount=0.99)", "x" * 50 + "{}" + "y" * 50]
)
def test_different_names_get_different_labels(name):
    names = [name.format(size) for size in (1, 2, 3)]
    panel = Suite({case: made(dict.fromkeys(names, RUNS)) for case in names}).heat_map().axes[0]
    for shown in texts(panel.get_xticklabels()), texts(panel.get_yticklabels()):
        assert len(set(shown)) == 3
        assert max(map(len, shown)) <= 44
        assert "size" not in name or "size=2" in shown[1]


@pytest.mark.parametrize(("cases", "agents"), [(120, 2), (1, 120)])
def test_a_heat_map_stops_growing(cases, agents):
    results = made({f"agent {i}": 10 + i + RUNS for i in range(agents)})
    figure = Suite({f"case {i}": results for i in range(cases)}).heat_map()
    assert (figure.get_size_inches() <= (16, 12)).all()
    assert figure.axes[0].images[0].get_array().shape == (agents, cases)
    assert_apart(figure.axes[0].get_yticklabels())


def assert_apart(ticks):
    boxes = [tick.get_window_extent() for tick in ticks if tick.get_text()]
    assert len(boxes) > 1
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize(
    "values", [[0, 0.005, 0.01, 0.4], [2, 4, 8, 20], np.geomspace(0.002, 0.03, 12).tolist()]
)
def test_the_ticks_of_a_parameter_study_stand_apart(values):
    series = {"sweep": {str(value): value for value in values}}
    with plt.rc_context({"figure.figsize": (3.3, 3)}):
        figure = parameter_study(made(dict.fromkeys(series["sweep"], RUNS)), "regret", {"x": series})
    figure.draw_without_rendering()
    assert_apart(figure.axes[0].get_xticklabels(which="both"))


def test_names_are_escaped_for_the_users_own_legend_under_usetex():
    ax = plt.subplots()[1]
    with plt.rc_context({"text.usetex": True}):
        made({"a_b & 5%": RUNS, "b": RUNS}).plot("regret", ax=ax, labels={"b": r"$\beta$"})
    assert ax.get_legend_handles_labels()[1] == [r"a\_b \& 5\%", r"$\beta$"]


def test_a_second_plot_joins_the_first():
    ax = plt.subplots()[1]
    made({"long": RUNS}, steps=1000).plot("regret", log="xy", ax=ax)
    made({"short": RUNS}, steps=10).plot("regret", log="xy", ax=ax)
    assert texts(ax.get_legend().get_texts()) == ["long", "short"]
    assert ax.lines[0].get_marker() != ax.lines[1].get_marker()
    assert ax.get_ylim()[1] > 1000**2
    with pytest.raises(ValueError, match="2 panels, but ax holds 1"):
        made({"a": RUNS}).plot(["regret", "total_reward"], ax=ax)


@pytest.mark.parametrize(("suffix", "start"), [("pdf", b"%PDF"), ("svg", b"<?xml"), ("png", b"\x89PNG")])
def test_a_figure_is_saved_by_its_suffix(tmp_path, suffix, start):
    save_figure(made({"a": RUNS}).plot("regret"), tmp_path / f"a.{suffix}")
    assert (tmp_path / f"a.{suffix}").read_bytes().startswith(start)


def test_latex_is_escaped():
    assert Table(["x"], [[AWKWARD]]).to_latex().splitlines()[4] == (
        r"{[}a{]}\_b \& 5\% \$x\$ \#\{\textasciitilde{}\textasciicircum{}\textbackslash{}\} "
        r"\textless{}\textbar{}\textgreater{} -{}- \ensuremath{\alpha}\ensuremath{_1} \\"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdfLaTeX")
def test_latex_compiles(tmp_path):
    names = AWKWARD, "".join(map(chr, range(127))), "* αβγδεζηθικλμνξοπρςστυφχψω ΓΔΘΛΞΠΣΥΦΨΩ 1/√t n²³ ± ≤ − é"
    Suite({AWKWARD: made(dict.fromkeys(names, RUNS - 5))}).table().to_latex(tmp_path / "table.tex")
    (tmp_path / "paper.tex").write_text(r"\documentclass{article}\begin{document}\input{table}\end{document}")
    subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, check=True, stdin=subprocess.DEVNULL
    )
