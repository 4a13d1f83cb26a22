"""Kinds of file that mention a subject more often than they answer a question about it."""

import re
from typing import NamedTuple


class Kind(NamedTuple):
    """Such a file's score is multiplied by `weight`, unless the question asks for its kind."""

    weight: float
    in_path: re.Pattern[str]
    in_question: re.Pattern[str]


def _kind(weight: float, in_path: str, in_question: str) -> Kind:
    return Kind(weight, re.compile(in_path), re.compile(rf"\b(?:{in_question})\b", re.IGNORECASE))


_KINDS = (
    # Other people's code, and what was thrown away.
    _kind(
        0.25,
        r"/(?:node_modules|bower_components|site-packages|\.?venv|\.[Tt]rash[^/]*|\$RECYCLE\.BIN)/",
        "node_modules|site-packages|trash",
    ),
    _kind(
        0.5,
        r"/(?:[Tt]ests?|__tests__|testdata|fixtures|e2e)/|/test_[^/]*\.py$|/conftest\.py$"
        r"|[._](?:test|spec)\.(?:[cm]?[jt]sx?|go|py|rb|exs|c|cc|cpp|rs|dart|lua)$"
        r"|[a-z](?:Tests?|Spec)\.(?:java|kt|cs|scala|swift|php)$",
        "tests?|tested|specs?|fixtures?",
    ),
    _kind(0.5, r"/_?(?:examples?|samples?|demos?)/", "examples?|samples?|demos?"),
    _kind(
        0.5,
        r"(?i)/(?:change-?log|changes|history|news|release[-_ ]?notes)(?:\.(?:md|rst|txt))?$",
        r"change-?logs?|change[sd]|history|news|released?|versions?|v?\d+\.\d+",
    ),
)


def kind_of(path: str) -> int:
    """Return the number of a file's kind, or 0 for an ordinary file. `path` is below its root."""
    path = "/" + path
    return next((number for number, kind in enumerate(_KINDS, 1) if kind.in_path.search(path)), 0)


def weights_for(question: str) -> list[float]:
    """Return the weight of each kind, by its number."""
    return [1.0, *(1.0 if kind.in_question.search(question) else kind.weight for kind in _KINDS)]
