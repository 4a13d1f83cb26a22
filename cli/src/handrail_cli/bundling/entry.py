"""Starts the server of a bundle. This file is copied into the bundle, as `server.py`.

Its first argument names the server's function, as `module:function`. The host then puts every
folder that the user chose after one copy of its option, and the server wants a copy before each.
"""

import pkgutil
import sys


def repeat_options(words: list[str]) -> list[str]:
    """Turn `a --root b c` into `a --root=b --root=c`. An option with no values is left out."""
    arguments = []
    prefix = ""
    for word in words:
        if word.startswith("--"):
            prefix = f"{word}="
        else:
            arguments.append(prefix + word)
    return arguments


if __name__ == "__main__":
    main = pkgutil.resolve_name(sys.argv[1])
    sys.argv[1:] = repeat_options(sys.argv[2:])
    main()
