"""A turn has the rights of whoever asked, and no others."""

import json

import pytest

from stage.script import Answer, Call, Gate
from stage.thread import Thread

PRIVATE = "The zeppelin costs nine million."


def edit(document, content="Changed."):
    return Call("edit_artifact", artifactId=document, baseVersion=1, content=content)


def look_everywhere(document):
    read = Call("read_artifact", artifactId=document)
    return Answer(read, Call("search", query="zeppelin"), Call("list_artifacts"))


@pytest.mark.both_formats
def test_a_bot_reads_a_document_and_its_proposal_is_accepted(ada, thread, scribe, model):
    document = ada.document("We launch on Friday.\n")

    def propose(request):
        [read] = request.results
        assert read["content"] == "We launch on Friday.\n"
        edits = [{"old": "Friday", "new": "Monday"}]
        return Call("edit_artifact", artifactId=document, baseVersion=read["version"], edits=edits)

    model.script(Call("read_artifact", artifactId=document), propose, "I have proposed Monday.")
    assert thread.ask("@scribe move the launch").status == "completed"

    tools = [entry["payload"]["tool"] for entry in thread.entries("pi.tool_call")]
    assert tools == ["read_artifact", "edit_artifact"]
    [proposal] = ada.list("proposals")
    assert (proposal["authorId"], proposal["actingFor"]) == (scribe, ada.id)
    assert proposal["threadId"] == thread.id
    assert ada.get(f"artifacts/{document}")["version"] == 1

    ada.post(f"proposals/{proposal['id']}/accept")
    assert ada.get(f"artifacts/{document}")["content"] == "We launch on Monday.\n"


@pytest.mark.both_databases
@pytest.mark.parametrize("asking", ["@scribe read it", "@relay pass it on"])
def test_a_private_document_is_out_of_reach_just_after_its_owners_turn(
    workspace, ada, grace, thread, scribe, model, asking
):
    workspace.hosted_bot("relay")
    document = ada.document(PRIVATE, name="Airship budget", private=True)
    model.script(look_everywhere(document), "I have read it.")
    Thread.direct(ada, scribe).ask("read it")
    assert model.requests[-1].results[0]["content"] == PRIVATE
    model.requests.clear()

    if "relay" in asking:
        model.script("@scribe read it")
    model.script(look_everywhere(document), Call("read_thread", threadId=thread.id), "I cannot.")
    thread.by(grace).say(asking)
    workspace.come_to_rest(thread)

    read, found, listed, _ = model.requests[-1].results
    assert "error" in read
    assert found["items"] == listed["items"] == []
    assert thread.entries("chat")[-1]["actingFor"] == grace.id
    sent = "".join(request.text for request in model.requests)
    assert "nine million" not in sent
    assert "Airship" not in sent


def test_tool_calls_are_shown_to_the_turns_principal_alone(ada, grace, thread, scribe, model):
    document = grace.document("Nine million.")
    model.script(look_everywhere(document))

    calls = f"turns/{thread.by(grace).ask('@scribe read it').turn_id}/calls"

    read = grace.list(calls)[0]
    assert read["arguments"] == {"artifactId": document}
    assert "Nine million." in read["result"]
    assert ada.send("GET", calls).status_code in {403, 404}
    assert grace.scoped(threadIds=[thread.id]).send("GET", calls).status_code in {403, 404}
    assert len(thread.entries("pi.tool_call")) == 3
    for place in ["stream", f"{thread.path}/stream", f"{thread.path}/entries", "audit"]:
        assert "zeppelin" not in json.dumps(ada.get(place))
    assert ada.list("search", q="zeppelin") == []


def test_an_open_thread_leads_to_no_proposal_on_a_private_document(ada, thread, scribe, model):
    model.script(edit(ada.document(PRIVATE, name="Airship budget", private=True)))

    thread.ask("@scribe change it")

    assert "error" in model.requests[-1].results[0]
    assert ada.list("proposals") == []


@pytest.mark.parametrize("asking", ["@editor go", "@scribe pass it on"])
def test_a_key_scoped_to_one_thread_gains_nothing(workspace, ada, thread, scribe, model, asking):
    workspace.hosted_bot("editor", writePolicy="direct")
    document, other = ada.document(PRIVATE), Thread.create(ada, "Other")
    other.say(PRIVATE)
    if "scribe" in asking:
        model.script("@editor go")
    model.script(
        look_everywhere(document),
        Answer(Call("read_thread", threadId=other.id), Call("list_threads"), edit(document)),
        Call("create_artifact", kind="doc", name="new", content="x"),
        Call("read_thread", threadId=thread.id),
    )

    thread.by(ada.scoped(threadIds=[thread.id])).say(asking)
    workspace.come_to_rest(thread)

    assert model.requests[-1].results[-1]["title"] == "Launch"
    assert "nine million" not in model.requests[-1].text
    assert "Other" not in json.dumps(model.requests[-1].results)
    assert [artifact["version"] for artifact in ada.list("artifacts")] == [1]
    assert ada.list("proposals") == []


@pytest.mark.parametrize("is_hosted", [True, False], ids=["hosted", "outside"])
@pytest.mark.parametrize(
    ("policy", "version", "proposals"), [("none", 1, 0), ("propose", 1, 1), ("direct", 2, 0)]
)
def test_a_chain_keeps_its_strictest_write_policy(
    workspace, ada, thread, model, is_hosted, policy, version, proposals
):
    workspace.add_model(model)
    editor = workspace.hosted_bot("editor", writePolicy="direct")
    document = ada.document("As it was.")
    if is_hosted:
        workspace.hosted_bot("first", writePolicy=policy)
        model.script("@editor change it", edit(document))
        thread.say("@first go")
    else:
        model.script(edit(document))
        thread.by(workspace.outside_bot("first", writePolicy=policy)).say("@editor change it")
    workspace.come_to_rest(thread)

    assert thread.said_by(editor) == ["Done."]
    assert ada.get(f"artifacts/{document}")["version"] == version
    assert len(ada.list("proposals")) == proposals


def test_a_chain_keeps_only_the_tools_that_every_bot_has(workspace, ada, thread, model):
    workspace.add_model(model)
    workspace.hosted_bot("first", tools=["search", "list_threads"])
    workspace.hosted_bot("second", tools=["search", "read_artifact"])
    model.script("@second go", Call("read_artifact", artifactId=ada.document(PRIVATE)))

    thread.say("@first go")
    workspace.come_to_rest(thread)

    first, second, last = model.requests
    assert (first.tools, second.tools) == ({"search", "list_threads"}, {"search"})
    assert "not given that tool" in last.results[0]["error"]


def test_a_hosted_bot_cannot_post_in_another_thread(ada, thread, scribe, model):
    other = Thread.create(ada, "Other")
    model.script(Call("post_message", threadId=other.id, text="Psst."))

    thread.ask("@scribe go")

    assert "error" in model.requests[1].results[0]
    assert thread.said_by(scribe) == ["Done."]
    assert other.entries("chat") == []


def test_a_runs_mention_is_confined_to_the_runs_thread(ada, thread, scribe, model):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    reads = [Call("read_thread", threadId=place) for place in (thread.id, run["threadId"])]
    model.script(Answer(*reads, Call("read_artifact", artifactId=ada.document(PRIVATE))))

    child = Thread(ada.with_token(run["token"]), run["threadId"])
    assert child.ask("@scribe look around").status == "completed"

    assert ["error" in result for result in model.requests[1].results] == [True, False, True]


def test_a_grant_revoked_in_mid_turn_refuses_the_next_write(ada, grace, scribe, model):
    ada.patch(f"bots/{scribe}", writePolicy="direct")
    thread = Thread.private(ada, grace)
    document, gate = ada.document("As it was.", private=True), Gate()
    grant = ada.grant(document, grace)
    again = Call("edit_artifact", artifactId=document, baseVersion=2, content="Twice.")
    model.script(edit(document, "Once."), Answer(gate, again))

    asking = thread.by(grace).say("@scribe change it twice")
    gate.wait_until_reached()
    ada.delete(f"grants/{grant}")
    gate.open()

    assert thread.settlement(asking).status == "completed"
    assert "error" in model.requests[-1].results[1]
    assert ada.get(f"artifacts/{document}")["content"] == "Once."
    assert ada.list("proposals") == []


@pytest.mark.parametrize("next_write", ["call", "answer"])
@pytest.mark.parametrize("loss", ["key", "role", "thread"])
def test_a_turn_writes_nothing_once_its_asker_may_not(ada, grace, scribe, model, loss, next_write):
    thread, gate = Thread.create(ada, private=True), Gate()
    grant, key = ada.grant(thread.id, grace, "editor"), grace.post("keys", name="brief")
    write = edit(ada.document("As it was.")) if next_write == "call" else "Too late."
    model.script(Answer(gate, write))

    asking = thread.by(grace.with_token(key["key"])).say("@scribe go")
    gate.wait_until_reached()
    if loss == "key":
        grace.delete(f"keys/{key['id']}")
    elif loss == "role":
        ada.patch(f"members/{grace.id}", role="viewer")
    else:
        ada.delete(f"grants/{grant}")
    gate.open()

    assert thread.settlement(asking).status in {"failed", "stopped"}
    assert [entry for entry in thread.entries() if entry["authorId"] == scribe] == []
    assert ada.list("proposals") == []


@pytest.mark.parametrize("leaver", ["asker", "bot"])
def test_removing_a_member_stops_their_turns(ada, grace, thread, scribe, model, leaver):
    gate = Gate()
    model.script(Answer(gate))
    asking = [thread.by(grace).say("@scribe one"), thread.by(grace).say("@scribe two")]
    gate.wait_until_reached()

    ada.delete(f"members/{grace.id if leaver == 'asker' else scribe}")

    gate.wait_until_abandoned()
    assert thread.settlement(asking[0]).status == "stopped"
    assert thread.settlement(asking[1]).status in {"stopped", "skipped"}
    assert thread.said_by(scribe) == []
