import json

import pytest

from stage.script import Call
from stage.thread import Thread, kind
from stage.wait import eventually

ASKS_AN_ADMIN = """
name = "sign-off"
when = { manual = true }
steps = [{ do = "approval", text = "Ship it?", role = "admin" }]
"""
FAILS = """
name = "broken"
when = { manual = true }
steps = [{ do = "edit", artifact = "no such document", append = "x" }]
"""


@pytest.fixture
def inbox(workspace):
    def read(member):
        workspace.catch_up()
        return member.list("inbox")

    return read


def mark(thread):
    (found,) = [mark for mark in thread.member.list("marks") if mark["threadId"] == thread.id]
    return found


def change_mark(thread, **change):
    return thread.member.patch(f"{thread.path}/mark", **change)


def test_a_mention_reaches_only_the_person_named(ada, grace, thread, inbox):
    entry = thread.say("@Grace, can you look? @ada is busy.")

    (item,) = inbox(grace)

    assert (item["id"], item["kind"], item["authorId"]) == (entry["id"], "mention", ada.id)
    assert (item["threadId"], item["title"]) == (thread.id, "Launch")
    assert item["text"] == entry["payload"]["text"]
    assert inbox(ada) == []


def test_code_quotes_addresses_and_imports_mention_nobody(grace, thread, inbox):
    for text in ["`@grace`", "> @grace", "jane@grace.com", "@grace-dev"]:
        thread.say(text)
    imported = {"name": "Jane", "source": "slack", "ts": "2020-01-01T00:00:00Z"}
    thread.say("@grace", attribution=imported)

    assert inbox(grace) == []


def test_a_mention_in_a_private_thread_lasts_only_as_long_as_access(ada, grace, inbox):
    hiring = Thread.create(ada, "Hiring", private=True)
    hiring.say("@grace before")
    assert inbox(grace) == []

    grant = ada.grant(hiring.id, grace)
    hiring.say("@grace after")
    assert [item["text"] for item in inbox(grace)] == ["@grace after"]

    ada.delete(f"grants/{grant}")
    assert inbox(grace) == []
    assert hiring.id not in [mark["threadId"] for mark in grace.list("marks")]
    assert grace.send("PATCH", f"{hiring.path}/mark", {"pinned": True}).status_code == 404


def test_a_redacted_mention_leaves_the_inbox_and_the_count(ada, grace, thread, inbox):
    entry = thread.say("@grace the password is swordfish")
    assert len(inbox(grace)) == 1

    ada.post(f"entries/{entry['id']}/redact")

    assert inbox(grace) == []
    assert mark(thread.by(grace))["mentions"] == 0


def test_only_its_person_dismisses_an_item(ada, grace, thread, inbox):
    path = f"inbox/{thread.say('@grace hello')['id']}"
    inbox(grace)

    assert ada.send("DELETE", path).status_code == 404
    assert len(inbox(grace)) == 1
    grace.delete(path)
    assert inbox(grace) == []


def test_a_proposal_waits_for_those_who_may_accept_it(workspace, ada, grace, inbox):
    viewer = workspace.person("vera", "viewer")
    edit = {"artifactId": ada.document("one\n"), "baseVersion": 1, "content": "two\n"}
    proposal = grace.post("proposals", rationale="Counting up", **edit)["id"]

    (item,) = inbox(ada)
    assert (item["kind"], item["proposalId"]) == ("proposal", proposal)
    assert (item["title"], item["text"]) == ("notes", "Counting up")
    assert inbox(grace) == inbox(viewer) == []
    assert ada.send("DELETE", f"inbox/{item['id']}").status_code == 404

    ada.post(f"proposals/{proposal}/accept")
    assert inbox(ada) == []


def told_of_proposals(**people):
    """Who has a proposal in their inbox."""
    return {
        name
        for name, person in people.items()
        if any(item["kind"] == "proposal" for item in person.list("inbox"))
    }


def test_a_bots_proposal_waits_for_its_asker_and_the_reviewers(
    workspace, ada, grace, thread, scribe, model
):
    people = {"ada": ada, "grace": grace, "alan": workspace.person("alan")}
    memory = ada.document("one\n")
    model.script(Call("edit_artifact", artifactId=memory, baseVersion=1, content="two\n"))

    thread.by(grace).ask("@scribe count up")

    assert told_of_proposals(**people) == {"grace"}
    ada.patch(f"artifacts/{memory}", reviewerIds=[grace.id, people["alan"].id])
    assert told_of_proposals(**people) == {"grace", "alan"}
    ada.patch(f"artifacts/{memory}", reviewerIds=[people["alan"].id])
    assert told_of_proposals(**people) - {"grace"} == {"alan"}

    ada.patch(f"artifacts/{memory}", reviewerIds=[])
    [proposal] = ada.list("proposals")
    people["alan"].post(f"proposals/{proposal['id']}/accept")
    assert told_of_proposals(**people) == set()


def test_an_outside_bots_proposal_waits_for_its_keeper(ada, grace):
    bot = grace.post("bots", name="scout")["id"]
    scout = grace.with_token(grace.post(f"bots/{bot}/keys", name="tests")["key"])

    scout.post("tools/create_artifact", kind="doc", name="Minutes", content="None yet.")

    assert told_of_proposals(ada=ada, grace=grace) == {"grace"}


def test_one_that_its_asker_cannot_decide_waits_for_the_admins_or_else_for_whoever_can(
    workspace, ada, grace
):
    alan, scout = workspace.person("alan"), workspace.outside_bot("scout")
    people = {"ada": ada, "grace": grace, "alan": alan, "olga": workspace.person("olga", "admin")}
    document = grace.document("one\n", private=True)
    for editor in [scout, alan]:
        grace.grant(document, editor)

    scout.post("tools/edit_artifact", artifactId=document, baseVersion=1, content="two\n")

    assert told_of_proposals(**people) == {"grace", "alan"}
    grace.grant(document, people["olga"])
    assert told_of_proposals(**people) == {"olga"}


def test_an_approval_waits_for_its_approvers(ada, grace, thread, inbox):
    ada.post("rules", source=ASKS_AN_ADMIN)
    grace.post("rules/sign-off/runs", threadId=thread.id)

    (item,) = eventually(lambda: ada.list("inbox"))
    assert (item["kind"], item["text"], item["threadId"]) == ("approval", "Ship it?", thread.id)
    assert inbox(grace) == []

    ada.post(f"approvals/{item['approvalId']}/approve")
    assert inbox(ada) == []


def test_the_end_of_a_run_reaches_whoever_started_it(ada, grace, thread, inbox):
    grace.cli("run", "--thread", thread.id, "--title", "Passes", "--", "true")
    failed = grace.cli("run", "--thread", thread.id, "--title", "Fails", "--json", "--", "false")
    run = json.loads(failed.stdout)

    item, passed = inbox(grace)
    assert (passed["kind"], passed["title"]) == ("finished", "Passes")
    assert (item["kind"], item["title"]) == ("failed_run", "Fails")
    assert (item["runId"], item["threadId"]) == (run["id"], run["threadId"])
    assert inbox(ada) == []


@pytest.mark.both_databases
def test_a_rules_failure_reaches_its_installer_until_it_is_dealt_with(ada, grace, thread, inbox):
    ada.post("rules", source=FAILS)
    run = grace.post("rules/broken/runs", threadId=thread.id)["id"]

    (item,) = eventually(lambda: ada.list("inbox"))
    assert (item["kind"], item["title"], item["ruleRunId"]) == ("failed_run", "broken", run)
    assert inbox(grace) == [item]

    ada.post(f"rule-runs/{run}/skip")
    assert inbox(ada) == []
    assert item not in inbox(grace)


@pytest.mark.both_databases
def test_pages_hold_each_item_once_newest_first(ada, grace, thread, inbox):
    def mention(count):
        return [entry["id"] for entry in thread.say_together(*["@grace"] * count)]

    older = mention(30)
    ada.post("proposals", artifactId=ada.document("one\n"), baseVersion=1, content="two\n")
    newer = mention(270)
    inbox(grace)

    items, query = [], {}
    while (page := grace.get("inbox", limit=70, **query))["next"]:
        items, query = items + page["items"], {"after": page["next"]}
    items += page["items"]

    assert items.pop(len(newer))["kind"] == "proposal"
    assert [item["id"] for item in items] == (older + newer)[::-1]


def test_nothing_that_acts_for_a_person_reads_their_inbox(workspace, ada, thread):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    narrow = ada.scoped(threadIds=[thread.id])

    for caller in [workspace.outside_bot("helper"), ada.with_token(run["token"]), narrow]:
        for path in ["inbox", "marks", "forwarding"]:
            assert caller.send("GET", path).status_code == 403


def test_unread_counts_others_messages_past_the_mark(grace, thread, inbox):
    hers = thread.by(grace)
    first, second = thread.say("@grace one"), thread.say("@grace two")
    last = hers.say("mine")
    inbox(grace)
    assert [mark(hers)[name] for name in ["unread", "mentions", "lastSeq"]] == [2, 2, last["seq"]]

    after = change_mark(hers, readSeq=first["seq"])

    assert (after["unread"], after["mentions"]) == (1, 1)
    assert [item["id"] for item in inbox(grace)] == [second["id"]]
    assert mark(thread)["unread"] == 1


def test_a_mark_moves_neither_back_nor_past_the_end(grace, thread):
    hers, last = thread.by(grace), thread.say("one")

    assert change_mark(hers, readSeq=10**9)["readSeq"] == last["seq"]
    assert change_mark(hers, readSeq=1)["readSeq"] == last["seq"]
    thread.say("two")
    assert mark(hers)["unread"] == 1


def test_unread_counts_no_further_than_a_hundred(grace, thread):
    thread.say_together(*["x"] * 101)

    assert mark(thread.by(grace))["unread"] == 100


@pytest.mark.both_databases
def test_marks_and_dismissals_are_private_and_leave_no_trace(workspace, ada, thread, inbox):
    viewer = workspace.person("vera", "viewer")
    entry = thread.say("@vera hello")
    inbox(viewer)
    before = ada.list("audit", principalId=viewer.id)

    viewer.delete(f"inbox/{entry['id']}")
    change_mark(thread.by(viewer), pinned=True)
    hers = change_mark(thread.by(viewer), muted=True)

    assert (hers["pinned"], hers["muted"]) == (True, True)
    assert (mark(thread)["pinned"], mark(thread)["muted"]) == (False, False)
    assert ada.list("audit", principalId=viewer.id) == before


def test_resolving_is_one_fact_under_the_resolvers_name(workspace, ada, grace, thread):
    viewer = workspace.person("vera", "viewer")
    assert viewer.send("POST", f"{thread.path}/resolve", {}).status_code == 403

    grace.printed("thread", "resolve", "Launch")
    assert ada.post(f"{thread.path}/resolve")["resolved"]
    ada.printed("thread", "reopen", "Launch")

    assert not viewer.get(thread.path)["resolved"]
    assert [(kind(entry), entry["authorId"]) for entry in thread.entries("signal.thread.re")] == [
        ("signal.thread.resolved", grace.id),
        ("signal.thread.reopened", ada.id),
    ]


def test_a_rule_can_match_a_resolution(ada, thread):
    when, steps = {"on": "signal.thread.resolved"}, [{"do": "notice", "text": "Filed."}]
    ada.post("rules", name="filer", when=when, steps=steps)

    ada.post(f"{thread.path}/resolve")

    assert thread.wait_for(lambda entry: kind(entry) == "chat")["payload"]["text"] == "Filed."


def test_the_command_line_lists_dismisses_and_marks(grace, thread, inbox):
    first, second = thread.say("@grace one\x1b[2J"), thread.say("@grace two")
    inbox(grace)
    listed = grace.printed("inbox")
    assert all(part in listed for part in [first["id"], "mention", "ada", "Launch", "@grace two"])
    assert "\x1b" not in listed

    grace.printed("inbox", "dismiss", first["id"])
    left = json.loads(grace.printed("inbox", "--json"))["items"]
    assert [item["id"] for item in left] == [second["id"]]

    grace.printed("thread", "mark", "Launch", "--read", "--pinned", "true")
    assert [mark(thread.by(grace))[name] for name in ["unread", "pinned"]] == [0, True]
    assert inbox(grace) == []


def test_everyone_named_is_told_however_many_names_come_first(workspace, grace, thread, inbox):
    alan, scout = workspace.person("alan"), workspace.outside_bot("scout")
    others = [f"@colleague{number}" for number in range(117)]

    entry = thread.say(" ".join(["@grace", *others, "@Alan", "@scout"]))

    assert [item["id"] for item in inbox(grace) + inbox(alan)] == [entry["id"]] * 2
    assert len(scout.list("requests")) == 1


@pytest.mark.both_databases
def test_a_message_stays_unread_however_many_other_entries_follow_it(ada, grace, thread):
    thread.say("Read this.")

    beats = [{"type": "signal.thread.pi_heartbeat"}] * 600
    assert ada.send("POST", f"{thread.path}/entries", beats).is_success

    assert mark(thread.by(grace))["unread"] == 1
