"""The parameter types that several tools share.

Their bounds are checked, but left out of the schemas. Repeated in every tool, they would cost many
tokens and tell the model little.
"""

from datetime import UTC, datetime
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, WithJsonSchema

from handrail_core import InvalidInputError
from handrail_github.client.api import MAX_PAGE_SIZE

DEFAULT_PAGE_SIZE = 30

T = TypeVar("T")


def required(value: T | None, name: str, purpose: str) -> T:
    """Return a parameter that only some of a tool's methods need. Raise an error if it is None."""
    if value is None:
        raise InvalidInputError(f"{name} is required for {purpose}.")
    return value


def _upper_case(value: object) -> object:
    """Put a string in upper case. Leave other values for pydantic to judge."""
    return value.upper() if isinstance(value, str) else value


def _lower_case(value: object) -> object:
    """Put a string in lower case. Leave other values for pydantic to judge."""
    return value.lower() if isinstance(value, str) else value


def _strip_hash(value: object) -> object:
    """Accept a number as our lists show it, such as `#12`."""
    return value.lstrip("#") if isinstance(value, str) else value


def _wrap_single_name(value: object) -> object:
    """Accept one name in place of a list of names."""
    return [value] if isinstance(value, str) else value


def _blank_to_none(text: str | None) -> str | None:
    """Treat a blank string as missing. Models often send one for what they mean to leave out."""
    return (text or "").strip() or None


def _to_branch_name(name: str) -> str:
    """Accept `refs/heads/x` for the branch `x`. Refuse any other kind of ref, such as a tag."""
    name = name.removeprefix("refs/heads/")
    if name.startswith("refs/"):
        raise ValueError("should be a branch, and this is another kind of ref")
    return name


def _to_github_timestamp(text: str | None) -> str | None:
    """Convert an ISO date or time to the one form that GitHub accepts. It ignores other forms."""
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=UTC)
        return f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    except (ValueError, OverflowError):
        raise ValueError("should be like 2027-01-31 or 2027-01-31T12:00:00Z") from None


# Add one of these to a `Literal`, so that its values are accepted in any case.
TO_UPPER = BeforeValidator(_upper_case)
TO_LOWER = BeforeValidator(_lower_case)

_PLAIN_STRING_SCHEMA = WithJsonSchema({"type": "string"})
_PLAIN_INTEGER_SCHEMA = WithJsonSchema({"type": "integer"})

Name = Annotated[
    str,
    Field(coerce_numbers_to_str=True),
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1_000),
    _PLAIN_STRING_SCHEMA,
]
OptionalName = Annotated[
    str | None, Field(coerce_numbers_to_str=True), AfterValidator(_blank_to_none)
]
Names = Annotated[tuple[str, ...], BeforeValidator(_wrap_single_name)]
Branch = Annotated[Name, AfterValidator(_to_branch_name)]
Timestamp = Annotated[OptionalName, AfterValidator(_to_github_timestamp)]

Number = Annotated[int, Field(ge=1, lt=2**63), BeforeValidator(_strip_hash), _PLAIN_INTEGER_SCHEMA]
PerPage = Annotated[Number, AfterValidator(lambda size: min(size, MAX_PAGE_SIZE))]
# GitHub's own server declares its cursors as strings. Ours hold a number, and "" means the start.
Cursor = Annotated[
    int, Field(ge=0, lt=2**31), BeforeValidator(lambda value: value or 0), _PLAIN_STRING_SCHEMA
]

Order = Annotated[Literal["asc", "desc"] | None, TO_LOWER]
Reaction = Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]
