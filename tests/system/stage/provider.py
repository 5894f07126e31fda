"""The least OpenID Connect provider that lets a test link an identity and sign in with it."""

import base64
import json
import subprocess
import time
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

import httpx

from stage.loopback import Loopback, QuietHandler
from stage.member import Member, cookie_of, from_browser


def encode(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Provider(Loopback):
    """It knows one person, and asks them nothing."""

    def __init__(self, folder: Path) -> None:
        self._key = folder / "provider.pem"
        self._openssl("genrsa", "-out", self._key, "2048")
        super().__init__(Handler)
        self.url = f"http://{self.host}"
        self.flags = ("--oidc-issuer", self.url, "--oidc-client-id", "byline")

    def visit(self, member: Member, path: str, *cookies: str) -> str:
        """Goes through `sso/link` or `sso/sign-in`, and gives the page that this ends at."""
        begun = from_browser("POST", member.url(path), {}, Cookie="; ".join(cookies))
        asked = httpx.URL(begun.json()["url"]).params
        answer = httpx.QueryParams(state=asked["state"], code=asked["nonce"])
        cookie = "; ".join([*cookies, cookie_of(begun)])
        ended = from_browser("GET", member.url(f"sso/return?{answer}"), Cookie=cookie)
        return ended.headers["location"]

    def document(self, path: str) -> dict[str, Any]:
        if path == "/keys":
            modulus = self._openssl("rsa", "-in", self._key, "-noout", "-modulus").decode()
            number = encode(bytes.fromhex(modulus.removeprefix("Modulus=")))
            return {"keys": [{"kty": "RSA", "n": number, "e": "AQAB"}]}
        return {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/keys",
            "response_types_supported": ["code"],
            "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["RS256"],
        }

    def tokens(self, nonce: str) -> dict[str, str]:
        now = int(time.time())
        claims = {"iss": self.url, "sub": "1", "aud": "byline", "iat": now, "exp": now + 600}
        parts = [{"alg": "RS256"}, claims | {"nonce": nonce}]
        signed = ".".join(encode(json.dumps(part).encode()) for part in parts)
        signature = self._openssl("dgst", "-sha256", "-sign", self._key, stdin=signed.encode())
        token = f"{signed}.{encode(signature)}"
        return {"access_token": "unused", "token_type": "Bearer", "id_token": token}

    def _openssl(self, *arguments: str | Path, stdin: bytes = b"") -> bytes:
        return subprocess.check_output(["openssl", *arguments], input=stdin)


class Handler(QuietHandler):
    server: Provider

    def do_GET(self) -> None:
        self._answer(self.server.document(self.path))

    def do_POST(self) -> None:
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self._answer(self.server.tokens(form["code"][0]))

    def _answer(self, body: dict[str, Any]) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())
