"""A member sees what was done with their authority, and nobody else does."""

import json
from contextlib import closing

import pytest

from connectors.calls import SEARCH, set_policies
from documents.document import Document
from stage.script import Answer, Call
from stage.thread import Thread
from stage.tracker import Tracker


def ids(member, **query):
    return [item["id"] for item in member.list("activity", **query)]


def edit(document, content="two\n"):
    return Call("edit_artifact", artifactId=document.id, baseVersion=1, content=content)


def start_run(thread):
    return thread.member.post("runs", kind="local", parentThreadId=thread.id, title="Work")


@pytest.mark.both_databases
def test_a_turn_is_listed_with_its_calls_changes_cost_and_cause(ada, thread, scribe, model):
    ada.patch("models/scripted", inputPrice=2, outputPrice=10)
    document = Document.create(ada, "one\n")
    calls = [Call("read_artifact", artifactId="absent"), edit(document)]
    model.script(Answer(*calls, usage=(1000, 100)), Answer("Proposed.", usage=(2000, 200)))
    asking = thread.say("@scribe count on")
    turn_id = thread.settlement(asking).turn_id

    [turn] = ada.list("activity")

    assert (turn["id"], turn["kind"], turn["status"]) == (turn_id, "turn", "completed")
    assert (turn["agentId"], turn["principalId"]) == (scribe, ada.id)
    assert (turn["threadTitle"], turn["asked"]) == ("Launch", "@scribe count on")
    assert turn["tokens"] == {"inputTokens": 3000, "outputTokens": 300}
    assert turn["cost"] == pytest.approx(0.009)
    outcomes = [(call["tool"], call["outcome"]) for call in turn["calls"]]
    assert outcomes == [("read_artifact", "failed"), ("edit_artifact", "done")]
    [change] = turn["changes"]
    assert (change["artifactId"], change["proposalStatus"]) == (document.id, "pending")
    assert asking["id"] in json.dumps(ada.list(f"entries/{turn['entryId']}/why"))

    ada.post(f"proposals/{change['proposalId']}/accept")

    printed = ada.printed("activity")
    for words in [
        f"turn {turn_id}",
        "3300 tokens",
        "cost 0.0090",
        "@scribe count on",
        "called read_artifact, which failed",
        f'proposed {change["proposalId"]} for "notes", accepted, version 2',
        f"byline why {turn['entryId']}",
    ]:
        assert words in printed


def test_a_call_to_an_outside_tool_is_named(ada, thread, scribe, model):
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)
        set_policies(ada, search_issues="allow")
        ada.patch(f"bots/{scribe}", connectors=["tracker"])
        model.script(SEARCH)
        thread.ask("@scribe look it up")

    [turn] = ada.list("activity")

    [call] = turn["calls"]
    assert (call["tool"], call["outcome"], call["irreversible"]) == (SEARCH.tool, "done", True)


def test_each_member_sees_their_own_turns_and_runs_alone(workspace, ada, grace, thread, scribe):
    viewer = workspace.person("vera", "viewer")
    adas = thread.ask("@scribe hello").turn_id
    graces = thread.by(grace).ask("@scribe hello").turn_id
    run = start_run(thread.by(grace))
    # What she does by hand is not done for her.
    Document.create(grace, "one\n").edit("two\n")

    assert ids(ada) == [adas]
    assert ids(grace) == [run["id"], graces]
    assert ids(viewer) == []
    assert "Nothing was done for you" in viewer.cli("activity").stderr


def test_a_turn_that_one_bot_asks_of_another_is_the_first_askers(
    workspace, grace, thread, scribe, model
):
    relay = workspace.hosted_bot("relay")
    model.script("@scribe over to you")
    thread.by(grace).say("@relay pass it on")
    thread.wait_for(lambda entry: entry["authorId"] == scribe)

    assert [turn["agentId"] for turn in grace.list("activity")] == [scribe, relay]
    assert ids(workspace.ada) == []


@pytest.mark.both_databases
def test_a_keeper_sees_what_their_outside_bots_did(workspace, ada, grace, thread, scribe):
    scout = workspace.outside_bot("scout", writePolicy="direct")
    document = Document.create(grace, "one\n").by(scout)
    document.edit("two\n")
    document.propose("three\n", base=2)
    thread.by(scout).ask("@scribe hello")
    start_run(thread.by(scout))

    items = ada.list("activity")

    assert [item["kind"] for item in items] == ["run", "turn", "proposal", "edit"]
    assert {item["principalId"] for item in items} == {scout.id}
    assert items[-1]["changes"][0]["version"] == 2
    assert ids(scout) == ids(ada)
    assert ids(grace) == []


def test_a_keeper_sees_their_bots_answer_to_someone_else(workspace, ada, grace, thread):
    scout = workspace.outside_bot("scout")
    thread.by(grace).say("@scout hello")
    [request] = scout.list("requests", wait=20)
    scout.post(f"requests/{request['id']}/reply", text="Hi.")

    assert ids(ada) == [request["id"]]
    # An outside bot acts as itself, and has used none of her authority.
    assert ids(grace) == []


def test_nothing_is_listed_from_a_thread_that_one_may_no_longer_read(ada, grace, thread, scribe):
    kept = thread.by(grace).ask("@scribe hello").turn_id
    board = Thread.private(ada).by(grace)
    grant = ada.grant(board.id, grace)
    lost = [board.ask("@scribe price the zeppelin").turn_id, start_run(board)["id"]]
    assert set(ids(grace)) == {kept, *lost}

    ada.delete(f"grants/{grant}")

    assert ids(grace) == [kept]
    assert ids(grace, limit=1) == [kept]


def test_the_words_of_a_deleted_message_are_not_listed(ada, thread, scribe):
    asking = thread.say("@scribe price the zeppelin")
    turn_id = thread.settlement(asking).turn_id

    ada.delete(f"entries/{asking['id']}")

    assert ids(ada) == [turn_id]
    assert "zeppelin" not in json.dumps(ada.list("activity"))


def test_a_runs_token_lists_nothing_of_another_thread(ada, thread, scribe):
    Thread.create(ada, "Zeppelin").ask("@scribe hello")
    run = start_run(thread)

    answer = ada.with_token(run["token"]).send("GET", "activity")

    assert answer.status_code in (200, 403), answer.text
    assert "Zeppelin" not in answer.text


@pytest.mark.both_databases
def test_pages_give_everything_once_newest_first(workspace, ada, thread, scribe):
    document = Document.create(ada, "0\n").by(workspace.outside_bot("scout", writePolicy="direct"))
    for number in range(1, 4):
        thread.ask("@scribe hello")
        document.edit(f"{number}\n")
        start_run(thread)
    whole = ada.list("activity")
    assert [item["kind"] for item in whole] == ["run", "edit", "turn"] * 3

    for limit in [1, 2, 4, 9]:
        pages = [ada.get("activity", limit=limit)]
        while after := pages[-1]["next"]:
            pages.append(ada.get("activity", limit=limit, after=after))
        assert [item for page in pages for item in page["items"]] == whole, limit

    since = whole[5]["ts"]
    assert ada.list("activity", since=since) == [item for item in whole if item["ts"] >= since]
    assert ids(ada, since="2999-01-01T00:00:00Z") == []
    assert ada.printed("activity", "--since", "1h").count("byline why") == 9
    assert "Nothing was done" in ada.cli("activity", "--since", "2999-01-01").stderr


def test_a_bad_query_is_refused(ada):
    for query in [
        {"since": "last week"},
        {"limit": 0},
        {"limit": -1},
        {"after": "nonsense"},
        {"after": "a.b"},
        {"after": ".99999999999999999999"},
        {"principalId": ada.id},
    ]:
        assert ada.send("GET", "activity", **query).status_code in (400, 422), query

    refused = ada.cli("activity", "--since", "last week")
    assert refused.returncode != 0
    assert "a span such as" in refused.stderr
