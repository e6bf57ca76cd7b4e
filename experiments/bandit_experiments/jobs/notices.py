"""What a user should know about a study, though it is no error."""

import sys
from collections import defaultdict
from collections.abc import Iterable

from bandit_experiments.storage.provenance import Setup

MOST_NAMES = 5


def tell(message: str) -> None:
    print(f"note: {message}", file=sys.stderr)


def tell_of_unfollowed_code(setups: Iterable[Setup]) -> None:
    """One line for each thing that keeps some runs out of the store."""
    users: dict[str, dict[str, None]] = defaultdict(dict)  # of each such thing, in order
    for setup in setups:
        identities = {repr(name): identity for name, identity in setup.identities.items()}
        for user, identity in (identities | {f"every agent on {setup.env_id}": setup.env_identity}).items():
            if identity and identity["unfollowed"]:
                users[identity["unfollowed"]][user] = None
    for thing, names in users.items():
        more = f" and {len(names) - MOST_NAMES:,} more" if len(names) > MOST_NAMES else ""
        listed = ", ".join(list(names)[:MOST_NAMES]) + more
        tell(f"{listed} will be played every time, because we cannot follow {thing} to see if it has changed")
