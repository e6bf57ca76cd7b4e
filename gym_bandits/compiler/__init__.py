"""From plain Python to machine code. Only `internals/` uses what Numba does not document."""
