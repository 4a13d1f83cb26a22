"""The one HTTP client, for servers that front a web API."""

from handrail_core.http.client import HttpClient, path_segment
from handrail_core.http.reply import Reply

__all__ = ["HttpClient", "Reply", "path_segment"]
