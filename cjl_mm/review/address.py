"""The address of a review, which an open page finds again after the server was restarted.

Each start has a new token, so that an old address in a browser's history opens nothing. The token
follows from a key, which only the folder and its open pages hold, and from a public nonce. So a
page can work out the new token, and save the edits that waited, without ever sending the key.
"""

import hmac
import os
import secrets
import socket
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cjl_mm.exceptions import CJLError
from cjl_mm.io.films.finder import CACHE_FOLDER

LOOPBACK = "127.0.0.1"


class Address(NamedTuple):
    """The server's port, and the key and nonce from which its token is derived."""

    port: int
    key: str
    nonce: str

    @property
    def token(self) -> str:
        """The secret that every request starts with. ``page/src/api.ts`` derives it likewise."""
        return _signature(self.key, self.nonce.encode())

    def __str__(self) -> str:
        return f"http://{LOOPBACK}:{self.port}/{self.token}/"


def listen(folder: Path, port: int = 0) -> tuple[socket.socket, Address]:
    """Listen on a port. For 0, that is the one of the folder's last review if it is free."""
    memory = folder / CACHE_FOLDER / "address"
    secret, listener = secrets.token_hex(), None
    with suppress(OSError, OverflowError, ValueError):
        last_port, secret = memory.read_text().split()
        listener = None if port else socket.create_server((LOOPBACK, int(last_port)))
    try:
        listener = listener or socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise CJLError(f"port {port}: is taken or forbidden; give another --port") from error
    port = listener.getsockname()[1]
    memory.unlink(missing_ok=True)
    memory.touch(0o600)
    memory.write_text(f"{port} {secret}")
    # A copy of the folder gets another key, so that it takes none of this one's edits.
    key = _signature(secret, os.fsencode(folder.resolve()))
    return listener, Address(port, key, secrets.token_hex())


def _signature(key: str, message: bytes) -> str:
    return hmac.digest(key.encode(), message, "sha256")[:16].hex()
