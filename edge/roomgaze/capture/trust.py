"""Cameras sign their own certificates, so the first one that each shows is trusted from then on."""

import asyncio
import hashlib
import re
import ssl
from contextlib import suppress
from pathlib import Path

from roomgaze.files.durable import replace_text

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class ChangedCertificateError(OSError):
    """The camera's certificate is not the one that it showed at first."""


class Trust:
    """Keeps the digest of one server's certificate in a file. Deleting that file trusts the next."""

    def __init__(self, folder: Path, host: str, port: int) -> None:
        self.path = folder / f"camera-{hashlib.sha256(f'{host}:{port}'.encode()).hexdigest()[:8]}.sha256"
        self._server = host, port
        self._unsaved: str | None = None

    async def connect(self) -> Streams:
        """Nothing is sent to a server whose certificate has changed, unless an authority vouches for it."""
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        unchecked.set_ciphers("DEFAULT")  # Python's own choice leaves out those of older cameras
        reader, writer = await asyncio.open_connection(*self._server, ssl=unchecked)
        if (trusted := self._trusted()) not in (None, _digest(writer)):
            writer.transport.abort()
            try:
                reader, writer = await asyncio.open_connection(
                    *self._server, ssl=ssl.create_default_context()
                )
            except ssl.SSLError:
                raise ChangedCertificateError from None
        if trusted != _digest(writer):
            self._save(_digest(writer))
        return reader, writer

    def _trusted(self) -> str | None:
        with suppress(OSError, UnicodeError):
            if re.fullmatch(r"[0-9a-f]{64}", digest := self.path.read_text().strip()):
                return digest
        return self._unsaved

    def _save(self, digest: str) -> None:
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_text(self.path, f"{digest}\n")
            self._unsaved = None
        except OSError:
            self._unsaved = digest


def _digest(writer: asyncio.StreamWriter) -> str:
    return hashlib.sha256(writer.get_extra_info("ssl_object").getpeercert(binary_form=True)).hexdigest()
