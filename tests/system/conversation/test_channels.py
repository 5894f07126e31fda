"""Channels, side threads, and where each person stands in them."""

import pytest

from rules.installed import Rule, definition, notice
from stage.script import Call
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.both_databases


def titles(member, **query):
    return [one["thread"]["title"] for one in member.list("recent-threads", **query)]


def test_the_sidebar_has_what_one_made_joined_or_was_given(ada, grace, thread):
    Thread.private(ada, grace)
    Thread.direct(ada, grace.id)
    assert titles(grace, joined=True) == ["ada, grace", "Board"]

    grace.printed("thread", "join", "Launch")
    thread.say("News.")
    assert (
        titles(grace, joined=True) == titles(ada, joined=True) == ["Launch", "ada, grace", "Board"]
    )

    grace.printed("thread", "leave", "Board")
    assert titles(grace, joined=True) == ["Launch", "ada, grace"]
    assert Thread.titled(grace, "Board").mark()["joined"] is False


def test_browsing_finds_channels_by_title_or_description(ada, grace):
    Thread.create(ada, "ops", description="Paging and Déploiement")
    Thread.create(ada, "déploiement")
    Thread.create(ada, "déploiement secret", private=True)
    ada.patch(Thread.create(ada, "déploiement 2019").path, archived=True)

    assert titles(grace, q="#DÉPLOIE", archived=False) == ["déploiement", "ops"]
    assert titles(grace, archived=True) == ["déploiement 2019"]
    page = grace.get("recent-threads", archived=False, limit=1)
    assert titles(grace, archived=False, after=page["next"]) == ["ops"]


def test_a_newcomer_is_in_the_default_channels_with_their_history_read(
    workspace, ada, grace, thread
):
    own = Thread.create(grace, "Hers")
    assert grace.refusal("PATCH", own.path, isDefault=True)[0] == 403
    assert "open channel" in ada.refusal("PATCH", Thread.private(ada).path, isDefault=True)[1]
    ada.printed("thread", "set", "Launch", "--default", "true")
    thread.say("Before.")

    newcomer = workspace.person("linus")
    thread.say("After.")

    assert titles(newcomer, joined=True) == ["Launch"]
    assert (thread.by(newcomer).mark()["unread"], thread.by(grace).mark()["unread"]) == (1, 2)


def test_imports_start_as_read_and_hide_no_unread_message(grace, thread):
    imported = {"attribution": {"name": "Jo"}}
    last = [thread.say("Old.", **imported) for _ in range(2)][-1]
    assert thread.by(grace).mark()["readSeq"] == last["seq"]

    thread.say("New.")
    thread.say("Old.", **imported)

    mark = thread.by(grace).mark()
    assert (mark["unread"], mark["readSeq"]) == (1, last["seq"])


def test_only_what_was_seen_is_read_and_it_can_be_unread_again(grace, thread, inbox):
    first, _, last = thread.say_together("@grace one", "two", "@grace three")
    hers = thread.by(grace)
    assert len(inbox(grace)) == 2

    assert hers.mark(readSeq=last["seq"], seenFrom=last["seq"])["unread"] == 0
    assert inbox(grace) == [("mention", "@grace one")]

    assert hers.mark(unreadFrom=first["seq"] + 1)["unread"] == 2
    assert hers.mark(pinned=True)["unread"] == 2


def test_nothing_is_added_to_an_archived_channel_or_its_side_threads(ada, thread):
    posted = thread.say("Last words.")
    side = thread.beside(posted)

    ada.patch(thread.path, archived=True)

    entry = f"entries/{posted['id']}"
    refusals = [
        ada.refusal("POST", f"{thread.path}/entries", type="chat", text="More."),
        ada.refusal("POST", f"{side.path}/entries", type="chat", text="More."),
        ada.refusal("PATCH", entry, text="Other."),
        ada.refusal("POST", f"{entry}/reactions", emoji="+1"),
    ]
    assert all(status == 403 and "archived" in text for status, text in refusals)
    assert (titles(ada, joined=True), len(ada.list("search", q="last words"))) == ([], 1)
    ada.patch(thread.path, archived=False)
    side.say("More.")


def test_a_message_has_one_side_thread_as_visible_as_itself(node, ada, grace, linus):
    board = Thread.private(ada, grace)
    root = board.say("**Budget** for [Q3](https://a.example)")
    side = board.by(grace).beside(root)
    reply = side.say("Too low.")

    assert board.beside(root, title="Ignored").id == board.beside(reply).id == side.id
    shown = ada.get(side.path)
    assert (shown["title"], shown["private"]) == ("Budget for Q3", True)
    assert (shown["parentThreadId"], shown["rootEntryId"]) == (board.id, root["id"])
    summary = {"id": side.id, "replies": 1, "lastReplyAt": reply["ts"], "authorIds": [grace.id]}
    assert board.messages()[0]["sideThread"] == summary
    assert linus.refusal("POST", "threads", rootEntryId=root["id"])[0] == 404
    assert linus.refusal("GET", f"{side.path}/messages")[0] == 404
    assert titles(ada) == ["Board"]
    ada.edit(root, "Budget for Q4")
    assert ada.get(side.path)["title"] == "Budget for Q4"
    node.site.admin("verify")


def test_a_side_thread_is_no_new_channel_to_a_rule(ada, thread):
    root = thread.say("Hello.")
    rule = Rule.install(ada, **definition({"on": "signal.thread.created"}, notice("Welcome.")))

    thread.beside(root)
    later = Thread.create(ada, "Later")

    eventually(later.said)
    assert len(rule.runs()) == 1


def test_a_bot_in_a_side_thread_reads_its_root_and_follows_the_channels_suggest_mode(
    workspace, ada, thread, model
):
    workspace.add_model(model)
    workspace.hosted_bot("scribe", writePolicy="direct")
    side = thread.beside(thread.say("The port is 8080."))
    ada.patch(thread.path, suggest=True)
    model.script(Call("create_artifact", kind="doc", name="Ports", content="8080"), "Done.")

    side.ask("@scribe write that down")

    assert model.requests[0].lines[0]["text"] == "The port is 8080."
    assert (ada.list("artifacts"), len(ada.list("proposals"))) == ([], 1)
