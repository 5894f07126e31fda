"""Signed thinking, when what came before it cannot stay as it was."""

import sqlite3
from contextlib import closing

import pytest

from stage.script import Answer, Call, Frames, Gate
from stage.thread import Thread
from stage.wire import anthropic, block


def retold(request):
    return [line["yourEarlierStep"] for line in request.lines if "yourEarlierStep" in line]


def hold_after_one_step(thread, stand_in):
    """Gives the asking message, and the gate at which the second request waits."""
    gate = Gate()
    stand_in.script(Call("list_threads"), Answer(gate, "Done."))
    asking = thread.say("@scribe look")
    gate.wait_until_reached()
    return asking, gate


@pytest.mark.parametrize("api", ["anthropic"])
def test_claudes_hidden_and_empty_thinking_go_back_in_their_order(thread, scribe, model):
    hidden = {"type": "redacted_thinking", "data": "c2VhbGVk"}
    empty = {"type": "thinking", "thinking": "", "signature": ""}
    opening, *rest = anthropic(Answer("Looking.", Call("list_threads")))
    thinking = [
        *block(0, hidden, "", "", []),
        *block(1, empty, "signature_delta", "signature", ["c2lnbmVk"]),
    ]
    moved = [frame | {"index": frame["index"] + 2} if "index" in frame else frame for frame in rest]
    model.script(Frames(opening, *thinking, *moved))

    assert thread.ask("@scribe look").status == "completed"

    first, second, *others = model.requests[1].blocks("assistant")
    assert (first, second) == (hidden, empty | {"signature": "c2lnbmVk"})
    assert [other["type"] for other in others] == ["text", "tool_use"]


def test_old_results_make_room_and_no_thinking_is_sent_without_its_prefix(
    ada, thread, bot, stand_in
):
    stand_in.window = 12_000
    ada.patch("models/remote", contextTokens=stand_in.window)
    chapters = [ada.document(f"Chapter {n}. {'So on. ' * 700}", f"Part {n}") for n in range(8)]
    stand_in.script(*(Call("read_artifact", artifactId=chapter) for chapter in chapters))

    settlement = thread.ask("@scribe read the book")

    assert stand_in.refused == []
    assert settlement.status == "completed", settlement.reason
    for n, request in enumerate(stand_in.requests[1:]):
        assert f"Chapter {n}." in request.text
    last = stand_in.requests[-1]
    assert "Chapter 0." not in last.text
    assert chapters[0] in str(retold(last))
    assert stand_in.opaque[0] not in last.text


@pytest.mark.parametrize("provider", ["anthropic", "gemini"])
def test_a_window_that_shrinks_between_steps_does_the_same(ada, thread, bot, stand_in):
    stand_in.window = 8000
    stand_in.script(Call("read_artifact", artifactId=ada.document("So on. " * 4000)))

    assert thread.ask("@scribe read it").status == "completed"

    [overflow] = stand_in.refused
    assert "8000" in overflow.message
    assert "read_artifact" in str(retold(stand_in.requests[-1]))


@pytest.mark.own_server
@pytest.mark.parametrize("provider", ["anthropic"])
def test_a_message_that_is_redacted_before_a_turn_resumes_is_not_sent_again(
    node, ada, thread, bot, stand_in
):
    regretted = thread.say("The door code is quince.")
    asking, _ = hold_after_one_step(thread, stand_in)
    ada.post(f"entries/{regretted['id']}/redact")

    node.restart()

    assert thread.settlement(asking).status == "completed"
    assert stand_in.refused == []
    resumed = stand_in.requests[-1]
    assert "quince" not in resumed.text
    assert "list_threads" in str(retold(resumed))
    assert stand_in.opaque[0] not in resumed.text


@pytest.mark.own_server
@pytest.mark.parametrize("provider", ["gemini"])
def test_another_model_is_told_of_the_steps_and_sent_none_of_their_thinking(
    node, workspace, ada, thread, bot, stand_in, model
):
    workspace.add_model(model)
    asking, _ = hold_after_one_step(thread, stand_in)
    ada.patch(f"bots/{bot}", model="scripted")

    node.restart()

    assert thread.settlement(asking).status == "completed"
    [resumed] = model.requests
    assert "list_threads" in str(retold(resumed))
    assert stand_in.opaque[0] not in resumed.text


def is_stored(site, text):
    """SQLite's files keep what was deleted until it is overwritten, so this reads the rows."""
    if site.database:
        return site.holds(text)
    with closing(sqlite3.connect(site.data / "byline.db")) as db:
        tables = db.execute("SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE TABLE%'")
        return any(
            text in str(db.execute(f'SELECT * FROM "{table}"').fetchall())
            for [table] in tables.fetchall()
        )


@pytest.mark.both_databases
@pytest.mark.parametrize("provider", ["deepseek"])
@pytest.mark.parametrize("ending", ["completed", "stopped"])
def test_thinking_is_erased_when_its_turn_ends(node, ada, thread, bot, stand_in, ending):
    asking, gate = hold_after_one_step(thread, stand_in)
    assert is_stored(node.site, stand_in.opaque[0])

    if ending == "stopped":
        ada.post(f"{thread.path}/stop")
    gate.open()

    assert thread.settlement(asking).status == ending
    assert not any(is_stored(node.site, part) for part in stand_in.opaque)


@pytest.mark.own_server
@pytest.mark.parametrize("provider", ["deepseek"])
def test_a_pinned_document_that_the_thread_has_lost_is_not_sent_again(
    node, ada, grace, bot, stand_in
):
    pay = ada.document("The zeppelin costs nine million.\n", private=True)
    grant, board = ada.grant(pay, grace), Thread.private(ada, grace)
    ada.patch(f"bots/{bot}", artifactIds=[pay])
    asking, _ = hold_after_one_step(board, stand_in)
    ada.delete(f"grants/{grant}")

    node.restart()

    assert board.settlement(asking).status == "completed"
    assert ["zeppelin" in request.text for request in stand_in.requests] == [True, True, False]
