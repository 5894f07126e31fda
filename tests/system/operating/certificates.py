"""Certificates for PostgreSQL, made with the commands that its manual gives."""

import subprocess
from pathlib import Path

AUTHORITY = "basicConstraints = critical, CA:true"
# Each has a common name, an issuer and extensions. Without extensions it is of version 1.
SIGNED = {
    "intermediate": ("intermediate", "root", AUTHORITY),
    "version-1": ("localhost", "root", None),
    "chained": ("localhost", "intermediate", None),
    "modern": ("unused", "root", "subjectAltName = DNS:localhost, IP:127.0.0.1"),
    "elsewhere": ("localhost", "root", "subjectAltName = DNS:db.example.com"),
    "address-and-name": ("localhost", "root", "subjectAltName = IP:127.0.0.1"),
    "expired": ("localhost", "root", "subjectAltName = DNS:localhost"),
    "client-version-1": ("certified", "root", None),
    "client-modern": ("certified", "root", "extendedKeyUsage = clientAuth"),
}


def make_certificates(folder: Path) -> None:
    """Each is `NAME.crt`. To save time, all but the authorities share `leaf.key`."""

    def openssl(command: str) -> str:
        words = ["openssl", *command.split()]
        return subprocess.check_output(words, cwd=folder, stderr=subprocess.STDOUT, text=True)

    def self_sign(name: str, subject: str, key: str) -> None:
        request = f"-key {key}.key -subj /CN={subject}"
        openssl(f"req -new -x509 -days 365 -text {request} -out {name}.crt")

    for key in ["root", "intermediate", "leaf"]:
        openssl(f"genrsa -out {key}.key 2048")
    self_sign("root", "root", "root")
    self_sign("self-signed", "localhost", "leaf")
    # It has the root's name, and another key.
    self_sign("impostor", "root", "intermediate")

    # From OpenSSL 3.2, the manual's command gives version 3, and version 1 has to be asked for.
    has_flag = "-x509v1" in openssl("req -help")
    sign_version_1 = "req -x509v1 -config /dev/null" if has_flag else "x509 -req -CAcreateserial"
    for name, (subject, issuer, extensions) in SIGNED.items():
        key = name if extensions == AUTHORITY else "leaf"
        openssl(f"req -new -text -key {key}.key -subj /CN={subject} -out {name}.csr")
        (folder / "extensions").write_text(extensions or "")
        sign = "x509 -req -CAcreateserial -extfile extensions" if extensions else sign_version_1
        days = 0 if name == "expired" else 365
        by = f"-CA {issuer}.crt -CAkey {issuer}.key"
        openssl(f"{sign} -in {name}.csr -text -days {days} {by} -out {name}.crt")
        assert f"Version: {3 if extensions else 1} " in (folder / f"{name}.crt").read_text()
    with (folder / "chained.crt").open("a") as chain:
        chain.write((folder / "intermediate.crt").read_text())
