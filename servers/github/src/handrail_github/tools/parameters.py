"""Parameter types that several tools share.

Bounds are checked but not published: in each tool they would cost more than they tell.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema

from handrail_core import InvalidInputError
from handrail_github.api import FULL_PAGE

Value = TypeVar("Value")
_TEXT, _INTEGER = WithJsonSchema({"type": "string"}), WithJsonSchema({"type": "integer"})


def _moment(text: str) -> str:
    """GitHub ignores a time that is not in its one form."""
    try:
        moment = datetime.fromisoformat(text)
        return f"{moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (ValueError, OverflowError):
        raise ValueError("should be like 2027-01-31 or 2027-01-31T12:00:00Z") from None


UPPER = BeforeValidator(lambda given: given.upper() if isinstance(given, str) else given)
LOWER = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)

Name = Annotated[
    str,
    Field(coerce_numbers_to_str=True),
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000),
    _TEXT,
]
MaybeName = Annotated[
    str | None,
    Field(coerce_numbers_to_str=True),
    AfterValidator(lambda given: (given or "").strip() or None),
]
"""A name that may be left out. Models often say so with an empty string."""
Branch = Annotated[Name, AfterValidator(lambda name: name.removeprefix("refs/heads/"))]
Moment = Annotated[MaybeName, AfterValidator(lambda given: given and _moment(given))]
_AS_LISTED = BeforeValidator(lambda given: given.lstrip("#") if isinstance(given, str) else given)
Number = Annotated[int, Field(ge=1, lt=2**63), _AS_LISTED, _INTEGER]
PerPage = Annotated[Number, AfterValidator(lambda size: min(size, FULL_PAGE))]
Cursor = Annotated[int, Field(ge=0, lt=2**31), BeforeValidator(lambda given: given or 0), _TEXT]
Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
"""One name alone is taken for a list of one."""
Order = Annotated[Literal["asc", "desc"] | None, LOWER]
Reaction = Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


def needed(value: Value | None, name: str, purpose: str) -> Value:
    """For a parameter that only some of a tool's methods require."""
    if value is None:
        raise InvalidInputError(f"{name} is required for {purpose}.")
    return value
