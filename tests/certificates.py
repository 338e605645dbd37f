"""A private certificate authority, made on the spot."""

import subprocess

from testbed.servers import HOST, Broker, program


def certify(folder, name, authority=None, address=HOST):
    """Writes `name`.crt and `name`.key. With no authority to sign it, it is one, with no key usage."""
    command = [program("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    command += ["-noenc", "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    if authority:
        command += ["-CA", f"{authority}.crt", "-CAkey", f"{authority}.key"]
        command += ["-addext", "basicConstraints=CA:false", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


def tls_broker(folder, address=HOST):
    """It lets in only those with a certificate from ca.crt, such as hub.crt."""
    certify(folder, "ca")
    certify(folder, "broker", "ca", address)
    certify(folder, "hub", "ca")
    files = [f"cafile {folder}/ca.crt", f"certfile {folder}/broker.crt", f"keyfile {folder}/broker.key"]
    return Broker(folder, settings=[*files, "require_certificate true", "use_identity_as_username true"])
