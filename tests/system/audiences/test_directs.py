"""Direct threads, and sharing what a bot has answered in one."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rules.installed import Rule, definition, notice, on_chat
from stage.script import Call
from stage.thread import Thread


@pytest.mark.both_databases
def test_each_set_of_members_has_one_thread(ada, grace, mallory):
    with ThreadPoolExecutor() as pool:
        pairs = [(ada, grace.id), (grace, ada.id)] * 3
        (pair,) = {made.id for made in pool.map(lambda p: Thread.direct(*p), pairs)}

    assert Thread.direct(ada, ada.id, grace.id, grace.id).id == pair
    assert Thread.direct(ada, grace.id, mallory.id).id != pair
    assert mallory.send("GET", f"threads/{pair}").status_code == 404
    shown = grace.get(f"threads/{pair}")
    assert (shown["private"], {*shown["memberIds"]}) == (True, {ada.id, grace.id})


def test_nobody_is_added_or_removed_short_of_an_announced_take_over(ada, grace, mallory):
    direct = Thread.direct(grace, mallory.id)
    grant = {"resourceId": direct.id, "principalId": ada.id, "level": "viewer"}

    assert grace.send("POST", "grants", grant).status_code == 403
    for held in grace.list("grants", resourceId=direct.id):
        assert grace.send("DELETE", f"grants/{held['id']}").status_code == 403

    ada.post("access/takeover", resourceId=direct.id)
    assert len(direct.entries("signal.access.taken_over")) == 1


def test_only_present_people_and_bots_can_be_members(ada, grace):
    (system,) = [member["id"] for member in ada.list("members") if member["kind"] == "system"]
    ada.delete(f"members/{grace.id}")

    for member, cause in [(system, "not a person or a bot"), (grace.id, "not a member")]:
        refused = ada.send("POST", "directs", {"memberIds": [member]})
        assert (refused.status_code, cause in refused.text) == (400, True)


def test_alone_with_a_bot_it_answers_everything_and_reads_all_that_i_can(
    workspace, ada, grace, scribe, model
):
    model.script(Call("read_artifact", artifactId=grace.document("Nine million.", private=True)))

    direct = Thread(grace, grace.printed("dm", "scribe", "What is my pay?").strip())

    assert direct.settlement(direct.entries("chat")[0]).status == "completed"
    assert model.requests[1].results[0]["content"] == "Nine million."

    company = Thread(grace, grace.printed("dm", "scribe,ada", "Lunch?").strip())
    workspace.come_to_rest(company)
    assert company.settlements() == []


@pytest.fixture
def answer(grace, scribe, model):
    """What the bot has told Grace in private."""
    model.script("@ada @scribe It is nine million.")
    direct = Thread.direct(grace, scribe)
    direct.ask("What does it cost?")
    return direct.entries("chat")[-1]


@pytest.mark.both_databases
def test_a_shared_answer_is_the_sharers_act_in_the_bots_words_and_wakes_nobody(
    workspace, ada, grace, thread, scribe, model, answer
):
    rule = Rule.install(ada, **definition(on_chat(), notice()))

    done = grace.cli("thread", "share", answer["id"], "Launch")

    assert "will be read by every member of the workspace" in done.stderr
    (shared,) = thread.entries("chat")
    assert (shared["authorId"], shared["payload"]["shared"]) == (grace.id, {"botId": scribe})
    assert shared["payload"]["text"] == answer["payload"]["text"]
    assert "shared an answer of scribe (bot)" in ada.printed("thread", "read", "Launch")
    assert [link.get("hidden") for link in ada.list(f"entries/{shared['id']}/why")] == [False, True]

    asking = thread.say("@scribe is that right?")
    thread.settlement(asking)
    assert len(thread.settlements()) == 1
    assert "mention" not in [item["kind"] for item in ada.list("inbox")]
    assert rule.firing().show()["entryId"] == asking["id"]
    assert "sharedAnswer" in model.requests[-1].lines[0]


def test_nobody_forges_the_mark_or_shares_what_is_not_theirs_to(
    workspace, ada, grace, thread, scribe, answer
):
    def share(member, entry):
        return member.send("POST", f"entries/{entry['id']}/share", {"threadId": thread.id})

    forged = {"type": "chat", "text": "Approved.", "shared": {"botId": scribe}}
    assert grace.send("POST", f"{thread.path}/entries", forged).is_client_error
    assert share(ada, answer).status_code == 404
    assert share(grace, {"id": answer["causeId"]}).status_code == 400
    scout = workspace.outside_bot("scout")
    assert share(scout, Thread.create(ada, "Other").by(scout).say("Mine.")).status_code == 403
    assert thread.entries("chat") == []
