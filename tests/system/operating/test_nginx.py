"""deploy/nginx.conf on a real nginx, with only its addresses and certificate changed."""

import ssl
import subprocess
from contextlib import closing

import httpx
import pytest

from stage.binary import PATIENCE, ROOT
from stage.member import accepted
from stage.port import Port
from stage.site import Site
from stage.thread import parse_events
from stage.wait import eventually
from stage.workspace import PASSWORD

pytestmark = pytest.mark.needs("nginx", "openssl")

MAIN = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}
"""
CERTIFY = """
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=127.0.0.1
-addext subjectAltName=IP:127.0.0.1 -keyout privkey.pem -out fullchain.pem
"""


@pytest.fixture
def plain_address():
    with closing(Port()) as port:
        yield port.address


@pytest.fixture(scope="module")
def origin():
    with closing(Port()) as port:
        yield f"https://{port.address}"


@pytest.fixture(scope="module")
def node(origin, tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        # The visitors are on loopback too, so only nginx's own address is trusted.
        yield site.node("--public-url", origin, "--trusted-proxy", "127.0.0.1")


@pytest.fixture
def trust(tmp_path):
    subprocess.run(CERTIFY.split(), cwd=tmp_path, check=True, capture_output=True)
    return ssl.create_default_context(cafile=tmp_path / "fullchain.pem")


@pytest.fixture
def proxy(node, origin, plain_address, trust, ada, tmp_path):
    """A client of a fresh nginx. Its paths are under the workspace."""
    text = (ROOT / "deploy/nginx.conf").read_text()
    for theirs, ours in {
        "server 127.0.0.1:7420": f"server {node.url.removeprefix('http://')}",
        "listen 80": f"listen {plain_address}",
        "listen 443": f"listen {origin.removeprefix('https://')}",
        "/etc/ssl/byline": str(tmp_path),
    }.items():
        assert theirs in text
        text = text.replace(theirs, ours)
    (tmp_path / "site.conf").write_text(text)
    (tmp_path / "nginx.conf").write_text(MAIN)

    base = f"{origin}/api/v1/workspaces/{ada.slug}/"
    with (
        subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx,
        httpx.Client(base_url=base, verify=trust, timeout=PATIENCE, trust_env=False) as client,
    ):
        try:
            eventually((tmp_path / "nginx.pid").exists)
            yield client
        finally:
            nginx.terminate()


def follow(proxy, thread):
    path = f"{thread.path}/stream?offset=-1&live=sse"
    return proxy.stream("GET", path, headers=thread.member.headers)


def next_text(events):
    entries = (entry for name, data in events if name == "data" for entry in data)
    return next(entry["payload"]["text"] for entry in entries if "text" in entry["payload"])


def test_each_entry_arrives_alone_and_a_quiet_stream_is_kept_alive(proxy, thread):
    with follow(proxy, thread) as response:
        lines = response.iter_lines()
        for text in ["one", "two"]:
            thread.say(text)
            assert next_text(parse_events(lines)) == text

        assert any(line.startswith(":") for line in lines)

        thread.say("after the quiet")
        assert next_text(parse_events(lines)) == "after the quiet"


def test_a_browser_signs_in_and_writes(proxy, origin, grace):
    proxy.headers["Origin"] = origin

    accepted(proxy.post("session", json={"name": "grace", "password": PASSWORD}))

    assert accepted(proxy.post("threads", json={"title": "Launch"}))["createdBy"] == grace.id
    assert '<script type="module"' in proxy.get(f"{origin}/w/{grace.slug}").text


def test_the_largest_attachment_passes(proxy, ada, thread):
    content = bytes(8 * 1024 * 1024)
    proxy.headers.update(ada.headers)

    file = accepted(proxy.post(f"{thread.path}/attachments?name=full", content=content))["id"]

    assert proxy.get(f"attachments/{file}/content").content == content


def test_metrics_stay_behind_the_proxy(proxy, origin):
    statuses = [proxy.get(f"{origin}/{path}").status_code for path in ["healthz", "metrics"]]

    assert statuses == [200, 404]


def sign_in_from(address, proxy, trust, password, **headers):
    """The status that a visitor at another loopback address gets for grace's name."""
    transport = httpx.HTTPTransport(verify=trust, local_address=address)
    with httpx.Client(base_url=proxy.base_url, transport=transport, timeout=PATIENCE) as visitor:
        body = {"name": "grace", "password": password}
        return visitor.post("session", json=body, headers=headers).status_code


def test_a_guesser_is_stopped_whatever_it_claims_and_keeps_nobody_out(proxy, trust, ada, grace):
    claims = [{"X-Forwarded-For": f"203.0.113.{host}"} for host in range(7)]

    statuses = [sign_in_from("127.0.0.2", proxy, trust, "a wrong one", **one) for one in claims]

    assert statuses == [401] * 5 + [429] * 2
    assert sign_in_from("127.0.0.2", proxy, trust, PASSWORD) == 429
    assert sign_in_from("127.0.0.3", proxy, trust, PASSWORD) == 201
    reasons = {item.get("reason") for item in ada.list("audit", resourceId=grace.id)}
    assert "someone at 127.0.0.2 gave a wrong name or password" in reasons
