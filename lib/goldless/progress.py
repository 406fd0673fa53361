"""Word to the user while a tool works. It goes to stderr, so that stdout holds only results."""

import sys


def tell(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
