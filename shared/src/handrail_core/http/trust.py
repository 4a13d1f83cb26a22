"""Which TLS certificates to trust."""

import ssl

import truststore


def system_trust() -> ssl.SSLContext:
    """Return a client's TLS context that trusts what the operating system trusts.

    Companies add their own authority to the system's store, which Python's bundle would not know.
    """
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
