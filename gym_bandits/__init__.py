"""Multi-armed bandits as Gymnasium environments. Importing this package registers their ids."""

from gym_bandits.registry import register, register_built_in

__all__ = ["register"]
__version__ = "0.3.0"

register_built_in()
