import pytest

from operating import sample
from stage.member import cookie_of, from_browser
from stage.workspace import PASSWORD, Workspace

ORIGIN = sample.PUBLIC_URL[1]


def attributes(response):
    return response.headers["set-cookie"].split("; ")[1:]


def test_links_lead_to_the_public_address(site, node, ada):
    first_owner = next(line for line in node.process.stdout if "/join#" in line)

    links = [
        first_owner.strip(),
        ada.post("invites")["url"],
        ada.post("rules", source=sample.HOOK)["webhookUrl"],
        site.admin("workspace", "create", "design", *sample.PUBLIC_URL),
    ]

    assert [link for link in links if not link.startswith(f"{ORIGIN}/")] == []


def test_cookies_are_secure_exactly_when_the_address_is(site, grace):
    assert {"Secure", "HttpOnly", "SameSite=Lax"} <= {*attributes(grace.sign_in("grace", PASSWORD))}

    plain = Workspace(site.node()).person("grace")
    assert "Secure" not in attributes(plain.sign_in("grace", PASSWORD))


def test_a_cookie_writes_from_the_public_origin_and_not_from_its_neighbours(grace):
    cookie = cookie_of(grace.sign_in("grace", PASSWORD, Origin=ORIGIN))

    def create_from(origin):
        headers = {"Cookie": cookie, "Origin": origin}
        return from_browser("POST", grace.url("threads"), {"title": "Launch"}, **headers)

    assert create_from(ORIGIN).status_code == 201
    for origin in [f"{ORIGIN}:8443", "https://other.example.com", "null"]:
        assert create_from(origin).json()["code"] == "cross_origin"
        assert grace.sign_in("grace", PASSWORD, Origin=origin).status_code == 403


@pytest.mark.parametrize("url", ["byline.example.com", f"{ORIGIN}/byline", "ftp://example.com"])
def test_an_address_that_is_no_origin_is_refused_by_name(site, url):
    refused = site.run("serve", "--listen", "127.0.0.1:0", "--public-url", url)

    assert (refused.returncode, "public-url" in refused.stderr) == (2, True)
