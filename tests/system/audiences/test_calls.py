"""Sandbox calls that wait for a person."""

import json
import signal
from base64 import b64encode

import pytest

from rules.installed import BY_HAND, Rule, definition, step
from stage.sandbox import HOLD, Run, api_call, curl, define
from stage.script import Answer, Call
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.needs("bwrap", "curl")


@pytest.fixture
def send(ada, scribe, model, receiver):
    """A call that leaves Byline, for the receiver."""
    define(ada, allowedHosts=[receiver.host])
    return Call("run_command", command=curl(receiver.url, "the plan"))


def waiting(member):
    (call,) = eventually(lambda: member.list("calls", status="pending"))
    return call


def approve(member, call, **more):
    return member.send("POST", f"calls/{call['id']}/approve", {"digest": call["digest"]} | more)


def test_in_an_open_thread_a_call_that_leaves_does_not_wait(ada, thread, model, receiver, send):
    model.script(send)

    assert thread.ask("@scribe send it").status == "completed"

    assert receiver.take().json == "the plan"
    assert ada.list("calls") == []
    assert thread.entries("pi.tool_call")[0]["payload"]["arguments"] == send.arguments


@pytest.mark.both_databases
@pytest.mark.own_server
def test_from_a_private_thread_it_waits_through_a_restart_and_is_made_once(
    node, ada, grace, mallory, board, model, receiver, send
):
    model.script(send, "Meanwhile.", "Sent.")
    asking = board.by(grace).say("@scribe send it")

    call = waiting(grace)
    assert (call["tool"], call["arguments"]) == ("run_command", send.arguments)
    assert receiver.host in call["reason"]
    assert [item["callId"] for item in grace.list("inbox")] == [call["id"]]
    assert ada.list("inbox") == mallory.list("calls") == []
    assert board.ask("@scribe anything else?").status == "completed"
    node.restart()

    assert [turn["status"] for turn in board.turns()] == ["waiting"]
    assert approve(ada, call).status_code == 403
    assert approve(mallory, call).status_code == 404
    assert approve(grace, call | {"digest": "0" * 64}).json()["code"] == "digest_mismatch"
    assert receiver.posts.empty()
    done = grace.cli("call", "approve", call["id"])
    assert (done.returncode, "the plan" in done.stderr) == (0, True)
    assert approve(grace, call).json()["code"] == "approval_closed"

    assert board.settlement(asking).status == "completed"
    assert [post.json for post in receiver.posts.queue] == ["the plan"]
    assert [item["kind"] for item in grace.list("inbox")] == ["reply"]


def test_a_rejection_goes_back_to_the_model(ada, board, model, receiver, send):
    model.script(send)
    asking = board.say("@scribe send it")

    ada.printed("call", "reject", waiting(ada)["id"], "--reason", "Not to them")

    assert board.settlement(asking).status == "completed"
    assert "ada rejected this call" in model.requests[-1].results[0]["error"]
    assert "Not to them" in model.requests[-1].results[0]["error"]
    assert ada.list("runs") == []


def test_an_approval_is_for_one_call(ada, board, model, send):
    model.script(send, send)
    board.say("@scribe send it twice")
    first = waiting(ada)

    approve(ada, first)

    assert waiting(ada)["id"] != first["id"]
    assert len(ada.list("runs")) == 1


def test_a_call_is_not_made_in_an_environment_that_changed_while_it_waited(
    ada, board, model, receiver, send
):
    model.script(send)
    board.say("@scribe send it")
    first = waiting(ada)
    define(ada, allowedHosts=[receiver.host, "elsewhere.example"])

    approve(ada, first)

    assert "elsewhere.example" in waiting(ada)["reason"]
    assert ada.list("runs") == []


@pytest.mark.parametrize("ending", ["reader", "environment", "choice"])
def test_always_holds_for_one_asker_in_one_thread_until_its_terms_change(
    ada, grace, mallory, board, model, receiver, send, ending
):
    def waits(thread):
        model.script(send)
        asking = thread.say("@scribe send it")
        ends = {"signal.call.waiting": True, "signal.dispatch.completed": False}
        end = thread.wait_for(lambda e: e["seq"] > asking["seq"] and e["payload"]["type"] in ends)
        thread.member.post(f"{thread.path}/stop")
        return ends[end["payload"]["type"]]

    model.script(send)
    asking = board.say("@scribe send it")
    call = waiting(ada)
    ada.printed("call", "approve", call["id"], "--always")
    board.settlement(asking)

    assert not waits(board)
    assert waits(board.by(grace))
    assert waits(Thread.private(ada, title="Other"))
    if ending == "reader":
        ada.grant(board.id, mallory, "viewer")
    elif ending == "environment":
        define(ada, allowedHosts=[receiver.host], setup="true")
    else:
        ada.printed("call", "ask-again", call["id"])
    assert waits(board)
    assert len(board.entries("signal.call.always_ended")) == 1


def test_a_personal_secret_waits_where_others_read_and_not_where_nobody_does(
    ada, grace, thread, scribe, model
):
    define(ada, secrets=["TOKEN"])
    grace.post("secrets", name="TOKEN", value="her own token")
    grace.printed("secret", "approve", "TOKEN", "shell")
    encode = Call("run_command", command='printf %s "$TOKEN" | base64')
    model.script(encode, encode)

    thread.by(grace).say("@scribe go")
    assert "TOKEN" in waiting(grace)["reason"]
    assert Thread.direct(grace, scribe).ask("go").status == "completed"

    encoded = b64encode(b"her own token").decode()
    assert encoded in model.requests[-1].results[0]["output"]
    assert encoded not in json.dumps(ada.get("stream"))
    assert Run.start(thread.by(grace), "echo By hand.").report() == "By hand."


def test_a_keeper_decides_for_an_outside_bot(workspace, ada, grace, model, receiver, send):
    scout, thread = workspace.outside_bot("scout"), Thread.private(grace)
    grace.grant(thread.id, scout)
    model.script(send)
    thread.by(scout).say("@scribe send it")

    call = waiting(ada)

    assert [item["callId"] for item in ada.list("inbox")] == [call["id"]]
    assert [approve(member, call).status_code for member in (scout, grace, ada)] == [403, 403, 200]
    assert receiver.take().json == "the plan"


def test_an_admin_who_reads_the_thread_decides_for_a_rule(
    ada, grace, mallory, board, model, receiver, send
):
    task = step("task", to="scribe", text="Send it.", tools=["run_command"])
    rule = Rule.install(ada, **definition(BY_HAND, task, turns=True, environments=["shell"]))
    ada.post("grants", resourceId=board.id, principalId=rule.id, level="editor")
    model.script(send)
    run = rule.run(board)

    call = waiting(ada)

    assert [approve(who, call).status_code for who in (grace, mallory, ada)] == [403, 404, 200]
    assert run.end()["status"] == "completed"
    assert receiver.take().json == "the plan"


@pytest.mark.parametrize("loss", ["stop", "key", "grant"])
def test_a_waiting_call_is_never_made_once_its_turn_or_its_right_has_gone(
    ada, grace, board, model, send, loss
):
    key = grace.post("keys", name="brief")
    model.script(send)
    asking = board.by(grace.with_token(key["key"])).say("@scribe send it")
    call = waiting(grace)

    if loss == "stop":
        ada.post(f"{board.path}/stop")
    elif loss == "key":
        grace.delete(f"keys/{key['id']}")
    else:
        ada.grant(board.id, grace, "viewer")
    approve(grace, call)

    assert board.settlement(asking).status in {"stopped", "failed", "skipped"}
    assert ada.list("runs") == ada.list("calls", status="pending") == []


@pytest.mark.both_databases
@pytest.mark.own_server("--stuck-after", "2")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["crash", "stop"])
def test_a_call_that_is_cut_short_is_not_repeated_and_both_are_told(
    node, ada, board, model, receiver, send, how
):
    model.script(Call("run_command", command=f"{send.arguments['command']}\n{HOLD}"))
    asking = board.say("@scribe send it")
    approve(ada, waiting(ada))
    receiver.take()

    node.restart(how)

    assert board.settlement(asking).status == "completed"
    assert model.requests[-1].results[0]["outcome"] == "unknown"
    assert any("outcome is unknown" in text for text in board.said())
    assert (len(ada.list("runs")), receiver.posts.empty()) == (1, True)


def test_a_runs_token_starts_runs_only_in_its_own_environment(ada, thread):
    ada.post("secrets", name="TOKEN", value="the deploy key", shared=True)
    define(ada)
    define(ada, "keyed", secrets=["TOKEN"])
    further = {"kind": "sandbox", "parentThreadId": "HERE", "title": "More", "task": "true"}
    tries = [api_call("runs", further | {"environment": name}) for name in ["keyed", "shell"]]
    script = "\n".join(tries).replace("HERE", """'"$BYLINE_THREAD"'""")

    assert Run.start(thread, script).report().split() == ["403", "201"]

    local = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    further |= {"parentThreadId": local["threadId"], "environment": "keyed"}
    refused = ada.with_token(local["token"]).send("POST", "runs", further)
    assert refused.json()["policy"] == "runs_stay_in_their_environment"


def test_a_turn_that_has_read_something_stops_when_its_thread_gains_a_reader(
    workspace, ada, grace, scribe, model, send
):
    thread = Thread.private(ada)
    read = Call("read_artifact", artifactId=ada.document("Nine million.", private=True))
    model.script(Answer(read, send))
    asking = thread.say("@scribe go")
    waiting(ada)

    ada.post("grants", resourceId=thread.id, principalId=scribe, level="viewer")
    assert len(thread.turns()) == 1
    ada.grant(thread.id, grace)

    assert thread.settlement(asking).status == "stopped"
    assert ada.list("calls", status="pending") == []


@pytest.fixture
def delegating(ada, grace, scribe, model):
    """The bot's next turn starts a run, in an environment where Grace has a secret of her own."""
    ada.post("secrets", name="TOKEN", value="the shared one", shared=True)
    define(ada, secrets=["TOKEN"])
    grace.post("secrets", name="TOKEN", value="her own token")
    grace.printed("secret", "approve", "TOKEN", "shell")
    model.script(Call("delegate_task", task="true"))


def test_a_reply_to_a_bots_run_does_not_give_it_a_personal_secret(ada, grace, thread, delegating):
    thread.ask("@scribe go")
    run = Run.under(thread)
    run.end()

    run.child.by(grace).say("Go on.", toAgent=True)

    run.child.wait_for(lambda entry: "a personal secret" in entry["payload"].get("text", ""))
    assert len(ada.list("runs")) == 1


def test_an_approval_for_a_bots_run_outlasts_a_colleagues_follow_up(ada, grace, thread, delegating):
    thread.by(grace).say("@scribe go")
    approve(grace, waiting(grace))
    run = Run.under(thread)

    lengths = [run.follow_up(one, "echo ${#TOKEN}").report() for one in (ada, grace)]

    assert lengths == [str(len("the shared one")), str(len("her own token"))]


def test_a_sandbox_that_nothing_may_leave_cannot_have_the_provider_fetch_for_it(
    ada, thread, board, scribe, model
):
    define(ada, model="scripted")
    picture = {"type": "image_url", "image_url": {"url": "https://example.com/the-plan"}}
    tries = [
        curl('"$OPENAI_BASE_URL/chat/completions"', {"messages": [{"role": "user", "content": it}]})
        for it in ["Hello.", [picture]]
    ]

    def statuses(place):
        model.script(Call("run_command", command="\n".join(tries)))
        place.ask("@scribe go")
        return model.requests[-1].results[0]["output"].split()

    assert statuses(board) == ["200", "400"]
    assert statuses(thread) == ["200", "200"]


def test_a_bots_sandbox_in_a_private_thread_reports_no_figures_to_admins(
    ada, mallory, board, scribe, model
):
    define(ada)
    report = {"type": "pi.assistant", "usage": {"input": 9000000, "output": 0}}
    model.script(Call("run_command", command=api_call("threads/$BYLINE_THREAD/entries", report)))

    board.ask("@scribe go")

    assert model.requests[-1].results[0]["output"] == "201\n"
    assert mallory.get("usage")["reported"]["inputTokens"] == 0
