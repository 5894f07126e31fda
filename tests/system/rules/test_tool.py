"""The `tool` step."""

import json
from contextlib import closing

import pytest

from rules.installed import BY_HAND, SECRET, WITH_VALUE, notice, step
from stage.oauth import OAuthProvider
from stage.script import Cut, Refusal
from stage.tracker import Tracker
from stage.wait import eventually

CLOSE = step("tool", id="called", tool="tracker__close_issue", arguments={"issue": "zeppelin"})
TYPES = {
    "title": "string",
    "number": "integer",
    "weight": "number",
    "urgent": "boolean",
    "labels": "array",
    "fields": "object",
}


@pytest.fixture
def tracker(ada):
    """A connector with a shared secret. Each of its tools is still at `ask`."""
    with closing(Tracker()) as tracker:
        tracker.secret = SECRET
        properties = {name: {"type": kind} for name, kind in TYPES.items()}
        tracker.tools["create_issue"] = {
            "description": "Files an issue.",
            "inputSchema": {"type": "object", "properties": properties},
        }
        tracker.add_to(ada)
        yield tracker


@pytest.fixture
def closer(install, tracker):
    return install(BY_HAND, CLOSE, connectors=["tracker"])


def test_it_calls_a_tool_that_asks_without_waiting_or_a_thread(ada, tracker, closer):
    assert closer.run().outputs() == [{"text": "Done as asked.", "data": None}]

    [call] = tracker.calls
    assert (call.tool, call.arguments) == ("close_issue", {"issue": "zeppelin"})
    assert call.headers["authorization"] == f"Bearer {SECRET}"
    assert ada.list("calls") == []


def test_the_audit_view_names_the_tool_and_not_its_arguments(ada, grace, thread, closer):
    closer.run(thread).outputs()

    audit = ada.list("audit", limit=1000)
    [called] = [item for item in audit if item["kind"] == "signal.rule.tool_called"]
    assert "tracker__close_issue" in json.dumps(called)
    assert "zeppelin" not in json.dumps(called)
    assert "tool_called" not in grace.send("GET", "stream").text


def test_its_data_is_the_structured_result_or_else_the_texts_json(thread, install, tracker):
    rule = install(BY_HAND, CLOSE, notice("#{{ steps.called.data.id }}"), connectors=["tracker"])
    long = json.dumps({"log": "x" * 200_000, "id": 3})
    structured = {
        "content": [{"type": "text", "text": '{"id": 0}'}],
        "structuredContent": {"id": 1},
    }
    tracker.script(structured, '{"id": 2}', long)

    outputs = [rule.run(thread).outputs()[0] for _ in range(3)]

    assert thread.said() == ["#1", "#2", "#3"]
    assert [output.get("cut", False) for output in outputs] == [False, False, True]


def test_an_argument_that_is_one_value_gets_the_type_that_the_tool_asks_for(install, tracker):
    arguments = {name: f"{{{{ inputs.value.{name} }}}}" for name in TYPES}
    arguments["note"] = "#{{ inputs.value.number }}"
    call = step("tool", tool="tracker__create_issue", arguments=arguments)
    rule = install(WITH_VALUE, call, connectors=["tracker"])
    typed = {"number": 7, "weight": 1.5, "urgent": True, "labels": ["a"], "fields": {"b": 1}}
    as_text = {name: json.dumps(value) for name, value in typed.items()}

    for given in [typed, as_text]:
        rule.run(value=given | {"title": 12}).outputs()

    expected = json.dumps(typed | {"title": "12", "note": "#7"}, sort_keys=True)
    assert [json.dumps(call.arguments, sort_keys=True) for call in tracker.calls] == [expected] * 2


def test_a_tools_own_error_fails_the_step_and_keeps_no_secret(node, tracker, closer):
    tracker.script({"content": [{"type": "text", "text": f"No {SECRET} here"}], "isError": True})

    assert " here" in closer.run().failure()

    assert len(tracker.calls) == 1
    assert not node.site.holds(SECRET)


@pytest.mark.parametrize("bar", ["deny", "guardrail", "grant"])
def test_a_call_that_is_barred_is_never_sent(ada, tracker, closer, bar):
    if bar == "deny":
        ada.patch("connectors/tracker", policies={"close_issue": "deny"})
    elif bar == "guardrail":
        policy = 'forbid (principal, action == Action::"use_connector", resource) when '
        policy += '{ context has tool && context.tool.name == "tracker__close_issue" };'
        ada.post("guardrails", name="no-closing", policy=policy)
    else:
        ada.printed("rule", "grant", "watcher", "open", "post_message")

    [record] = closer.run().end()["steps"]

    assert (record["status"], record["attempts"], tracker.calls) == ("failed", 1, [])
    assert bar in record["error"]


def test_it_borrows_nobodys_own_account(ada, install):
    with closing(OAuthProvider()) as provider, closing(Tracker(provider)) as tracker:
        tracker.add_to(ada)
        tracker.connect(ada, "ada")
        ada.patch("connectors/tracker", policies={"close_issue": "allow"})
        rule = install(BY_HAND, CLOSE, connectors=["tracker"])

        assert "account" in rule.run().failure()

        assert tracker.calls == []
        assert any("account" in warning["message"] for warning in rule.show()["warnings"])


def test_a_failure_before_the_call_is_tried_again(tracker, closer):
    tracker.script(Refusal(503), method="tools/list")

    [record] = closer.run().end()["steps"]

    assert (record["status"], record["attempts"], len(tracker.calls)) == ("completed", 2, 1)


@pytest.mark.parametrize("ending", [Cut(), Refusal(503)], ids=["cut", "503"])
def test_a_call_with_no_answer_is_not_sent_again(tracker, closer, ending):
    tracker.script(ending)

    assert "its outcome is unknown" in closer.run().failure()

    assert len(tracker.calls) == 1


@pytest.mark.parametrize("how", ["revoked", "deny"])
def test_what_ends_its_authority_while_it_connects_stops_the_call(ada, tracker, closer, how):
    gate = tracker.hold("tools/list")
    run = closer.run()
    gate.wait_until_reached()

    if how == "revoked":
        ada.delete(f"{closer.path}/grant")
    else:
        ada.patch("connectors/tracker", policies={"close_issue": "deny"})
    gate.open()

    assert how in run.failure()
    assert tracker.calls == []


def test_a_run_that_is_cancelled_while_it_connects_makes_no_call(tracker, closer):
    gate = tracker.hold("tools/list")
    run = closer.run()
    gate.wait_until_reached()

    run.steer("cancel")
    gate.open()

    closer.run().outputs()
    assert len(tracker.calls) == 1


@pytest.mark.both_databases
@pytest.mark.own_server
def test_after_a_crash_an_unsent_call_goes_on_and_a_sent_one_waits_for_a_retry(
    node, ada, tracker, closer
):
    # A step is taken up again only once its call must have timed out.
    ada.patch("connectors/tracker", timeoutSeconds=2)
    calling = tracker.hold()
    sent = closer.run()
    calling.wait_until_reached()
    listing = tracker.hold("tools/list")
    unsent = closer.run()
    listing.wait_until_reached()

    node.restart()

    assert "its outcome is unknown" in sent.failure()
    unsent.outputs()
    assert len(tracker.calls) == 2
    sent.steer("retry").outputs()
    assert len(tracker.calls) == 3


def test_an_unknown_outcome_tells_the_installer(ada, tracker, closer):
    tracker.script(Cut())

    run = closer.run()

    [item] = eventually(lambda: ada.list("inbox"))
    assert (item["kind"], item["ruleRunId"]) == ("failed_run", run.id)
