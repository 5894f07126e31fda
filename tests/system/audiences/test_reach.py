"""What a turn reads, and what a bot hears, in each sort of thread."""

import json

import pytest

from stage.script import Answer, Call
from stage.thread import Thread

SECRET = "The zeppelin costs nine million."


def read(document):
    return Call("read_artifact", artifactId=document)


def test_in_an_open_thread_the_askers_private_things_look_absent(ada, thread, board, scribe, model):
    document = ada.document(SECRET, "Airship", private=True)
    board.say(SECRET)
    absent = [read(f"art_{'0' * 32}"), Call("read_thread", threadId=f"thr_{'0' * 32}")]
    lists = [Call("search", query="zeppelin"), Call("list_artifacts"), Call("list_threads")]
    model.script(Answer(read(document), Call("read_thread", threadId=board.id), *absent, *lists))

    thread.ask("@scribe look around")

    *reads, found, documents, threads = model.requests[1].results
    assert "error" in reads[0]
    assert reads[:2] == reads[2:]
    assert found["items"] == documents["items"] == []
    assert [listed["title"] for listed in threads["items"]] == ["Launch"]
    assert "suggest asking you privately" in model.requests[0].system


@pytest.mark.both_databases
def test_in_a_private_thread_it_reads_what_all_there_may_and_follows_the_grants(
    ada, grace, mallory, board, scribe, model
):
    document = ada.document(SECRET, private=True)

    def can_read():
        model.script(read(document))
        board.ask("@scribe read it")
        return "error" not in model.requests[-1].results[0]

    assert not can_read()
    ada.grant(document, grace, "viewer")
    assert can_read()
    added = ada.grant(board.id, mallory, "viewer")
    assert not can_read()
    ada.delete(f"grants/{added}")
    assert can_read()


def test_an_outside_bots_keeper_is_among_a_threads_readers(workspace, ada, grace, scribe, model):
    scout, thread = workspace.outside_bot("scout"), Thread.private(grace)
    document = grace.document(SECRET, private=True)
    grace.grant(thread.id, scout)
    model.script(read(document))

    thread.ask("@scribe read it")

    assert "error" in model.requests[-1].results[0]
    readers = grace.get("access/audience", resourceId=thread.id)
    assert (readers["everyone"], {*readers["memberIds"]}) == (False, {ada.id, grace.id, scout.id})


def test_what_it_creates_starts_with_its_threads_readers(ada, grace, mallory, board, scribe, model):
    ada.patch(f"bots/{scribe}", writePolicy="direct")
    model.script(Call("create_artifact", kind="doc", name="Minutes", content=SECRET))

    board.ask("@scribe take minutes")

    assert [document["name"] for document in grace.list("artifacts")] == ["Minutes"]
    assert mallory.list("artifacts") == []


def test_an_always_bot_hears_a_private_thread_only_once_it_is_added(
    workspace, ada, mallory, board, model
):
    workspace.add_model(model)
    eager = mallory.post("bots", name="eager", model="scripted", trigger="always")["id"]

    board.say(SECRET)
    workspace.come_to_rest(board)
    assert model.requests == []
    assert mallory.send("PATCH", f"bots/{eager}", {"threadIds": [board.id]}).status_code == 404

    assert board.ask("@eager hello").status == "completed"
    ada.printed("grant", "add", "Board", "eager", "viewer")
    assert board.ask("And now?").status == "completed"


def test_explain_why_and_the_audit_view_name_the_rule(ada, thread, scribe, model):
    document = ada.document(SECRET, "Airship", private=True)
    model.script(read(document))
    thread.ask("@scribe read it")

    question = ["access", "explain", "ada", "read_artifacts", "Airship"]
    assert "may read_artifacts" in ada.printed(*question)
    assert "turn_reads_what_its_thread_may" in ada.cli(*question, "--asking-in", "Launch").stdout
    refusals = ada.list("audit", outcome="refused")
    assert [refusal["policy"] for refusal in refusals] == ["turn_reads_what_its_thread_may"]
    why = ada.list(f"entries/{thread.entries('chat')[-1]['id']}/why")
    assert "turn_reads_what_its_thread_may" in why[0]["authority"]


def test_one_members_secret_is_not_masked_in_anothers_turn(ada, grace, thread, scribe, model):
    grace.post("secrets", name="PASSWORD", value="postgres")
    model.otherwise = "Use postgres for this."

    thread.ask("@scribe is postgres any good?")
    thread.by(grace).ask("@scribe and for me?")

    assert thread.said_by(scribe) == ["Use postgres for this.", "Use [secret] for this."]
    assert "is postgres any good" in json.dumps(model.requests[0].lines)


@pytest.mark.both_databases
def test_which_things_a_private_turn_tried_is_not_shown_to_an_admin_outside(
    ada, mallory, board, scribe, model
):
    letters = [mallory.document("x", letter, private=True) for letter in "abc"]
    model.script(Answer(read(letters[2]), read(letters[0]), read(letters[2])))

    board.ask("@scribe go")

    def targets(admin):
        return {item["resourceId"] for item in admin.list("audit", outcome="refused")}

    assert (targets(ada), targets(mallory)) == ({letters[0], letters[2]}, {board.id})
    found = [mallory.get("audit", resourceId=letter, limit=2) for letter in letters]
    assert [(len(page["items"]), page["next"]) for page in found] == [(2, None)] * 3


def test_a_summary_that_one_members_secret_has_marred_is_not_kept_for_others(
    workspace, grace, thread, model
):
    workspace.add_model(model, contextTokens=2000)
    workspace.hosted_bot("scribe", tools=[])
    grace.post("secrets", name="PASSWORD", value="postgres")
    thread.say_together(*["Use postgres for this. " * 8] * 12)
    model.otherwise = lambda asked: "Use postgres." if "postgres" in asked.text else "Use [secret]."

    thread.by(grace).ask("@scribe hello")
    thread.ask("@scribe what did we agree?")

    assert model.requests[-1].lines[0] == {"summaryOfEarlier": "Use postgres."}


def test_an_editor_adds_a_bot_by_naming_the_thread_again(workspace, ada, board, model):
    workspace.add_model(model)
    eager = workspace.hosted_bot("eager", trigger="always", threadIds=[board.id])
    ada.printed("grant", "revoke", "Board", "eager")

    ada.patch(f"bots/{eager}", threadIds=[board.id])

    assert board.ask("Anyone?").status == "completed"
