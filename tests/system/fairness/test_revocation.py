"""A change of access holds from the next request on, though the decision before it is cached."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from documents.document import Document
from stage.member import HTTP, Member
from stage.script import Call
from stage.thread import Event, Thread, kind, parse_events
from stage.wait import eventually

CHAT = {"type": "chat", "text": "Hello."}
NO_SECRET_THREADS = """
    forbid (principal, action == Action::"open", resource)
    when { principal.name == "grace" && resource.title like "Secret*" };
"""


@pytest.fixture(scope="module")
def second_node(shared_node):
    return shared_node.site.node()


@pytest.fixture(params=["one node", pytest.param("two nodes", marks=pytest.mark.postgres)])
def there(request, node):
    """Where decisions are cached. Ada makes her changes on the first node."""
    return node if request.param == "one node" else request.getfixturevalue("second_node")


@pytest.fixture
def grace(grace, there):
    return grace.on(there)


@pytest.fixture
def robot(grace):
    """An outside bot that Grace keeps."""
    bot_id = grace.post("bots", name="robot")["id"]
    key = grace.post(f"bots/{bot_id}/keys", name="tests")["key"]
    return Member(grace.node, grace.slug, bot_id, key)


@contextmanager
def follow(member, path):
    """A stream's events from now on. Whoever reads them all expects the server to end it."""

    def events():
        yield from parse_events(response.iter_lines())
        assert response.is_closed, "the stream stayed open"

    query = {"offset": "now", "live": "sse"}
    with HTTP.stream("GET", member.url(path), headers=member.headers, params=query) as response:
        assert response.is_success, response.read()
        yield events()


def heard(events, until=None):
    """The entries that come up to this one or, with none, before the stream ends."""
    entries = []
    for name, data in events:
        entries += data if name == "data" else []
        if until and until["id"] in [entry["id"] for entry in entries]:
            return entries
    assert not until, f"the stream ended after {entries}"
    return entries


def texts(entries):
    return [entry["payload"]["text"] for entry in entries if kind(entry) == "chat"]


@dataclass
class Reader:
    """Follows a thread and the workspace. `thread` is as its writer has it."""

    member: Member
    thread: Thread
    of_thread: Iterator[Event]
    of_workspace: Iterator[Event]

    def hears(self, text):
        said = self.thread.say(text)
        heard(self.of_thread, said)
        heard(self.of_workspace, said)

    def status(self):
        return self.member.send("GET", f"{self.thread.path}/entries").status_code

    def check_has_lost_the_thread(self):
        writer = self.thread.member
        assert self.status() == 404
        self.thread.say("A secret.")
        marker = Thread.create(writer, "Lobby").say("For everyone.")
        assert texts(heard(self.of_thread)) == []
        assert texts(heard(self.of_workspace, marker)) == ["For everyone."]
        assert self.member.list("search", q="secret") == []
        recent = self.member.list("recent-threads")
        assert self.thread.id not in [item["thread"]["id"] for item in recent]

    def check_is_shut_out(self):
        assert self.status() == 401
        self.thread.say("A secret.")
        assert "A secret." not in texts(heard(self.of_thread) + heard(self.of_workspace))


@pytest.fixture
def reading():
    """Makes a reader whose every decision on a thread has just been used."""
    with ExitStack() as streams:

        def start(member, thread):
            paths = [f"{thread.path}/stream", "stream"]
            events = [streams.enter_context(follow(member, path)) for path in paths]
            reader = Reader(member, thread, *events)
            reader.hears("One.")
            reader.hears("Two.")
            assert reader.status() == 200
            return reader

        yield start


@contextmanager
def expiring(admin, thread, holder):
    """Makes a grant end soon, and waits for that after the block."""
    for seconds in [0.5, 2, 8]:
        end = datetime.now(UTC) + timedelta(seconds=seconds)
        grant = {"resourceId": thread.id, "principalId": holder.id, "level": "editor"}
        expiry = {"expiresAt": end.isoformat(timespec="milliseconds")}
        # On a busy machine, that time may have passed before the request is read.
        if admin.send("POST", "grants", grant | expiry).is_success:
            break
    yield
    eventually(lambda: datetime.now(UTC) > end, pause=0.01)


def statuses(member, path, body, change):
    """Those of a POST before a change, and of the same one just after it."""
    before = member.send("POST", path, body).status_code
    change()
    return before, member.send("POST", path, body).status_code


def test_a_revoked_grant_hides_its_thread(ada, grace, reading):
    thread = Thread.private(ada)
    grant = ada.grant(thread.id, grace)
    reader = reading(grace, thread)

    ada.delete(f"grants/{grant}")

    reader.check_has_lost_the_thread()


def test_a_revoked_grant_hides_the_threads_of_runs_under_its_thread(ada, grace, reading):
    parent = Thread.private(ada)
    grant = ada.grant(parent.id, grace)
    run = ada.post("runs", kind="local", parentThreadId=parent.id, title="Work")
    reader = reading(grace, Thread(ada, run["threadId"]))

    ada.delete(f"grants/{grant}")

    reader.check_has_lost_the_thread()


def test_an_expired_grant_hides_its_thread_though_nothing_was_written(ada, grace, reading):
    thread = Thread.private(ada, grace)
    reader = reading(grace, thread)

    with expiring(ada, thread, grace):
        reader.status()

    reader.check_has_lost_the_thread()


def test_a_new_guardrail_hides_a_thread(ada, grace, reading):
    reader = reading(grace, Thread.create(ada, "Secret plans"))

    ada.post("guardrails", name="secrets", policy=NO_SECRET_THREADS)

    reader.check_has_lost_the_thread()


def test_a_new_title_hides_a_thread_from_whom_a_guardrail_names(ada, grace, thread, reading):
    ada.post("guardrails", name="secrets", policy=NO_SECRET_THREADS)
    reader = reading(grace, thread)

    ada.patch(thread.path, title="Secret plans")

    reader.check_has_lost_the_thread()


def test_revoking_a_key_shuts_out_the_key_that_was_made_with_it(ada, grace, thread, reading):
    key = grace.post("keys", name="laptop")
    reader = reading(grace.with_token(key["key"]).scoped(readOnly=True), thread)

    ada.delete(f"keys/{key['id']}")

    reader.check_is_shut_out()


def test_a_revoked_key_is_shut_out_and_its_holders_others_are_not(ada, grace, thread, reading):
    key = grace.post("keys", name="laptop")
    reader, other = reading(grace.with_token(key["key"]), thread), reading(grace, thread)

    ada.delete(f"keys/{key['id']}")

    reader.check_is_shut_out()
    other.hears("Still here.")


def test_a_removed_member_is_shut_out_with_their_bot(ada, grace, robot, thread, reading):
    readers = [reading(grace, thread), reading(robot, thread)]

    ada.delete(f"members/{grace.id}")

    for reader in readers:
        reader.check_is_shut_out()


def test_a_downgraded_grant_still_reads_and_no_longer_posts(ada, grace, reading):
    thread = Thread.private(ada, grace)
    reader = reading(grace, thread)

    def downgrade():
        ada.grant(thread.id, grace, "viewer")

    assert statuses(grace, f"{thread.path}/entries", CHAT, downgrade) == (201, 403)
    reader.hears("You may listen.")


def test_a_demoted_member_and_their_bot_still_read_and_no_longer_post(
    ada, grace, robot, thread, reading
):
    reader = reading(grace, thread)
    thread.by(robot).say("Hello.")

    def demote():
        ada.patch(f"members/{grace.id}", role="viewer")

    assert statuses(grace, f"{thread.path}/entries", CHAT, demote) == (201, 403)
    assert robot.send("POST", f"{thread.path}/entries", CHAT).status_code == 403
    reader.hears("You may listen.")


def test_a_demoted_admins_stream_no_longer_has_what_is_for_admins(ada, grace, thread):
    def invitations(events):
        ada.post("invites", role="member")
        entries = heard(events, thread.say("Done."))
        return [entry for entry in entries if kind(entry).startswith("signal.invite.")]

    ada.patch(f"members/{grace.id}", role="admin")
    with follow(grace, "stream") as events:
        assert invitations(events)
        grace.list("audit")

        ada.patch(f"members/{grace.id}", role="member")

        assert grace.send("GET", "audit").status_code == 403
        assert invitations(events) == []


def test_a_new_grant_opens_a_thread_that_was_just_refused(ada, grace, thread):
    board = Thread.private(ada)
    with follow(grace, "stream") as events:
        board.say("Before.")
        assert texts(heard(events, thread.say("Open."))) == ["Open."]
        assert grace.send("GET", board.path).status_code == 404

        ada.grant(board.id, grace)

        assert grace.get(board.path)["title"] == "Board"
        assert texts(heard(events, board.say("After."))) == ["After."]


def test_whoever_is_no_longer_a_reviewer_decides_nothing(workspace, ada, grace):
    notes = Document.create(ada, "One.")
    proposal = notes.by(workspace.outside_bot("robot")).propose("Two.")
    assert grace.get(proposal)["mayAccept"]

    ada.patch(notes.path, reviewerIds=[ada.id])

    assert not grace.get(proposal)["mayAccept"]
    assert grace.send("POST", f"{proposal}/accept", {}).status_code == 403


@pytest.mark.parametrize("where", ["kind", "thread", "bot"])
def test_a_bot_that_edited_a_moment_ago_has_to_propose(workspace, ada, thread, there, where):
    robot = workspace.outside_bot("robot", writePolicy="direct").on(there)
    notes = Document.create(ada, "One.")
    edit = {"baseVersion": 1, "content": "Two.", "threadId": thread.id}
    path, change = {
        "kind": ("kinds/doc", {"proposalsOnly": True}),
        "thread": (thread.path, {"suggest": True}),
        "bot": (f"bots/{robot.id}", {"writePolicy": "propose"}),
    }[where]
    robot.post(f"{notes.path}/edits", **edit)

    ada.patch(path, **change)

    edit |= {"baseVersion": 2, "content": "Three."}
    assert robot.send("POST", f"{notes.path}/edits", edit).status_code == 403
    assert notes.content() == "Two."


def test_a_bot_loses_a_tool_that_it_has_just_used(workspace, ada, there):
    robot = workspace.outside_bot("robot").on(there)

    def narrow():
        ada.patch(f"bots/{robot.id}", tools=["list_threads"])

    assert statuses(robot, "tools/search", {"query": "plans"}, narrow) == (200, 403)
    robot.post("tools/list_threads")


@pytest.mark.parametrize("shared", [False, True], ids=["personal", "shared"])
def test_a_new_secret_is_masked_in_the_next_message(node, ada, grace, thread, reading, shared):
    value, reader = "correct-horse-battery", reading(grace, thread)
    thread.by(grace).say("Nothing is masked yet.")

    keeper = ada if shared else grace.on(node)
    keeper.post("secrets", name="TOKEN", value=value, shared=shared)

    said = thread.by(grace).say(f"It is {value}.")
    assert texts([said]) == ["It is [secret]."]
    for events in [reader.of_thread, reader.of_workspace]:
        assert heard(events, said)[-1] == said


def holders(proposal, **people):
    """The names of those in whose inbox a proposal is."""
    proposal_id = proposal.removeprefix("proposals/")
    inboxes = {name: person.list("inbox") for name, person in people.items()}
    return {
        name
        for name, items in inboxes.items()
        if proposal_id in [item.get("proposalId") for item in items]
    }


def test_a_proposal_goes_to_the_admins_once_its_asker_has_lost_their_grant(
    ada, grace, scribe, model, there
):
    notes = Document.create(ada, "One.", private=True)
    grant = ada.grant(notes.id, grace)
    model.script(Call("edit_artifact", artifactId=notes.id, baseVersion=1, content="Two."))
    thread = Thread.private(ada, grace)
    ada.post("grants", resourceId=thread.id, principalId=scribe, level="editor")
    thread.by(grace).ask("@scribe edit it")
    [proposal] = [one["id"] for one in ada.list("proposals")]
    people = {"ada": ada.on(there), "grace": grace}
    assert holders(proposal, **people) == {"grace"}

    ada.delete(f"grants/{grant}")

    assert holders(proposal, **people) == {"ada"}


def test_a_proposal_follows_its_reviewers_and_their_roles(workspace, ada, grace, robot, there):
    lin = workspace.person("lin").on(there)
    notes = Document.create(ada, "One.")
    proposal = notes.by(robot).propose("Two.")
    people = {"ada": ada.on(there), "grace": grace, "lin": lin}
    assert holders(proposal, **people) == {"grace"}

    ada.patch(notes.path, reviewerIds=[lin.id])
    assert holders(proposal, **people) == {"grace", "lin"}

    ada.patch(f"members/{lin.id}", role="viewer")
    assert holders(proposal, **people) == {"grace", "ada"}

    ada.post(f"{proposal}/reject")
    assert holders(proposal, **people) == set()
