"""The sweeps that figures draw."""

from bandit_experiments.study.sweeps import along_a_keyword, sweeps

__all__ = ["along_a_keyword", "sweeps"]
