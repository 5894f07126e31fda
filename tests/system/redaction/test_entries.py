"""Redacting an entry erases the copies that Byline has made of it."""

import pytest

from rules.installed import BY_HAND, Rule, definition, notice, on_chat, step
from stage.member import HTTP, accepted
from stage.script import Answer, Call
from stage.thread import Thread, handover_pair

pytestmark = pytest.mark.both_databases


def redact(admin, entry):
    admin.post(f"entries/{entry['id']}/redact")


def test_it_goes_from_tool_results(ada, thread, scribe, model, secret, check_erased):
    entry = thread.say(f'The "staging" key:\n{secret}\n{"And so on. " * 40}')
    thread.say("This one stays.")
    assert ada.list("search", q="staging")
    model.script(Call("read_thread", threadId=thread.id), Call("search", query="staging"))
    thread.ask("@scribe catch up")
    assert [secret in str(result) for result in model.requests[-1].results] == [True, True]

    redact(ada, entry)

    check_erased()
    assert thread.said()[0] == "This one stays."


def test_it_goes_from_the_excerpts_under_its_replies(
    ada, thread, scribe, model, secret, check_erased
):
    entry = thread.say(f'{secret} is the "staging" key.\n{"And so on. " * 200}')
    reply = thread.say("Thanks.", replyTo=entry["id"])
    model.script(
        Call("read_thread", threadId=thread.id, messageId=reply["id"]),
        Call("read_recent", since=entry["ts"]),
    )
    thread.ask("@scribe catch up")
    assert [secret in str(result) for result in model.requests[-1].results] == [True, True]

    redact(ada, entry)

    check_erased()


def test_it_goes_from_a_page_that_begins_within_it(
    ada, thread, scribe, model, secret, check_erased
):
    entry = thread.say(f"{'And so on. ' * 40}The key is {secret}.")
    model.script(Call("read_thread", threadId=thread.id, messageId=entry["id"], offset=440))
    thread.ask("@scribe catch up")
    assert secret in str(model.requests[-1].results)

    redact(ada, entry)

    check_erased()


@pytest.mark.parametrize("redacted", ["chat", "signal.attachment.added"])
def test_a_file_goes_from_tool_results_and_summaries(
    ada, thread, scribe, model, secret, check_erased, redacted
):
    file = thread.post_file(".env", f'KEY="{secret}"\n'.encode())
    reads = [Call("read_attachment", attachmentId=file), Call("read_thread", threadId=thread.id)]
    model.script(Answer(*reads))
    Thread.create(ada, "Other").ask("@scribe read it")
    assert secret in model.requests[-1].results[0]["text"]
    ada.patch("models/scripted", contextTokens=8000)
    thread.say_together(*(f"Point {n}. {'So on. ' * 20}" for n in range(55)))
    model.script(lambda request: f"They had {secret}." if secret in request.text else "Points.")
    thread.ask("@scribe where are we?")
    assert "summaryOfEarlier" in model.requests[-1].lines[0]

    redact(ada, thread.entries(redacted)[0])

    check_erased()


def test_it_goes_from_the_answer_that_is_kept_for_a_retry(ada, thread, secret, check_erased):
    def post():
        headers = ada.headers | {"Idempotency-Key": "once"}
        chat = {"type": "chat", "text": f"key: {secret}"}
        return accepted(HTTP.post(ada.url(f"{thread.path}/entries"), json=chat, headers=headers))

    [entry] = post()["items"]

    redact(ada, entry)

    assert [again["id"] for again in post()["items"]] == [entry["id"]]
    check_erased()


def test_a_message_that_is_also_a_fields_name_spoils_no_other_retry(ada, thread):
    def create():
        headers = ada.headers | {"Idempotency-Key": "once"}
        return accepted(HTTP.post(ada.url("threads"), json={"title": "Plans"}, headers=headers))

    created = create()

    redact(ada, thread.say("private"))

    assert create() == created


def test_it_goes_from_the_runs_and_the_patterns_that_it_set_off(ada, thread, secret, check_erased):
    counts = on_chat(count=2, within="1h", key="{{ entry.payload.text }}")
    Rule.install(ada, **definition(counts, notice(), name="counts"))
    once = on_chat(dedupe="{{ entry.payload.text }}")
    rule = Rule.install(ada, **definition(once, step("sleep", for_="1h")))
    entry = thread.say(f"key: {secret}")
    run = rule.firing()

    redact(ada, entry)

    check_erased()
    assert run.show()["status"] == "running"


def test_a_bots_answer_goes_from_the_output_of_the_step_that_asked(
    ada, thread, scribe, model, secret, check_erased
):
    model.script(f"It is {secret}.")
    task = step("task", to="scribe", text="Find the key.")
    run = Rule.install(ada, **definition(BY_HAND, task, turns=True)).run(thread)
    assert secret in str(run.outputs())

    redact(ada, thread.entries("chat")[-1])

    assert run.outputs() == [{"text": "[redacted]"}]
    check_erased()


def test_an_approvals_text_goes_with_its_inputs_and_it_can_then_only_be_rejected(
    ada, thread, secret, check_erased
):
    ask = step("approval", text="Deploy with {{ inputs.key }}?")
    run = Rule.install(ada, **definition(BY_HAND | {"inputs": ["key"]}, ask)).run(
        thread, key=secret
    )
    approval = run.approval()["id"]

    ada.printed("audit", "redact", approval)

    check_erased()
    assert ada.send("POST", f"approvals/{approval}/approve", {}).json()["code"] == "redacted"
    assert [(item["approvalId"], item["text"]) for item in ada.list("inbox")] == [
        (approval, "[redacted]")
    ]
    ada.post(f"approvals/{approval}/reject")
    assert run.end()["status"] == "cancelled"


def test_an_approvers_comment_goes_from_the_steps_output(ada, thread, secret, check_erased):
    run = Rule.install(ada, **definition(BY_HAND, step("approval", text="Ship it?"))).run(thread)
    ada.post(f"approvals/{run.approval()['id']}/approve", comment=f"Use {secret}.")
    run.outputs()

    redact(ada, thread.entries("signal.approval.closed")[0])

    check_erased()


@pytest.mark.parametrize("redacted", ["report", "handover"])
def test_a_report_and_its_handover_go_together(ada, thread, secret, check_erased, redacted):
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    said = {"type": "pi.assistant", "text": f"I used {secret}."}
    [report] = ada.with_token(run["token"]).post(f"threads/{run['threadId']}/entries", **said)[
        "items"
    ]
    pair = handover_pair(run["threadId"], run["id"])
    accepted(ada.with_token(run["handoverToken"]).send("POST", f"{thread.path}/entries", pair))
    [handover] = thread.entries("chat")

    redact(ada, {"report": report, "handover": handover}[redacted])

    check_erased()
    assert ada.get(f"runs/{run['id']}")["status"] == "completed"
