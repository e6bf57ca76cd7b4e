"""`self` for methods that run as plain Python."""

import functools
from typing import Any


class OneRun:
    """`self` inside a method: the members of a layout, as one run sees them."""

    def __init__(self, layout: Any, n_arms: int, n_runs: int, run: int = 0, local: Any = None) -> None:
        vars(self).update(_layout=layout, n_arms=n_arms, _n_runs=n_runs, _run=run, _local=local)

    def __getattr__(self, name: str) -> Any:
        layout = self._layout
        if name in layout.fields:
            return layout.fields[name].seen_by(self._run)
        if name in layout.constants:
            return layout.constants[name]
        if name in layout.parts:
            return OneRun(layout.parts[name], self.n_arms, self._n_runs, self._run, self._local)
        if name not in layout.methods:
            raise AttributeError(f"{layout.name} has no setting, memory or method {name!r}")
        method = functools.partial(_rewritten(layout)[name], self)
        return method() if layout.methods[name].is_property else method

    def __setattr__(self, name: str, value: Any) -> None:
        field = self._layout.fields.get(name)
        if field is None or field.kind not in ("per_run", "per_arm"):
            raise AttributeError(cannot_assign(name))
        (field.array.swapaxes(0, 1) if field.kind == "per_arm" else field.array)[self._run] = value

    def _moved_to(self, run: int, local: Any) -> "OneRun":
        return OneRun(self._layout, self.n_arms, self._n_runs, run, local)

    def __len__(self) -> int:
        return int(self.__getattr__("__len__")())

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self[each] for each in range(*index.indices(len(self)))]
        return self.__getattr__("__getitem__")(index)


@functools.lru_cache(maxsize=256)
def _rewritten(layout: Any) -> Any:
    return layout.rewritten()


def cannot_assign(name: str) -> str:
    return f"self.{name} cannot be set"
