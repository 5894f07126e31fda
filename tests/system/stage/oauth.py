"""An OAuth provider on loopback, as MCP's authorization has it. It asks its people nothing."""

import base64
import hashlib
import json
import secrets
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urlencode, urlsplit

from stage.binary import PATIENCE
from stage.loopback import Loopback, QuietHandler
from stage.member import from_browser
from stage.request import Json
from stage.script import Gate

SCOPE = "issues"
LOOPBACK_NAMES = ("127.0.0.1", "localhost")

Form = dict[str, str]


class OAuthError(Exception):
    def __init__(self, code: str, description: str, status: int = 400) -> None:
        self.status = status
        self.body = {"error": code, "error_description": description}


@dataclass(frozen=True)
class Client:
    redirects: list[str]
    secret: str | None = None


@dataclass(frozen=True)
class Consent:
    """What a code or a token stands for."""

    account: str
    client_id: str
    resource: str
    redirect: str = ""
    challenge: str = ""


class OAuthProvider(Loopback):
    """A code or a refresh token works once, and using one again ends its account's tokens."""

    def __init__(self, registers: bool = True) -> None:
        self.registers = registers
        self.life_seconds = 3600
        self.is_down = False
        self.clients: dict[str, Client] = {}
        # The addresses of the servers that it gives tokens for.
        self.resources: set[str] = set()
        # Every access and refresh token, by account.
        self.issued: dict[str, list[str]] = {}
        self.renewals = 0
        self.refused: list[str] = []
        self._codes: dict[str, Consent] = {}
        self._access: dict[str, Consent] = {}
        self._refresh: dict[str, Consent] = {}
        self._spent: dict[str, Consent] = {}
        self._gates: deque[Gate] = deque()
        self._lock = threading.RLock()
        super().__init__(Handler)
        self.url = f"http://{self.host}"

    def visit(self, page: str, account: str) -> str:
        """Does a person's part at its page, and gives the address that it sends them back to."""
        answer = from_browser("GET", page, Cookie=f"account={account}")
        assert answer.status_code == 302, answer.text
        return answer.headers["location"]

    def account_of(self, token: str, resource: str) -> str | None:
        consent = self._access.get(token)
        return consent.account if consent and consent.resource == resource else None

    def expire(self) -> None:
        """Ends every access token before its time."""
        self._access.clear()

    def revoke(self, account: str) -> None:
        with self._lock:
            for token in self.issued[account]:
                self._access.pop(token, None)
                self._refresh.pop(token, None)

    def hold(self) -> Gate:
        """Keeps back the next answer with tokens, when what was given for them is already spent."""
        self._gates.append(gate := Gate())
        return gate

    def metadata(self) -> Json:
        registration = {"registration_endpoint": f"{self.url}/register"} if self.registers else {}
        return registration | {
            "issuer": self.url,
            "authorization_endpoint": f"{self.url}/authorize",
            "token_endpoint": f"{self.url}/token",
            "scopes_supported": [SCOPE],
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["client_secret_basic", "none"],
            "authorization_response_iss_parameter_supported": True,
        }

    def register(self, asked: Json) -> Json:
        redirects = [*map(urlsplit, asked.get("redirect_uris", []))]
        is_native = asked.get("application_type") == "native"
        if not redirects or not all(
            one.scheme == "https" or (is_native and one.hostname in LOOPBACK_NAMES)
            for one in redirects
        ):
            raise OAuthError("invalid_redirect_uri", "A web client needs an https address")
        if "refresh_token" not in asked.get("grant_types", []):
            raise OAuthError("invalid_client_metadata", "grant_types lacks refresh_token")
        client_id = f"client-{secrets.token_hex(8)}"
        is_public = asked.get("token_endpoint_auth_method") == "none"
        secret = None if is_public else secrets.token_hex(16)
        self.clients[client_id] = Client(asked["redirect_uris"], secret)
        return asked | {"client_id": client_id} | ({"client_secret": secret} if secret else {})

    def authorize(self, asked: Form, account: str) -> str:
        client = self.clients.get(asked.get("client_id", ""))
        if not client:
            raise OAuthError("invalid_client", "Invalid client_id")
        if asked.get("redirect_uri") not in client.redirects:
            raise OAuthError("invalid_request", "Unregistered redirect_uri")
        if asked.get("response_type") != "code":
            raise OAuthError("unsupported_response_type", "Only code is supported")
        if asked.get("code_challenge_method") != "S256" or not asked.get("code_challenge"):
            raise OAuthError("invalid_request", "PKCE with S256 is required")
        if asked.get("resource") not in self.resources:
            raise OAuthError("invalid_target", "Unknown resource")
        if asked.get("scope") != SCOPE:
            raise OAuthError("invalid_scope", "Unknown scope")
        code, fields = secrets.token_hex(16), "client_id resource redirect_uri code_challenge"
        self._codes[code] = Consent(account, *(asked[name] for name in fields.split()))
        answer = {"code": code, "state": asked.get("state", ""), "iss": self.url}
        return f"{asked['redirect_uri']}?{urlencode(answer)}"

    def token(self, asked: Form) -> Json:
        client = self.clients.get(asked.get("client_id", ""))
        if not client or client.secret != asked.get("client_secret"):
            raise OAuthError("invalid_client", "Unknown client, or the wrong secret", 401)
        with self._lock:
            tokens = self._issue(self._redeem(asked))
            gate = self._gates.popleft() if self._gates else None
        if gate:
            gate.reached.set()
            gate.opened.wait(PATIENCE)
        return tokens

    def _redeem(self, asked: Form) -> Consent:
        if asked.get("grant_type") == "refresh_token":
            consent = self._spend(self._refresh, asked.get("refresh_token", ""))
            self.renewals += 1
        elif asked.get("grant_type") == "authorization_code":
            consent = self._spend(self._codes, asked.get("code", ""))
            if challenge_of(asked.get("code_verifier", "")) != consent.challenge:
                raise OAuthError("invalid_grant", "code_verifier does not match the challenge")
            if asked.get("redirect_uri") != consent.redirect:
                raise OAuthError("invalid_grant", "redirect_uri is not that of the code")
        else:
            raise OAuthError("unsupported_grant_type", "The grant type is not supported")
        if asked["client_id"] != consent.client_id:
            raise OAuthError("invalid_grant", "It was issued to another client")
        if asked.get("resource") != consent.resource:
            raise OAuthError("invalid_target", "It was issued for another resource")
        return consent

    def _spend(self, unspent: dict[str, Consent], grant: str) -> Consent:
        if grant in self._spent:
            self.revoke(self._spent[grant].account)
        if grant not in unspent:
            raise OAuthError("invalid_grant", "It is unknown, spent or revoked")
        self._spent[grant] = unspent.pop(grant)
        return self._spent[grant]

    def _issue(self, consent: Consent) -> Json:
        access, refresh = (f"{kind}-{secrets.token_hex(16)}" for kind in ["access", "refresh"])
        self._access[access] = self._refresh[refresh] = replace(consent, challenge="")
        self.issued.setdefault(consent.account, []).extend([access, refresh])
        return {
            "access_token": access,
            "refresh_token": refresh,
            "token_type": "Bearer",
            "expires_in": self.life_seconds,
            "scope": SCOPE,
        }


def challenge_of(verifier: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


class Handler(QuietHandler):
    server: OAuthProvider

    def do_GET(self) -> None:
        self._respond(b"")

    def do_POST(self) -> None:
        self._respond(self.rfile.read(int(self.headers["Content-Length"])))

    def _respond(self, body: bytes) -> None:
        provider, address = self.server, urlsplit(self.path)
        try:
            match self.command, address.path:
                case _ if provider.is_down:
                    self._send(503, {"error": "temporarily_unavailable"})
                case "GET", "/.well-known/oauth-authorization-server":
                    self._send(200, provider.metadata())
                case "POST", "/register" if provider.registers:
                    self._send(201, provider.register(json.loads(body)))
                case "GET", "/authorize":
                    account = self.headers["Cookie"].removeprefix("account=")
                    back = provider.authorize(dict(parse_qsl(address.query)), account)
                    self._send(302, {}, Location=back)
                case "POST", "/token":
                    self._send(200, provider.token(dict(parse_qsl(body.decode())) | self._client()))
                case _:
                    self._send(404, {})
        except OAuthError as error:
            provider.refused.append(error.body["error_description"])
            self._send(error.status, error.body)

    def _client(self) -> Form:
        scheme, _, encoded = self.headers.get("Authorization", "").partition(" ")
        if scheme != "Basic":
            return {}
        name, secret = map(unquote_plus, base64.b64decode(encoded).decode().split(":"))
        return {"client_id": name, "client_secret": secret}

    def _send(self, status: int, value: Any, **headers: str) -> None:
        body = json.dumps(value).encode()
        headers |= {"Content-Type": "application/json", "Content-Length": str(len(body))}
        with suppress(ConnectionError):
            self.send_response(status)
            for name, text in headers.items():
                self.send_header(name, text)
            self.end_headers()
            self.wfile.write(body)
