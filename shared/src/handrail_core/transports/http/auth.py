"""Who is calling: the holder of a shared token, or the subject of an OAuth access token."""

import hashlib
import logging
from urllib.parse import urlsplit

from mcp.server.auth.middleware.bearer_auth import AuthenticatedUser
from mcp.server.auth.provider import AccessToken
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from handrail_core.errors import InvalidInputError, UnavailableError
from handrail_core.options import Options
from handrail_core.transports.http.oauth import Issuer
from handrail_core.transports.http.refusal import refusal

logger = logging.getLogger(__name__)

_METADATA_PATH = "/.well-known/oauth-protected-resource"
_MIN_SAFE_TOKEN_CHARS = 16


class Authentication:
    """Lets a request through only with a valid bearer token, and removes the token from it."""

    def __init__(self, app: ASGIApp, options: Options) -> None:
        self._app = app
        self._options = options
        # Looked up by digest, so that the time taken says nothing about a token.
        self._token_digests = {_digest(token) for token in options.auth_tokens}
        if any(len(token) < _MIN_SAFE_TOKEN_CHARS for token in options.auth_tokens):
            logger.warning("MCP_AUTH_TOKEN is short enough to guess. Try `openssl rand -hex 32`.")
        self._issuer = None
        self._challenge = 'Bearer realm="mcp"'
        self._metadata_paths: tuple[str, ...] = ()
        if options.oauth_issuer:
            if not options.public_url:
                raise InvalidInputError("--oauth-issuer needs --public-url, which tokens are for.")
            self._issuer = Issuer(options.oauth_issuer, _audiences(options, options.public_url))
            public = urlsplit(options.public_url)
            path = _METADATA_PATH + public.path.rstrip("/")
            self._metadata_paths = (_METADATA_PATH, path)
            self._challenge = f'Bearer resource_metadata="{public.scheme}://{public.netloc}{path}"'
            if not options.read_only:
                self._challenge += f', scope="{options.oauth_write_scope}"'

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Serve the OAuth metadata, refuse the request, or pass it on."""
        if scope["path"] in self._metadata_paths:
            app = self._metadata()
        else:
            app = await self._admit(scope)
        await app(scope, receive, send)

    async def _admit(self, scope: Scope) -> ASGIApp:
        """Return what answers the request: the inner application, or a refusal."""
        scheme, _, token = Headers(scope=scope).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return refusal(401, "Denied: send a bearer token.", www_authenticate=self._challenge)
        try:
            access = await self._verify(token.strip())
        except UnavailableError:
            return refusal(503, "Unavailable: tokens cannot be checked now.", retry_after="5")
        if access is None:
            challenge = f'{self._challenge}, error="invalid_token"'
            return refusal(401, "Denied: the token is not valid.", www_authenticate=challenge)
        scope["user"] = AuthenticatedUser(access)
        del MutableHeaders(scope=scope)["authorization"]
        return self._app

    async def _verify(self, token: str) -> AccessToken | None:
        """Return who holds a token and what they may do, or None if it is not valid."""
        if (digest := _digest(token)) in self._token_digests:
            caller, scopes = f"token:{digest[:12]}", [self._options.oauth_write_scope]
        elif self._issuer and (claims := await self._issuer.verify(token)):
            granted = claims.get("scope") or claims.get("scp") or ""
            scopes = granted if isinstance(granted, list) else str(granted).split()
            caller = f"sub:{claims['sub']}"
        else:
            return None
        return AccessToken(token="", client_id=caller, scopes=list(map(str, scopes)))

    def _metadata(self) -> ASGIApp:
        """Return the metadata of RFC 9728, which tells a host where to get a token."""
        metadata = {
            "resource": self._options.public_url,
            "authorization_servers": [self._options.oauth_issuer],
            "bearer_methods_supported": ["header"],
        }
        if not self._options.read_only:  # a host asks for every scope that is listed
            metadata["scopes_supported"] = [self._options.oauth_write_scope]
        return JSONResponse(metadata)


def _audiences(options: Options, public_url: str) -> list[str]:
    """Return the audiences that a token may name. Hosts differ on a URL's trailing slash."""
    if options.oauth_audience:
        return [options.oauth_audience]
    bare = public_url.removesuffix("/")
    return [bare, f"{bare}/"]


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
