"""Tables as people save them: the same values, or a message that says where and why not."""

import gzip
import io
import zipfile
from pathlib import Path

import gymnasium as gym
import numpy as np
import pandas as pd
import pytest

from bandit_agents import Greedy
from bandit_experiments import load, run
from gym_bandits.problems import table_file

TABLE = "Bandit-Table-v0"
ROWS, NAMES = [[0.1, 0.57], [0.07, 0.3]], ["a", "b"]
SAMPLES = Path(__file__).parents[1] / "data" / "tables"
SAMPLE_ROWS = [[0.1, 0.5, 0.25], [0.12, 0.45, 0.3], [0.2, 0.4, 0.35], [0.6, 0.05, 0.35]]
COLOURS = ["red", "blue", "green"]


@pytest.fixture
def read(tmp_path):
    def read(table, **keywords):
        if isinstance(table, str | bytes):
            (tmp_path / "t.csv").write_bytes(table.encode() if isinstance(table, str) else table)
            table = tmp_path / "t.csv"
        problem = gym.make(TABLE, table=table, reward="gaussian", **keywords).unwrapped.problem
        return problem.table.tolist(), problem.arm_names

    return read


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0.1,0.57\n0.07,0.3", None),
        ("\n0.1, 0.57,\n\n0.07, 0.3,\n\n", None),
        ("  1e-1   5.7e-1 \r  7e-2   3e-1\r", None),
        ("0,1;0,57\n0,07;0,3", None),
        ("2026-03-02,0.1,0.57\n2026-03-09,0.07,0.3", None),
        ("# a b\n0.1 0.57\n0.07 0.3", NAMES),
        ("a,b\n10%,57%\n7%,30 %", NAMES),
        (",a,b\n0,0.1,0.57\n1,0.07,0.3", NAMES),
        (",0,1\n0,0.1,0.57\n1,0.07,0.3", ["0", "1"]),
        ("week,1,2\n2026-03-02,0.1,0.57\n2026-03-09,0.07,0.3", ["1", "2"]),
        ("Ad 1\tAd, 2\n0.1\t0.57\n0.07\t0.3", ["Ad 1", "Ad, 2"]),
        ("Variant 'A' rate,Variant 'B' rate\n0.1,0.57\n0.07,0.3", ["Variant 'A' rate", "Variant 'B' rate"]),
        ("Clicks,,\nday,a,b\n09/03/2026,0.1,0.57\n19/03/2026,0.07,0.3", NAMES),
        ("Clicks, spring\n\na,b\n0.1,0.57\n0.07,0.3", NAMES),
        ("day,hour,a,b\n2026-03-02,23:00,0.1,0.57\n2026-03-03,00:00,0.07,0.3", NAMES),
        ("sep=;\r\n0,1;0,57\r\n0,07;0,3", None),
        ("红 🙂,α±β\n0.1,0.57\n0.07,0.3", ["红 🙂", "α±β"]),
        ('"a;b",NA\n0.1,0.57\n0.07,0.3', ["a;b", "NA"]),
        ("\ufeffTag;weiß;b\r\n02.03.2026;0,1;0,57\r\n19.03.2026;0,07;0,3\r\n;;\r\n", ["weiß", "b"]),
    ],
)
def test_every_spelling_gives_the_same_values(read, text, names):
    assert read(text) == (ROWS, names)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n\n0.1,\n0.2,0.3", "line 3, column 'b' is blank"),
        ("a,b\n0.1,0.2\n,\n0.2,0.3", "line 3, column 'a' is blank"),
        ("0.1,,0.2\n0.2,,0.3\n0.2,,0.3", "line 1, column 1 is blank"),
        ("a,b\n0.1,0.2\n0.3", "line 3 is too short: it has 1 of 2"),
        ("a,b\n0.1,0.2,0.3", "line 1 is too short"),
        ("a,b\n$1,0.2\n$2,0.3", "line 2, column 'a' must be a number"),
        ("0.1,x\n0.2,0.3", "line 1, column 1 must be a number"),
        ("x,0.1\n0.2,0.3", "line 1 may be a header"),
        ("0,1,2\n0.1,0.2,0.3", "line 1 may be a header"),
        ("step,a\n1,0.5\n2,0.5", "'step' holds only whole numbers"),
        (",a\n0.1,0.5\n0.2,0.5", "column '' has no name"),
        ("day,a\n2026-03-02,0.5\nTotal,0.5", "column 'day' must be a number"),
        ("a;b\n1,234;1", "line 2, column 'a' is '1,234'.*thousands"),
        ("a;b\n1.234;1", "thousands"),
        ("a;b\n1.234;0,5", "written with a point"),
        ("Clicks\n0.1,0.2,0.3\n0.1,0.2,0.3", "line 1 .* title"),
        ("a,b\n", "no values"),
        (" \n", "empty"),
        ("a,b\nn/a,n/a\n0.1,0.2", "line 2, column 'a' must be a number"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused_with_its_place(read, text, message):
    with pytest.raises(ValueError, match=rf"t\.csv.*{message}"):
        read(text)


def test_columns_choose_arms_and_settle_doubts(read):
    text = "step,b,note,a\n1,0.57,,0.1\n2,0.3,odd,0.07"
    for table in text, pd.read_csv(io.StringIO(text)):
        assert read(table, columns=NAMES) == read(table, columns=[3, 1]) == (ROWS, NAMES)
        for columns in ["c"], [4], [], "a":
            with pytest.raises(ValueError, match="columns"):
                read(table, columns=columns)
    assert read("0,1\n0.1,0.57\n0.07,0.3", columns=["0", "1"]) == (ROWS, ["0", "1"])
    with pytest.raises(ValueError, match="may be a header"):
        read("0,1\n0.1,0.57", columns=[0, 1])
    with pytest.raises(ValueError, match="does not apply"):
        read(ROWS, columns=[0])


def test_frames_and_booleans(read):
    frame = pd.DataFrame(ROWS, columns=NAMES)
    for dates in pd.date_range("2026-03-02", periods=2), ["2026-03-02", "2026-03-09"]:
        assert read(frame.assign(day=dates)[["day", *NAMES]]) == (ROWS, NAMES)
    assert read(pd.read_csv(io.StringIO(frame.to_csv()))) == (ROWS, NAMES)
    for table in frame > 0.4, (frame > 0.4).to_numpy(), (frame > 0.4).to_csv():
        assert read(table)[0] == [[0, 1], [0, 0]]
    with pytest.raises(ValueError, match="row 1, column 'a'"):
        read(frame.where(frame > 0.08))


@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), ("\t", ","), (" ", ".")])
def test_what_pandas_writes_comes_back_to_the_last_bit(read, sep, decimal):
    random = np.random.default_rng(0)
    values = random.normal(size=(30, 3)) * 10.0 ** random.integers(-20, 20, (30, 3))
    text = pd.DataFrame(values, columns=["x", "y z", "w"]).to_csv(sep=sep, decimal=decimal, index=False)
    assert read(text) == (values.tolist(), ["x", "y z", "w"])


def test_a_file_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(table_file, "MAX_BYTES", 10)
    with pytest.raises(ValueError, match="MB"):
        read("0.5\n" * 3)


@pytest.mark.parametrize("loop", ["gym", "compiled"])
def test_a_run_reads_the_file_once_and_stores_its_values(tmp_path, monkeypatch, loop):
    path, reads, read_file = tmp_path / "t.csv", [], table_file.read_file
    path.write_text("c,a,b\n0,0.1,0.57\n0,0.07,0.3", "utf-8")
    monkeypatch.setattr(table_file, "read_file", lambda *given: reads.append(given) or read_file(*given))
    keywords = {"table": str(path), "columns": NAMES}
    results = run(TABLE, {"a": Greedy(), "b": Greedy()}, runs=3, env_kwargs=keywords, loop=loop)
    results.save(tmp_path / "r.npz")
    path.unlink()
    loaded = load(tmp_path / "r.npz")
    assert loaded.setup.env_kwargs["table"] == ROWS
    for trace in results.trace("a"), loaded.trace("a"):
        assert (trace.true_values.tolist(), trace.arm_names) == (ROWS, NAMES)
    assert len(reads) == 1
    assert loaded.setup.heading == f"{TABLE}: 3 runs of 2 steps\nThe table has 2 steps and 2 arms: 'a', 'b'"


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("same_*")), ids=lambda path: path.stem)
def test_files_as_programs_save_them(read, path):
    assert read(path)[0] == SAMPLE_ROWS


def test_names_keep_their_accents(read):
    assert read(SAMPLES / "same_excel_windows.csv")[1] == ["café", "thé", "crème"]
    assert read(SAMPLES / "same_excel_unicode.txt")[1] == ["rot", "blau", "grün"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bad_blank", "line 3, column 'blue' is blank"),
        ("bad_ragged", "line 4 is too short"),
        ("either_long_form", r"'step' holds only whole.*columns=, from \['step', 'arm', 'value'\]"),
        ("either_newest_first", "'week' run newest first"),
        ("either_time", "'time' moves only one way.*columns="),
        ("either_year_month", "'year' holds only whole.*columns="),
    ],
)
def test_doubtful_files_and_their_frames_are_refused_alike(read, name, message):
    path = SAMPLES / f"{name}.csv"
    for table in [path] if name.startswith("bad") else [path, pd.read_csv(path)]:
        with pytest.raises(ValueError, match=message):
            read(table)


@pytest.mark.parametrize(
    "extra", [[0, 1, 2, 3], [2026] * 4, [11, 12, 1, 2], [0, 0.1, 0.3, 0.4], [9.5, 7.25, 7.25, 2.5]]
)
@pytest.mark.parametrize("position", [0, 3])
def test_a_column_that_may_count_the_rows_is_never_played_unasked(read, extra, position):
    frame = pd.DataFrame(SAMPLE_ROWS, columns=COLOURS)
    frame.insert(position, "extra", extra)
    for table in frame, frame.to_csv(index=False):
        with pytest.raises(ValueError, match=r"'extra'.*columns=.*'blue'"):
            read(table)
        assert read(table, columns=COLOURS) == (SAMPLE_ROWS, COLOURS)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%y", "%d %b %Y"])
def test_dates_must_rise(read, form):
    for start in np.random.default_rng(0).integers(20_000, 21_000, 5):
        days = pd.to_datetime(start + 7 * np.arange(4), unit="D")
        frame = pd.DataFrame(SAMPLE_ROWS, days.rename("day"), COLOURS)
        assert read(frame.to_csv(date_format=form))[0] == SAMPLE_ROWS
        for table in frame[::-1], frame[::-1].reset_index(), frame[::-1].to_csv(date_format=form):
            with pytest.raises(ValueError, match="newest first"):
                read(table, columns=COLOURS)
        with pytest.raises(ValueError, match="dates repeat"):
            read(frame.iloc[[0, 0, 1, 1]].to_csv(date_format=form))


def test_a_line_for_each_arm_is_refused(read):
    wide = pd.DataFrame(np.random.default_rng(0).random((4, 1000)), list("abcd"))
    for table in wide, wide.to_csv(), wide.add_prefix("t").to_csv(), wide.to_csv(header=False, index=False):
        with pytest.raises(ValueError, match=r"4 rows and 1,000 columns.*transpose"):
            read(table)
    assert read(wide, columns=range(1000))[0] == wide.to_numpy().tolist()


def test_a_number_in_columns_that_names_another_column_is_refused(read):
    text = pd.DataFrame(np.eye(4)).to_csv()
    for table in text, pd.read_csv(io.StringIO(text)):
        with pytest.raises(ValueError, match="a name or a position"):
            read(table, columns=[0, 1, 2, 3])
        assert read(table, columns=list("0123"))[0] == np.eye(4).tolist()


def test_a_file_that_is_not_text_must_be_loaded_first(read, tmp_path):
    np.save(tmp_path / "t.npy", ROWS)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"0.1,0.5"))
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    for name in "t.npy", "t.csv.gz", "t.xlsx":
        with pytest.raises(ValueError, match="load it yourself, and pass the values"):
            read(tmp_path / name)


def test_a_value_that_is_no_probability_names_gaussian_rewards_where_they_can_be_chosen():
    with pytest.raises(ValueError, match=r'got 1\.5.*reward="gaussian"'):
        gym.make(TABLE, table=[[0.5, 1.5]])
    with pytest.raises(ValueError, match=r"got 1\.5$"):
        gym.make("Bandit10-Bernoulli-v0", means=[0.5, 1.5])
