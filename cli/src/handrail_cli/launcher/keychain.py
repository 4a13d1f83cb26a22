"""Servers' secrets in the system's keychain: Keychain, Credential Manager or Secret Service."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

_SERVICE = "handrail"


class KeychainError(Exception):
    """The keychain could not be used. The message says what to do."""


def read(account: str, name: str) -> str:
    """Return the value of an account's variable."""
    with _keychain(name) as keychain:
        value = keychain.get_password(_SERVICE, _item(account, name))
    if value is None:
        raise KeychainError(f"{name} is not in the keychain. Install again with --secret {name}.")
    return value


def require(name: str) -> None:
    """Raise now if there is no keychain, so that nobody types a secret in vain."""
    with _keychain(name) as keychain:
        keychain.get_password(_SERVICE, name)


def store(account: str, name: str, value: str) -> None:
    """Keep the value of an account's variable."""
    with _keychain(name) as keychain:
        keychain.set_password(_SERVICE, _item(account, name), value)


def remove(account: str, name: str) -> None:
    """Remove an account's variable, if it is there."""
    from keyring.errors import PasswordDeleteError  # noqa: PLC0415

    with _keychain(name) as keychain, suppress(PasswordDeleteError):
        keychain.delete_password(_SERVICE, _item(account, name))


def _item(account: str, name: str) -> str:
    return f"{account}/{name}" if account else name


@contextmanager
def _keychain(name: str) -> Iterator["KeyringBackend"]:
    """Yield the system's keychain, and explain its failures. It is slow to load, so it waits."""
    import keyring  # noqa: PLC0415
    from keyring.errors import KeyringError, NoKeyringError  # noqa: PLC0415

    try:
        yield keyring.get_keyring()
    except NoKeyringError:
        raise KeychainError(
            f"There is no keychain here for {name}. Set that variable in the shell that starts the"
            f" host, or write it into the user's own file with --env {name}=VALUE."
        ) from None
    except KeyringError as error:
        raise KeychainError(f"The keychain refused {name}: {error} Unlock it.") from None
