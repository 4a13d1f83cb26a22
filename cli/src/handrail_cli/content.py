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
    """Binary content is described, and saved as a new file if a folder is given."""
    match part:
        case types.TextContent() | types.TextResourceContents():
            return part.text
        case types.EmbeddedResource():
            return as_text(part.resource, save_in)
        case types.ResourceLink():
            return f"[link: {part.uri}]"
    data = base64.b64decode(
        part.blob if isinstance(part, types.BlobResourceContents) else part.data
    )
    saved = f", saved as {_save(data, part.mime_type or '', save_in)}" if save_in else ""
    return f"[{part.mime_type or 'binary'}, {len(data):,} bytes{saved}]"


def result_text(result: types.CallToolResult, save_in: Path | None = None) -> str:
    if not result.content and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(as_text(part, save_in) for part in result.content)


def _save(data: bytes, mime_type: str, folder: Path) -> Path:
    """Under a name of ours, never the server's, and never over another file."""
    folder.mkdir(parents=True, exist_ok=True)
    is_media = mime_type.startswith(("image/", "audio/", "video/", "application/pdf"))
    extension = (is_media and mimetypes.guess_extension(mime_type)) or ".bin"
    paths = (folder / f"result-{number}{extension}" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists())
    with path.open("xb") as file:
        file.write(data)
    return path


def say_json(value: Any) -> None:
    def on_the_wire(model: BaseModel) -> Any:
        return model.model_dump(mode="json", by_alias=True, exclude_none=True)

    say(json.dumps(value, default=on_the_wire, indent=2, ensure_ascii=False))
