"""Chooses TLS settings that are at least as strict as the connection string asks for."""

import logging
import re
import ssl
from pathlib import Path

from handrail_core import InvalidInputError
from handrail_postgres.dsn.urls import Keywords

logger = logging.getLogger(__name__)

_MODES = ("disable", "allow", "prefer", "require", "no-verify", "verify-ca", "verify-full")
_MODE_OF_SSL_FLAG = {
    "true": "require",
    "1": "require",
    "on": "require",
    "false": "disable",
    "0": "disable",
}
_UNSUPPORTED = ("require_auth", "requirepeer", "sslcrldir")


def translate_ssl_flag(given: Keywords) -> Keywords:
    """Replace the `ssl` keyword of other drivers with libpq's `sslmode`, unless that is given."""
    keywords = dict(given)
    if flag := keywords.pop("ssl", "").lower():
        keywords.setdefault("sslmode", _MODE_OF_SSL_FLAG.get(flag, flag))
    return keywords


def choose_mode(given: Keywords) -> Keywords:
    """Return the keywords with their final `sslmode` and `sslrootcert`.

    A security setting that the driver cannot enforce is refused, never ignored.
    """
    keywords = dict(given)
    for key, value in keywords.items():
        if key in _UNSUPPORTED or (key, value) == ("gssencmode", "require"):
            raise InvalidInputError(
                f"the driver cannot enforce {key}.", "Remove it, and use sslmode=verify-full."
            )
    mode = keywords.get("sslmode", "prefer").lower()
    # Accept `VerifyFull` and `verify_full` for `verify-full`.
    mode = re.sub(r"^verify[_ ]?(?=\w)", "verify-", mode).replace("_", "-")
    if mode not in _MODES:
        raise InvalidInputError(f"sslmode should be one of: {', '.join(_MODES)}.")
    if mode == "no-verify":
        mode = "require"
        keywords.pop("sslrootcert", None)
    if keywords.get("channel_binding") == "require" and mode != "verify-full":
        logger.warning(
            "The driver cannot do channel binding. To prevent a man-in-the-middle attack,"
            " the server's certificate and name are verified (sslmode=verify-full)."
        )
        mode = "verify-full"
    if keywords.get("sslrootcert") == "system":
        mode = "verify-full"
    if mode == "verify-full" and not Path("~/.postgresql/root.crt").expanduser().exists():
        keywords.setdefault("sslrootcert", "system")
    return keywords | {"sslmode": mode}


def system_context(keywords: Keywords) -> ssl.SSLContext:
    """Return a TLS context that trusts the operating system's root certificates.

    asyncpg does not understand `sslrootcert=system`, so we build the context for it.
    """
    from handrail_core.http.trust import system_trust  # noqa: PLC0415  (a quicker start)

    context = system_trust()
    context.set_alpn_protocols(["postgresql"])
    if certificate := keywords.get("sslcert"):
        context.load_cert_chain(
            certificate, keywords.get("sslkey"), keywords.get("sslpassword", "")
        )
    if revoked := keywords.get("sslcrl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    if version := keywords.get("ssl_min_protocol_version"):
        context.minimum_version = ssl.TLSVersion[version.replace(".", "_")]
    if version := keywords.get("ssl_max_protocol_version"):
        context.maximum_version = ssl.TLSVersion[version.replace(".", "_")]
    return context
