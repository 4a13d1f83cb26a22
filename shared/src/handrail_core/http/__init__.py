"""The one HTTP client, for servers that front a web API."""

from handrail_core.http.client import HttpClient, path_segment
from handrail_core.http.response import HttpResponse

__all__ = ["HttpClient", "HttpResponse", "path_segment"]
