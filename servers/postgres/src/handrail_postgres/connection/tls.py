"""TLS as the connection string asks for it, or stronger. Nothing is weakened in silence."""

import logging
import re
import ssl
from pathlib import Path

from handrail_core import InvalidInputError
from handrail_postgres.connection.urls import Keywords

logger = logging.getLogger(__name__)

_MODES = ("disable", "allow", "prefer", "require", "no-verify", "verify-ca", "verify-full")
_SSL_FLAG = {"true": "require", "1": "require", "on": "require", "false": "disable", "0": "disable"}
_UNSUPPORTED = ("require_auth", "requirepeer", "sslcrldir")


def translate_ssl_flag(keywords: Keywords) -> Keywords:
    """Other drivers write `ssl=true` or `ssl=require` for libpq's `sslmode=require`."""
    others = dict(keywords)
    flag = others.pop("ssl", "").lower()
    return {"sslmode": _SSL_FLAG.get(flag, flag)} | others if flag else others


def settle(given: Keywords) -> Keywords:
    """Decide `sslmode` and `sslrootcert`, and refuse a demand that the driver cannot meet."""
    keywords = dict(given)
    for key, value in keywords.items():
        if key in _UNSUPPORTED or (key, value) == ("gssencmode", "require"):
            raise InvalidInputError(
                f"the driver cannot enforce {key}.", "Remove it, and use sslmode=verify-full."
            )
    mode = keywords.get("sslmode", "prefer").lower()
    mode = re.sub(r"^verify[_ ]?(?=\w)", "verify-", mode).replace("_", "-")
    if mode not in _MODES:
        raise InvalidInputError(f"sslmode should be one of: {', '.join(_MODES)}.")
    if mode == "no-verify":
        mode = "require"
        keywords.pop("sslrootcert", None)
    if keywords.get("channel_binding") == "require" and mode != "verify-full":
        logger.warning(
            "The driver cannot do channel binding. To keep out a man in the middle all the same,"
            " the server's certificate and name are verified (sslmode=verify-full)."
        )
        mode = "verify-full"
    if keywords.get("sslrootcert") == "system":
        mode = "verify-full"
    if mode == "verify-full" and not Path("~/.postgresql/root.crt").expanduser().exists():
        keywords.setdefault("sslrootcert", "system")
    return keywords | {"sslmode": mode}


def system_context(keywords: Keywords) -> ssl.SSLContext:
    """Verify against the operating system's roots, which asyncpg has no word for."""
    import truststore  # noqa: PLC0415  (a quicker start)

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["postgresql"])
    if certificate := keywords.get("sslcert"):
        context.load_cert_chain(
            certificate, keywords.get("sslkey"), keywords.get("sslpassword", "")
        )
    if revoked := keywords.get("sslcrl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    for end in ("min", "max"):
        if version := keywords.get(f"ssl_{end}_protocol_version"):
            setattr(context, f"{end}imum_version", ssl.TLSVersion[version.replace(".", "_")])
    return context
