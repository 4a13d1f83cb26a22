"""A worker process that sifts files for a long search. It answers with names, and never text.

Its arguments are the server's directories, or none if those may change.
"""

import functools
import sys

from handrail_core.calls import TimeBudget
from handrail_core.files.walk import Descent
from handrail_core.sandbox.folder import HERE, Folder
from handrail_core.workers import Answer, Request
from handrail_core.workers.serving import confine, serve
from handrail_filesystem.search.matcher import Matcher
from handrail_filesystem.search.sieve import Group, Sieve


def main() -> None:
    """Serve requests until the server closes our input."""
    directories = sys.argv[1:]
    confine(readable=directories or ["/"])
    matcher_for = functools.lru_cache(maxsize=4)(Matcher)

    def answer(request: Request, _: bytes) -> Answer:
        if "groups" not in request:  # it was only asked to start
            return {}, []
        groups = [Group(tuple(parts), names) for parts, names in request["groups"]]
        with Folder.at(request["top"]) as top, Descent(top.enter(HERE)) as descent:
            if list(top.identity()) != request["identity"]:  # the path now leads elsewhere
                return {}, []
            sieve = Sieve(matcher_for(**request["matcher"]), descent.go_to, TimeBudget())
            kept = list(sieve.sift(groups))
        return {"kept": kept, "files": sieve.files, "binary_files": sieve.binary_files}, []

    serve(answer)


if __name__ == "__main__":
    main()
