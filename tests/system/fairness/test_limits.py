"""The operator's limits on connections, and on one member's keys and files."""

from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection

import pytest

from bad_input import wire
from stage.member import Member
from stage.site import Site
from stage.thread import Thread
from stage.wait import eventually
from stage.workspace import Workspace

CONNECTIONS, KEYS, MIB = 8, 4, 1024 * 1024
LIMITS = {"max_connections": CONNECTIONS, "max_keys": KEYS, "max_files_mib": 1}
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in LIMITS.items()]


@pytest.fixture(scope="module")
def shared_node(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        yield site.node(f"--max-keys={KEYS}", "--max-files-mib=1")


def refusal(response):
    return response.status_code, response.json().get("code")


def new_key(member, path="keys"):
    return member.send("POST", path, {"name": "more"})


def fill_keys(member):
    """Makes keys until one is refused, and gives their ids."""
    made = []
    while (answer := new_key(member)).is_success:
        made.append(answer.json()["id"])
        assert len(made) <= KEYS
    assert refusal(answer) == (409, "too_many_keys")
    return made


def bot_of(keeper):
    bot_id = keeper.post("bots", name="robot")["id"]
    key = keeper.post(f"bots/{bot_id}/keys", name="tests")["key"]
    return Member(keeper.node, keeper.slug, bot_id, key)


def hold_connection(node, held):
    """Waits for a place, since the server may not yet have seen an earlier connection end."""

    def connect():
        connection = held.enter_context(closing(HTTPConnection(node.port.address)))
        connection.request("GET", "/healthz")
        answer = connection.getresponse()
        answer.read()
        return answer.status == 200 and connection

    return eventually(connect)


@pytest.mark.parametrize("source", ["flags", "environment", "file"])
def test_the_limits_are_taken_from(tmp_path, source):
    with closing(Site(tmp_path)) as site, ExitStack() as held:
        if source == "environment":
            site.prefix = ["env", *(f"BYLINE_{key.upper()}={most}" for key, most in LIMITS.items())]
        if source == "file":
            lines = [f"{key} = {most}\n" for key, most in LIMITS.items()]
            (tmp_path / "byline.toml").write_text("".join(lines))
        node = site.node(*FLAGS if source == "flags" else [])
        ada = Workspace(node).ada

        assert len(fill_keys(ada)) == KEYS - 1
        assert refusal(Thread.create(ada).attach("big", b"x" * (MIB + 1))) == (413, "too_large")

        connections = [hold_connection(node, held) for _ in range(CONNECTIONS)]
        refused = ada.send("GET", "me")
        assert refusal(refused) == (503, "too_many_connections")
        assert "Retry-After" in refused.headers
        connections[0].close()
        eventually(lambda: ada.send("GET", "me").is_success)


@pytest.mark.own_server("--max-connections=24")
def test_one_members_live_reads_leave_a_quarter_of_the_connections(ada, grace, thread):
    tab, paths = ada.scoped(readOnly=True), ["stream", f"{thread.path}/stream"]

    def listen(member, path):
        connection = held.enter_context(wire.connect(member))
        connection.sendall(wire.head(member, "GET", f"{path}?offset=now&live=sse"))
        return connection, wire.status(connection)

    with ExitStack() as held:
        streams = [listen(member, path) for member, path in zip([ada, tab], paths, strict=True)]
        streams += [listen(tab, paths[0]) for _ in range(16)]
        assert [status for _, status in streams] == [200] * 18

        for live in ["sse", "long-poll"]:
            assert refusal(ada.send("GET", "stream", offset="-1", live=live)) == (429, "too_fast")
        assert ada.send("GET", "stream", offset="-1").status_code == 200
        assert listen(grace, "stream")[1] == 200

        streams[0][0].close()
        eventually(lambda: ada.send("GET", "stream", offset="-1", live="long-poll").is_success)


@pytest.mark.both_databases
def test_a_revoked_key_makes_room_for_one_more(ada, grace):
    made = fill_keys(grace)

    grace.delete(f"keys/{made[0]}")

    assert (len(made), len(fill_keys(grace))) == (KEYS - 1, 1)
    assert len(fill_keys(ada)) == KEYS - 1


def test_an_expired_key_makes_room_for_one_more(ada):
    def make_a_brief_key():
        end = datetime.now(UTC) + timedelta(seconds=0.5)
        key = {"name": "brief", "expiresAt": end.isoformat(timespec="milliseconds")}
        return ada.send("POST", "keys", key).is_success and end

    end = eventually(make_a_brief_key)
    eventually(lambda: datetime.now(UTC) > end)

    assert len(fill_keys(ada)) == KEYS - 1


@pytest.mark.both_databases
def test_an_outside_bots_keys_count_as_its_keepers(grace):
    robot = bot_of(grace)

    assert len(fill_keys(grace)) == KEYS - 2
    assert refusal(new_key(grace, f"bots/{robot.id}/keys")) == (409, "too_many_keys")
    grace.delete(f"members/{robot.id}")
    assert len(fill_keys(grace)) == 1


def test_whoever_has_all_their_keys_still_signs_in_and_starts_runs(grace, thread):
    fill_keys(grace)

    assert grace.sign_in("grace", "a long password").is_success
    assert grace.post("runs", kind="local", parentThreadId=thread.id, title="Work")["token"]


@pytest.mark.both_databases
def test_a_members_files_and_their_bots_share_one_limit(grace, thread):
    hers, its = thread.by(grace), thread.by(bot_of(grace))
    hers.post_file("half", b"x" * (MIB // 2))
    its.upload("half", b"y" * (MIB // 2))

    for full in [hers, its]:
        assert refusal(full.attach("byte", b"z")) == (413, "too_large")
    thread.upload("whole", b"x" * MIB)


@pytest.mark.both_databases
def test_a_redacted_file_frees_its_room_once(ada, grace, thread):
    hers = thread.by(grace)
    hers.upload("kept", b"x" * (MIB // 2))
    hers.post_file("redacted", b"y" * (MIB // 2))

    for entry in thread.entries()[-2:]:
        ada.post(f"entries/{entry['id']}/redact")

    hers.upload("new", b"z" * (MIB // 2))
    assert refusal(hers.attach("byte", b"z")) == (413, "too_large")


def test_a_repeated_upload_counts_once(thread):
    def upload():
        return thread.attach("most", b"x" * (MIB - 1), **{"Idempotency-Key": "once"}).json()["id"]

    assert upload() == upload()
    thread.upload("byte", b"z")
