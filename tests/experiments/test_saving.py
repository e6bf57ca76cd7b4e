"""`Results.save` loses no study, and what is saved describes its settings by their values."""

import array
import collections
import errno
import fractions
import json
import os
import stat

import numpy as np
import pytest

from bandit_agents import UCB, EpsilonGreedy
from bandit_experiments import load, run
from bandit_experiments.storage.store import locked
from bandit_experiments.study.description import CODE, describe
from support import DRIFT, assert_identical, snapshot

each_way = pytest.mark.parametrize("name", [".", "results.npz"])


def study(agent=None, **changes):
    return run(DRIFT, {"a": agent or UCB()}, **{"runs": 4, "steps": 20} | changes)


@pytest.mark.parametrize("name", [".", "results.npz", "mine.npz"])
@pytest.mark.parametrize("change", [{"seed": 1}, {"runs": 3}, {"steps": 21}, {"agent": UCB(1)}])
def test_what_is_replaced_is_kept(tmp_path, name, change):
    first, second = study(), study(**change)
    for results in first, first, second:
        results.save(tmp_path / name)
    [kept] = tmp_path.glob("earlier/*")
    assert_identical(load(kept).tallies, first.tallies)
    assert_identical(load(tmp_path / name).tallies, second.tallies)


def test_a_file_that_the_user_wrote_or_changed_is_kept(tmp_path):
    path = tmp_path / "mine.npz"
    path.write_text("mine")
    study().save(path)
    with np.load(path) as arrays:
        changed = dict(arrays, notes=[1])
    np.savez(path, **changed)
    changed = path.read_bytes()
    study().save(path)
    assert set(snapshot(tmp_path / "earlier").values()) == {b"mine", changed}


@each_way
def test_a_folder_being_written_is_refused(tmp_path, name):
    with locked(tmp_path), pytest.raises(ValueError, match="another process is writing"):
        study().save(tmp_path / name)


def test_code_with_the_same_name_is_told_apart_by_its_numbers(tmp_path):
    def exploring(epsilon, **changes):
        return study(EpsilonGreedy(lambda t: epsilon), **changes)

    exploring(0.1).save(tmp_path)
    exploring(0.1, runs=6).save(tmp_path)
    assert not (tmp_path / "earlier").exists()
    exploring(0.9, runs=6).save(tmp_path)
    assert_identical(load(*tmp_path.glob("earlier/*")).tallies, exploring(0.1, runs=6).tallies)


def test_the_folder_reaches_the_disk_before_its_parts_go(tmp_path, monkeypatch):
    seen = []

    def noting(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            seen.append(((tmp_path / "results.npz").exists(), any(tmp_path.glob("parts/part-*"))))

    monkeypatch.setattr(os, "fsync", noting)
    study(out=tmp_path)
    assert seen == [(True, True)]


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
def test_running_out_of_memory_is_not_damage(tmp_path, monkeypatch, error):
    def failing(*_, **__):
        raise error

    results = study(out=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(np.lib.npyio.NpzFile, "__getitem__", failing)
        for read in lambda: load(tmp_path), lambda: study(out=tmp_path):
            with pytest.raises(MemoryError):
                read()
    assert_identical(load(tmp_path).tallies, results.tallies)


class Frame:
    def __array__(self, dtype=None, copy=None):
        return np.array([0.25, 0.5])


@pytest.mark.parametrize(
    "values",
    [
        Frame(),
        array.array("d", [0.25, 0.5]),
        collections.deque([0.25, 0.5]),
        np.array([0.25, 0.5], np.longdouble),
        np.array([fractions.Fraction(1, 4), np.float32(0.5)], object),
    ],
)
def test_anything_like_an_array_is_described_by_its_values(values):
    assert json.dumps(describe({"means": values})) == '{"means": [0.25, 0.5]}'


def test_a_function_that_is_also_an_array_is_code():
    assert describe(np.poly1d([0.1])) == {CODE: "poly1d"}
