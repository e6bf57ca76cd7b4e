"""All that rests on parts of Numba and llvmlite that their manuals leave out.

pyproject.toml bounds Numba's version by those that this folder is tested on.
"""
