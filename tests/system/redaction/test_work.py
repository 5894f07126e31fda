"""Redacting what a run, a turn or a rule's run keeps beside the log."""

import pytest

from rules.installed import BY_HAND, Rule, definition, step
from stage.sandbox import Run, define
from stage.script import Call, Refusal
from stage.wait import eventually

pytestmark = [pytest.mark.both_databases, pytest.mark.needs("bwrap")]


@pytest.fixture
def shell(ada):
    define(ada)


@pytest.fixture
def script(secret):
    """It is long, so that a title made of it is cut short."""
    return f"KEY={secret}; echo Deployed. # {'and so on ' * 30}"


def test_a_runs_task_goes_with_the_title_made_of_it(ada, thread, shell, script, check_erased):
    ada.printed("run", "--thread", thread.id, "--environment", "shell", "--task", script)
    run = Run.under(thread)

    ada.printed("audit", "redact", run.id)

    check_erased()
    assert run.report() == "Deployed."


def test_a_redacted_runs_work_folder_goes_and_a_follow_up_begins_afresh(
    workspace, ada, thread, shell, secret
):
    run = Run.start(thread, f"echo {secret} > ~/conversation")
    assert run.end() == "completed"
    [kept] = workspace.node.site.data.glob("runs/*/home/conversation")

    ada.post(f"runs/{run.id}/redact")

    eventually(lambda: not kept.parent.exists())
    run.child.say("ls ~ | wc -l", toAgent=True)
    eventually(lambda: len(ada.list("runs")) == 2)
    follow_up = Run(ada.list("runs")[1]["id"], thread, run.child)
    assert (follow_up.end(), follow_up.report()) == ("completed", "0")


def test_a_local_runs_command_goes_with_the_title_made_of_it(ada, thread, script, check_erased):
    ada.printed("run", "--thread", thread.id, "--", "sh", "-c", script)

    ada.post(f"runs/{Run.under(thread).id}/redact")

    check_erased()


def test_an_unfinished_run_is_stopped_and_writes_its_task_no_more(
    ada, thread, shell, secret, check_erased
):
    run = Run.start(thread, f"KEY={secret}; echo held; sleep 600")
    run.wait_until_it_prints("held")
    [started] = run.child.entries("signal.thread.coding_session_started")

    ada.post(f"entries/{started['id']}/redact")

    assert run.end() == "cancelled"
    check_erased()


@pytest.mark.parametrize("redacted", ["run", "message"])
def test_a_follow_up_and_the_message_that_is_its_task_go_together(
    ada, thread, shell, script, check_erased, redacted
):
    first = Run.start(thread, "true")
    first.report()
    second = first.follow_up(ada, script)
    second.report()
    [message] = first.child.entries("chat")

    ada.printed("audit", "redact", {"run": second.id, "message": message["id"]}[redacted])

    check_erased()


def test_a_sandbox_call_that_goes_with_its_message_is_still_listed_as_irreversible(
    workspace, ada, thread, scribe, model, shell, script
):
    ada.patch(f"bots/{scribe}", tools=["run_command"])
    model.script(Call("run_command", command=f"# @scribe run this\n{script}"))
    thread.ask("@scribe run this")
    workspace.come_to_rest(thread)

    ada.post(f"entries/{thread.entries('chat')[0]['id']}/redact")

    assert thread.entries("pi.tool_call") == []
    calls = [call for item in ada.list("activity") for call in item["calls"]]
    assert [(call["tool"], call["irreversible"]) for call in calls] == [("run_command", True)]


@pytest.mark.parametrize("redacted", ["run", "turn"])
@pytest.mark.parametrize(("tool", "field"), [("run_command", "command"), ("delegate_task", "task")])
def test_a_bots_sandbox_call_goes_from_its_turn_its_thread_and_its_run(
    workspace, ada, thread, scribe, model, shell, script, check_erased, tool, field, redacted
):
    ada.patch(f"bots/{scribe}", tools=[tool])
    model.script(Call(tool, **{field: script}))
    turn = thread.ask("@scribe deploy").turn_id
    run = Run.under(thread)
    run.end()
    workspace.come_to_rest(thread)

    ada.printed("audit", "redact", {"run": run.id, "turn": turn}[redacted])

    check_erased()


def test_a_turns_calls_go(ada, thread, scribe, model, secret, check_erased):
    model.script(Call("search", query=secret))
    turn = thread.ask("@scribe look it up").turn_id

    ada.printed("audit", "redact", turn)

    check_erased()
    assert thread.said_by(scribe) == ["Done."]


def test_a_rule_runs_inputs_and_outputs_go_and_it_is_stopped(
    ada, thread, receiver, secret, check_erased
):
    ada.post("destinations", name="vault", url=receiver.url)
    receiver.script(Refusal(200, f'{{"key": "{secret}"}}'))
    steps = step("http", destination="vault", body="Key?"), step("approval", text="Go on?")
    when = BY_HAND | {"inputs": ["key"]}
    run = Rule.install(ada, **definition(when, *steps, destinations=["vault"])).run(
        thread, key=secret
    )
    run.approval()

    ada.printed("audit", "redact", run.id)

    assert run.end()["status"] == "cancelled"
    check_erased()


def test_a_member_redacts_no_work_even_their_own(ada, grace, thread, scribe):
    run = grace.post("runs", kind="local", parentThreadId=thread.id, title="Work")["id"]
    turn = thread.by(grace).ask("@scribe hello").turn_id
    rule = Rule.install(ada, **definition(BY_HAND, step("sleep", for_="1h")))

    paths = [f"runs/{run}", f"turns/{turn}", rule.by(grace).run().path]

    assert [grace.send("POST", f"{path}/redact", {}).status_code for path in paths] == [403] * 3
