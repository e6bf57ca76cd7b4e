"""The parts of libraries that use no file, clock, environment, global random state or unnamed code.

A fingerprint takes these by name and version. Whatever is not listed here cannot be followed.
"""

import builtins
import inspect
import sys
from functools import lru_cache
from typing import Any

import numpy as np

from gym_bandits.compiler.origin import home_of

# All that is defined in these modules, or below them.
PURE_MODULES = """abc array bisect cmath collections contextlib copy dataclasses decimal enum fractions
    functools heapq itertools json math numbers operator re reprlib statistics string struct types typing
    warnings gymnasium.core gymnasium.error gymnasium.spaces gymnasium.utils.seeding
    gymnasium.utils.record_constructor gymnasium.vector.vector_env gymnasium.wrappers.common
    gymnasium.wrappers.stateful_reward gymnasium.wrappers.transform_action gymnasium.wrappers.transform_reward
    gymnasium.wrappers.stateful_observation gymnasium.wrappers.transform_observation
    numpy.dtypes numpy.exceptions numpy.fft numpy.linalg numpy.polynomial numpy.random.bit_generator
    scipy.integrate scipy.interpolate scipy.linalg scipy.optimize scipy.spatial.distance scipy.special
    scipy.stats""".split()  # noqa: SIM905

# Only these names, of modules that hold other things too.
PURE_NAMES = {
    "builtins": """abs all any bin bool bytearray bytes callable chr classmethod complex delattr dict divmod
        enumerate filter float format frozenset getattr hasattr hex int isinstance issubclass iter len list
        map max min next object ord pow print property range repr reversed round set setattr slice sorted
        staticmethod str sum super tuple type vars zip""",
    "logging": "Logger critical debug error exception getLogger info log warning",
    "numba": "njit prange",
    "numpy": """all allclose amax amin any append apply_along_axis arange argmax argmin argpartition argsort
        argwhere around array array_equal array_split asanyarray asarray ascontiguousarray atleast_1d
        atleast_2d average bincount block broadcast_arrays broadcast_to c_ choose clip column_stack compress
        concatenate convolve copy copyto corrcoef correlate count_nonzero cov cross cumprod cumsum delete diag
        diag_indices diagonal diff digitize dot dstack dtype einsum empty empty_like errstate expand_dims eye
        fill_diagonal finfo flatnonzero flip fromiter full full_like geomspace gradient histogram hstack
        identity iinfo indices inner insert interp intersect1d isclose isin isneginf isposinf isscalar ix_
        kron lexsort linspace logspace max mean median meshgrid min moveaxis nan_to_num nanargmax nanargmin
        nanmax nanmean nanmedian nanmin nanquantile nanstd nansum nanvar ndarray ndenumerate ndim ndindex
        nonzero ones ones_like outer pad partition percentile piecewise polyfit polyval prod ptp put
        put_along_axis putmask quantile r_ ravel ravel_multi_index repeat reshape resize roll round s_
        searchsorted select setdiff1d shape sinc size sort split squeeze stack std sum swapaxes take
        take_along_axis tensordot tile trace transpose trapezoid tri tril triu triu_indices union1d unique
        unravel_index var vdot vectorize vstack where zeros zeros_like""",
    "numpy.lib.stride_tricks": "sliding_window_view",
    "numpy.random": "Generator MT19937 PCG64 PCG64DXSM Philox RandomState SFC64 default_rng",
    "random": "Random",
    "scipy.sparse": "coo_array coo_matrix csc_array csc_matrix csr_array csr_matrix",
    "sys": "float_info",
    "types": "NoneType",
}
SEED_PARAMETERS = {"random_state", "rng", "seed"}  # without one, SciPy draws from NumPy's global state


def allowed_name(thing: object) -> str | None:
    """The name and version of a library's function, class or constant, or None if it is not allowed."""
    try:
        return _allowed_name(thing)
    except TypeError:  # it has no hash, so it is data
        return None


def is_pure(module: str) -> bool:
    """`_heapq` is the part of `heapq` that is written in C."""
    return any(f"{module.lstrip('_')}.".startswith(f"{pure}.") for pure in PURE_MODULES)


@lru_cache(maxsize=4096, typed=True)
def _allowed_name(thing: Any) -> str | None:
    home = home_of(thing)
    is_scipys = inspect.isfunction(thing) and home.startswith("scipy")
    if is_scipys and SEED_PARAMETERS & inspect.signature(thing).parameters.keys():
        return None
    if isinstance(thing, type) and (is_pure(home) or issubclass(thing, BaseException | np.generic)):
        return _with_version(home, thing.__qualname__)
    if inspect.isfunction(thing) and is_pure(home):
        return _with_version(home, thing.__code__.co_qualname)
    whole = ["numpy", "scipy.special"] if isinstance(thing, np.ufunc) else [home] if is_pure(home) else []
    for module in *whole, *PURE_NAMES:
        members = vars(sys.modules.get(module, builtins))
        for name in members if module in whole else PURE_NAMES[module].split():
            if members.get(name) is thing:
                return _with_version(module, name)
    return None


def _with_version(module: str, name: str) -> str:
    package = module.partition(".")[0]
    version = sys.version_info[:2] if package in sys.stdlib_module_names else sys.modules[package].__version__
    return f"{module}.{name} {version}"
