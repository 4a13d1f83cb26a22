"""The backend: a web API. It knows nothing of MCP, or of how replies look."""

from dataclasses import dataclass

from handrail_core import HttpClient

WIKIPEDIA = "https://en.wikipedia.org/w/rest.php/v1"
MAX_ARTICLES = 100  # the API's own limit


@dataclass(frozen=True)
class Article:
    """One search result."""

    title: str
    description: str


class Wiki:
    """A MediaWiki site. `HttpClient` caches and retries, and connects at first use."""

    def __init__(self, api_url: str = WIKIPEDIA) -> None:
        self.http = HttpClient("The wiki", api_url, headers={"User-Agent": "handrail-template/0.1"})

    async def search(self, query: str) -> list[Article]:
        """Return the articles that match best."""
        response = await self.http.get("/search/page", {"q": query, "limit": MAX_ARTICLES})
        pages = response.checked().json()["pages"]
        return [Article(page["title"], page["description"] or "") for page in pages]
