"""The console's certificate: the installer's, or one that the hub signs itself and keeps."""

import datetime
import logging
import os
import ssl
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from roomgaze.core.errors import InputError
from roomgaze.files.durable import replace_text

# A hub with no battery may believe in any date.
VALID = datetime.datetime(2020, 1, 1), datetime.datetime(9999, 12, 31)

log = logging.getLogger(__name__)


def server_context(cert_file: Path | None, folder: Path) -> ssl.SSLContext:
    path, context = cert_file or folder / "console.pem", ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        if cert_file is None and not os.access(path, os.R_OK):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            replace_text(path, _self_signed(), mode=0o600)
        context.load_cert_chain(path, password="")  # never ask at a terminal
    except ssl.SSLError:
        raise InputError(
            f"{path}: not a usable certificate. Give PEM, with its key and no passphrase."
        ) from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path, and who may use it.") from None
    fingerprint = x509.load_pem_x509_certificates(path.read_bytes())[0].fingerprint(hashes.SHA256())
    log.info("console: its certificate's SHA-256 is %s", fingerprint.hex(":").upper())
    return context


def _self_signed() -> str:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "roomgaze")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), x509.random_serial_number(), *VALID)
    pem = serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return (builder.sign(key, hashes.SHA256()).public_bytes(pem) + secret).decode()
