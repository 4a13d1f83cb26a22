"""A result's content for a terminal or a model: text as it is, and the rest by its description."""

import base64
import itertools
import json
import mimetypes
from pathlib import Path
from typing import Any

from mcp import types
from pydantic import BaseModel

from handrail_cli.terminal import say

Part = types.ContentBlock | types.TextResourceContents | types.BlobResourceContents


def as_text(part: Part, save_in: Path | None = None) -> str:
    """Return one part of a result as text. Binary content is described, and saved in `save_in`."""
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return as_text(part.resource, save_in)
        case types.ResourceLink():
            return f"[link: {part.uri}]"
    encoded = part.blob if isinstance(part, types.BlobResourceContents) else part.data
    data = base64.b64decode(encoded)
    saved = f", saved as {_save(data, part.mime_type or '', save_in)}" if save_in else ""
    return f"[{part.mime_type or 'binary'}, {len(data):,} bytes{saved}]"


def result_text(result: types.CallToolResult, save_in: Path | None = None) -> str:
    """Return a tool's whole result as text."""
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(as_text(part, save_in) for part in result.content)


def _save(data: bytes, mime_type: str, folder: Path) -> Path:
    """Save data as a new file with a name of ours. A server must not choose names or overwrite."""
    folder.mkdir(parents=True, exist_ok=True)
    is_media = mime_type.startswith(("image/", "audio/", "video/", "application/pdf"))
    extension = mimetypes.guess_extension(mime_type) if is_media else None
    paths = (folder / f"result-{number}{extension or '.bin'}" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    with path.open("xb") as file:
        file.write(data)
    return path


def say_json(value: Any) -> None:
    """Print a value as JSON, with the SDK's models as the protocol sends them."""

    def on_the_wire(model: BaseModel) -> Any:
        return model.model_dump(mode="json", by_alias=True, exclude_none=True)

    say(json.dumps(value, default=on_the_wire, indent=2, ensure_ascii=False))
