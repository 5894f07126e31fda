import json

import pytest

from stage.script import Answer, Call, Gate
from stage.thread import Thread


def tokens(usage):
    return usage["inputTokens"], usage["outputTokens"]


@pytest.mark.both_databases
@pytest.mark.both_formats
def test_usage_is_summed_by_bot_principal_thread_and_day(
    workspace, ada, grace, thread, scribe, model
):
    ada.patch("models/scripted", inputPrice=2, outputPrice=10)
    editor, other = workspace.hosted_bot("editor"), Thread.create(grace, "Other")
    model.script(Answer(Call("list_threads"), usage=(1000, 20)), Answer("Done.", usage=(2000, 30)))
    thread.ask("@scribe go")
    other.ask("@editor go")

    def grouped(grouping, field):
        return {item[field]: tokens(item) for item in ada.list("usage", groupBy=grouping)}

    first, second = (3000, 50), (100, 10)
    assert grouped("bot", "agentId") == {scribe: first, editor: second}
    assert grouped("principal", "principalId") == {ada.id: first, grace.id: second}
    assert grouped("thread", "threadId") == {thread.id: first, other.id: second}
    assert sum(count for count, _ in grouped("day", "day").values()) == 3100
    assert ada.get("usage")["cost"] == pytest.approx((3100 * 2 + 60 * 10) / 1e6)
    assert tokens(ada.get("usage")["estimated"]) == (0, 0)
    assert tokens(grace.get("usage")) == second
    assert tokens(json.loads(ada.cli("usage", "--json").stdout)) == (3100, 60)


@pytest.mark.both_databases
@pytest.mark.parametrize(
    ("capped", "period", "another_bot", "another_person"),
    [
        ("the workspace", "month", "failed", "failed"),
        ("scribe", "day", "completed", "failed"),
        ("grace", "day", "failed", "completed"),
    ],
)
def test_a_cap_stops_those_whom_it_covers(
    workspace, ada, grace, thread, scribe, capped, period, another_bot, another_person
):
    workspace.hosted_bot("editor")
    whose = [] if capped == "the workspace" else ["--for", capped]
    assert ada.cli("budget", "set", period, "--tokens", "110", *whose).returncode == 0
    assert thread.by(grace).ask("@scribe one").status == "completed"

    over = thread.by(grace).ask("@scribe two")

    assert over.status == "failed"
    assert f"the budget of {capped} for this {period} is used up" in over.reason
    assert thread.by(grace).ask("@editor three").status == another_bot
    assert thread.ask("@scribe four").status == another_person

    [budget] = ada.list("budgets")
    ada.delete(f"budgets/{budget['id']}")
    assert thread.by(grace).ask("@scribe five").status == "completed"


def test_a_cap_is_checked_before_each_model_call(ada, thread, scribe, model):
    ada.patch("models/scripted", inputPrice=10_000)
    ada.post("budgets", period="month", cost=2.5)
    model.otherwise = Call("list_threads")

    assert "budget" in thread.ask("@scribe go").reason

    assert len(model.requests) == 3
    assert ada.list("budgets")[0]["usedCost"] == pytest.approx(3)


def test_estimated_usage_counts_towards_a_cap(ada, thread, scribe, model):
    ada.post("budgets", period="month", tokens=50)
    model.script(Answer("No count.", usage=None))

    assert thread.ask("@scribe one").status == "completed"
    assert "budget" in thread.ask("@scribe two").reason
    assert "ESTIMATED" in ada.cli("usage").stdout


def test_a_stopped_call_is_still_counted(ada, thread, scribe, model):
    gate = Gate()
    model.script(Answer("Half", gate))
    thread.say("@scribe one")
    gate.wait_until_reached()

    ada.post(f"{thread.path}/stop")
    gate.wait_until_abandoned()
    thread.ask("@scribe two")

    assert ada.get("usage")["estimated"]["inputTokens"] > 0


def test_what_a_run_reports_spends_no_budget(ada, thread, scribe):
    ada.post("budgets", period="month", tokens=50)
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    report = {"type": "pi.assistant", "text": "Done.", "usage": {"input": 900, "output": 9}}
    ada.with_token(run["token"]).post(f"threads/{run['threadId']}/entries", **report)

    assert tokens(ada.get("usage")["reported"]) == (900, 9)
    assert thread.ask("@scribe go").status == "completed"


def test_only_an_owner_sets_a_cap(workspace):
    cap = {"period": "day", "tokens": 1}

    assert workspace.person("alan", "admin").send("POST", "budgets", cap).status_code == 403
