import json
import shutil
from contextlib import closing

import pytest

from operating import sample
from stage.member import HTTP, cookie_of, from_browser
from stage.provider import Provider
from stage.thread import Thread
from stage.wait import eventually
from stage.workspace import PASSWORD, Workspace

NEW_PASSWORD = "another long password"


def reset_password(site, member, name, *flags, password=NEW_PASSWORD):
    arguments = ["admin", "reset-password", name, "--workspace", member.slug, *flags]
    return site.run(*arguments, stdin=f"{password}\n")


@pytest.mark.both_databases
def test_reindex_brings_back_a_lost_index(site, node, ada, thread, new_site, tmp_path):
    neighbour = Workspace(node).ada
    Thread.create(neighbour).say("A zeppelin next door")
    kept = thread.say("The zeppelin is booked.")
    ada.post(f"entries/{thread.say('A secret zeppelin')['id']}/redact")
    notes = ada.document("A balloon\n")
    ada.post(f"artifacts/{notes}/edits", baseVersion=1, content="A zeppelin\n")
    # A restored site has no index, and with these positions its server sees no need to build one.
    site.admin("backup", tmp_path / "backup.db")
    copy = new_site()
    copy.admin("restore", tmp_path / "backup.db")
    copy.admin("verify")
    attach = "" if copy.database else f"ATTACH '{copy.data}/byline.search.db' AS beside;"
    copy.sql(
        f"{attach} INSERT INTO search_positions SELECT workspace, seq, hash FROM entries AS last"
        " WHERE seq = (SELECT max(seq) FROM entries WHERE workspace = last.workspace)"
    )
    ada = ada.on(copy.node())
    assert ada.list("search", q="zeppelin") == []

    for _ in range(2):
        copy.admin("reindex")

        hits = ada.list("search", q="zeppelin")
        assert [hit.get("artifactId") or hit["entryId"] for hit in hits] == [notes, kept["id"]]
        assert ada.list("search", q="balloon") == []
        assert len(neighbour.on(ada.node).list("search", q="zeppelin")) == 1


@pytest.mark.both_databases
def test_a_password_reset_that_keeps_keys_ends_cookies_and_is_logged(site, ada, grace):
    cookie = cookie_of(grace.sign_in("grace", PASSWORD))

    assert reset_password(site, grace, "Grace", "--keep-keys").returncode == 0

    assert from_browser("GET", grace.url("me"), Cookie=cookie).status_code == 401
    assert grace.sign_in("grace", PASSWORD).status_code == 401
    assert grace.sign_in("grace", NEW_PASSWORD).status_code == 201
    assert grace.get("me")["name"] == "grace"
    facts = [item["fact"] for item in ada.list("audit", resourceId=grace.id)]
    assert {"type": "signal.member.password_changed", "byOperator": True} in facts


@pytest.mark.both_databases
def test_a_password_reset_ends_all_that_the_account_could_have_made(site, workspace, ada):
    grace = workspace.person("grace", "admin")
    bot_id = grace.post("bots", name="helper")["id"]
    bot = grace.with_token(grace.post(f"bots/{bot_id}/keys", name="cron")["key"])
    second = grace.with_token(grace.post("keys", name="laptop")["key"])
    invite = {"code": grace.post("invites", role="member")["code"], "name": "mallory"}
    others = workspace.outside_bot("counter")

    reset = reset_password(site, grace, "grace")

    for holder in [grace, second, bot]:
        assert holder.send("GET", "me").status_code == 401
    assert from_browser("POST", ada.url("join"), invite | {"password": PASSWORD}).is_client_error
    assert all(name in reset.stdout for name in ["tests", "laptop", "cron of helper"])
    assert (ada.get("me")["name"], others.get("me")["name"]) == ("ada", "counter")
    assert grace.sign_in("grace", NEW_PASSWORD).status_code == 201
    assert site.heads()


def test_a_first_password_leaves_keys_and_a_second_ends_them(site, ada):
    assert reset_password(site, ada, "ada", password=PASSWORD).returncode == 0
    assert ada.send("GET", "me").status_code == 200

    assert reset_password(site, ada, "ada").returncode == 0
    assert ada.send("GET", "me").status_code == 401


def test_only_a_person_gets_a_password_and_only_a_good_one(site, workspace, ada):
    workspace.outside_bot("helper")

    for name in ["helper", "system", "nobody"]:
        assert reset_password(site, ada, name).returncode == 2
    assert reset_password(site, ada, "ada", password="short").returncode == 2


@pytest.mark.both_databases
@pytest.mark.needs("openssl")
def test_a_password_reset_unlinks_single_sign_on(site, tmp_path):
    with closing(Provider(tmp_path)) as provider:
        grace = Workspace(site.node(*provider.flags)).person("grace")
        provider.visit(grace, "sso/link", cookie_of(grace.sign_in("grace", PASSWORD)))
        assert provider.visit(grace, "sso/sign-in") == f"/w/{grace.slug}"

        reset_password(site, grace, "grace")

        assert provider.visit(grace, "sso/sign-in") == f"/w/{grace.slug}?sso=not_linked"


def test_all_that_is_sealed_opens_under_the_new_key(site, node, furnished, model, receiver):
    ada, key = furnished, site.data / "secret.key"
    old = key.read_text()
    assert "stop it first" in site.run("admin", "rotate-key").stderr
    node.stop()

    assert json.loads(site.admin("rotate-key", "--json"))["unopened"] == 0

    assert key.read_text() != old
    node.start()
    sample.check_it_works(ada)
    assert ada.post("models/scripted/test")["ok"]
    assert model.requests[-1].headers["authorization"] == f"Bearer {model.key}"
    ada.post("rules/release/runs")
    (approval,) = eventually(lambda: ada.list("approvals", status="pending"))
    assert receiver.take().headers["authorization"] == "Bearer an-ntfy-token"
    ada.post(f"approvals/{approval['id']}/approve")
    # A forward that was under way at the stop is sent again, so more of those may come first.
    while (token := receiver.take().headers["authorization"]) == "Bearer an-ntfy-token":
        pass
    assert token == "Bearer an-ops-token"


def test_an_interrupted_rotation_stops_the_server_until_it_is_finished(site, node, ada, thread):
    ada.post("secrets", name="OWN", value=sample.SECRET)
    node.stop()
    key, old = site.data / "secret.key", (site.data / "secret.key").read_text()
    site.admin("rotate-key")
    # This is how a crash leaves the folder, just before the new key takes the old one's name.
    shutil.move(key, site.data / "secret.key.new")
    key.write_text(old)

    with pytest.raises(RuntimeError, match="rotate-key"):
        node.start()
    node.stop()

    assert json.loads(site.admin("rotate-key", "--json"))["unopened"] == 0
    node.start()
    assert thread.say(sample.SECRET)["payload"]["text"] == "[secret]"


def test_no_route_or_tool_reaches_an_operators_command(site, node, ada, grace):
    commands = ["backup", "migrate", "reindex", "reset-password", "rotate-key", "restore", "verify"]
    commands += ["forget-secrets"]
    document = HTTP.get(f"{node.url}/api/v1/openapi.json").json()
    tools = [tool["name"].replace("_", "-") for tool in ada.list("tools")]
    words = {word for path in document["paths"] for word in path.split("/")} | set(tools)
    # Restoring an artifact's revision shares only the word.
    assert words & {*commands, "admin"} == {"restore"}
    key = (site.data / "secret.key").read_text()

    def operators_writes():
        items = ada.list("audit", limit=1000)
        return [item for item in items if item["via"] == {"kind": "runtime", "id": "operator"}]

    before = operators_writes()
    assert before

    for command in commands:
        for url in [f"{node.url}/admin", ada.url("admin"), ada.url(f"members/{grace.id}")]:
            answer = HTTP.post(f"{url}/{command}", headers=ada.headers, json={})
            assert answer.json()["code"] == "no_route"
    for path, methods in document["paths"].items():
        url = node.url + path.format(slug=ada.slug, id=grace.id, name="grace")
        for method in methods.keys() & {"post", "patch"}:
            for body in [{}, {"password": NEW_PASSWORD}]:
                assert from_browser(method, url, body, **ada.headers).status_code < 500, url

    assert operators_writes() == before
    assert (site.data / "secret.key").read_text() == key
    assert grace.sign_in("grace", PASSWORD).status_code == 201
