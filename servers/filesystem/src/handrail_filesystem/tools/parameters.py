"""Parameter types that several tools share."""

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

# The bounds are checked but not published: in each tool they would cost more than they tell.
Count = Annotated[int, Field(ge=0, lt=2**53), WithJsonSchema({"type": "integer"})]
GlobList = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
"""One glob alone is taken for a list of one."""
