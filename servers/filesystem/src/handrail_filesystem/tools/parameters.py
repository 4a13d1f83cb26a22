"""Parameter types that several tools share."""

from typing import Annotated

from pydantic import BeforeValidator, Field, WithJsonSchema

Count = Annotated[int, Field(ge=0, lt=2**53), WithJsonSchema({"type": "integer"})]
"""A number that is not negative. Its bounds are checked, but left out of the schema for brevity."""

GlobList = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
"""A list of globs. A single string is accepted as a list of one."""

EncodingName = Annotated[str, Field(max_length=100)] | None
"""The name of an encoding, if the caller gives one."""

Pages = Annotated[
    str, BeforeValidator(lambda given: str(given) if isinstance(given, int) else given)
]
"""Some parts of a document, such as `2-4,9`. A number is accepted too."""
