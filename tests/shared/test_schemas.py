import enum
from typing import Literal

import pytest
from pydantic import BaseModel, Field

from handrail_core.protocol.schemas import flatten


class Colour(enum.StrEnum):
    RED = "red"


class Label(BaseModel):
    title: str
    colour: Colour | None = Field(None, description="Of the text.")


class Node(BaseModel):
    children: list["Node"]


def test_a_schema_is_flattened():
    class Arguments(BaseModel):
        labels: list[Label] | None = None
        first: Label
        kind: Literal["only"] = "only"
        start: int | None = 0
        anything: list = []

    label = {
        "type": "object",
        "required": ["title"],
        "properties": {
            "title": {"type": "string"},
            "colour": {"type": "string", "enum": ["red"], "description": "Of the text."},
        },
    }
    assert flatten(Arguments.model_json_schema())["properties"] == {
        "labels": {"type": "array", "items": label},
        "first": label,
        "kind": {"type": "string", "enum": ["only"], "default": "only"},
        "start": {"type": "integer"},
        "anything": {"type": "array", "items": {}},
    }


def test_a_recursive_model_is_refused():
    with pytest.raises(TypeError, match="Node contains itself"):
        flatten(Node.model_json_schema())
