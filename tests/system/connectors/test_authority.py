"""Which turns have a connector's tools: chains, outside bots, rules and guardrails."""

import pytest

from connectors.calls import (
    CLOSE,
    DONE,
    SEARCH,
    Turn,
    offered,
    result_of,
    set_policies,
    told,
)
from rules.installed import ALWAYS, BY_HAND, Rule, definition, step
from stage.script import Call
from stage.thread import Thread
from stage.wait import eventually

BOTH = {CLOSE.tool, SEARCH.tool}
SOURCE = f"""name = "watcher"
when = {{ manual = true }}
steps = [{{ do = "task", to = "scribe", text = "Look.", tools = ["{SEARCH.tool}"] }}]
[allow]
turns = true
"""


def install(admin, tools, connectors=("tracker",), to="scribe"):
    task = step("task", to=to, text="Look.", **({"tools": tools} if tools else {}))
    return Rule.install(admin, **definition(BY_HAND, task, turns=True, connectors=connectors))


def result_for(rule, call, thread, model):
    model.script(call)
    rule.run(thread).outputs()
    return model.requests[-1].results[0]


@pytest.mark.parametrize(
    ("first", "second", "held"),
    [(["tracker"], ["tracker"], BOTH), ([], ["tracker"], set()), (["tracker"], [], set())],
    ids=["both", "only the second", "only the first"],
)
def test_a_bot_that_another_asks_has_only_the_connectors_of_both(
    workspace, ada, thread, scribe, model, tracker, first, second, held
):
    workspace.hosted_bot("usher-bot", connectors=first)
    ada.patch(f"bots/{scribe}", connectors=second)
    model.script("@scribe search for me", SEARCH)

    thread.say("@usher-bot go")
    thread.wait_for(lambda entry: entry["payload"].get("text") == "Done.")

    assert offered(model) == held
    assert (model.requests[-1].results == [DONE]) == bool(held)
    assert len(tracker.calls) == bool(held)


def test_an_outside_bot_borrows_no_connector_that_it_was_not_given(
    workspace, thread, model, tracker
):
    scout = workspace.outside_bot("scout")

    assert "not given" in result_of(SEARCH, thread.by(scout), model)["error"]
    assert (offered(model), tracker.heard) == (set(), [])


def test_the_keeper_of_an_outside_bot_with_the_connector_decides_its_calls(
    workspace, ada, thread, model, tracker
):
    scout = workspace.outside_bot("scout", connectors=["tracker"])
    turn = Turn(thread, Turn.making(CLOSE, thread.by(scout), model).asking)

    call = turn.waiting()

    assert scout.refusal("POST", f"calls/{call['id']}/approve", digest=call["digest"])[0] == 403
    assert told(model, turn.approve(call)) == DONE


def test_a_turn_that_nobody_asked_for_has_no_connector(ada, thread, scribe, model, tracker):
    ada.patch(f"bots/{scribe}", trigger="ambient", pauseSeconds=0)
    model.script("Yes.", SEARCH, "A thought.")

    assert thread.ask("Does anyone know?").status == "completed"

    assert "error" in model.requests[-1].results[0]
    assert (offered(model), tracker.heard) == (set(), [])


def test_a_key_that_is_kept_to_one_thread_still_calls_from_there(ada, thread, model, tracker):
    confined = ada.scoped(threadIds=[thread.id])

    assert result_of(SEARCH, thread.by(confined), model) == DONE


def test_a_rules_turn_has_only_the_tools_that_its_step_names(ada, thread, model, tracker):
    set_policies(ada, close_issue="allow")
    rule = install(ada, [SEARCH.tool])

    assert result_for(rule, SEARCH, thread, model) == DONE
    assert offered(model) == {SEARCH.tool}
    assert "not given" in result_for(rule, CLOSE, thread, model)["error"]
    assert len(tracker.calls) == 1


def test_a_step_that_names_no_tools_gives_no_outside_tool(ada, thread, model, tracker):
    assert "not given" in result_for(install(ada, None), SEARCH, thread, model)["error"]
    assert (offered(model), tracker.heard) == (set(), [])


def test_a_step_gives_a_bot_no_connector_that_it_lacks(workspace, ada, thread, model, tracker):
    workspace.hosted_bot("plain")
    rule = install(ada, [SEARCH.tool], to="plain")

    assert "not given" in result_for(rule, SEARCH, thread, model)["error"]
    assert (offered(model), tracker.heard) == (set(), [])


def test_a_step_reaches_no_connector_outside_its_allowlist(ada, thread, model, tracker):
    rule = install(ada, [SEARCH.tool], connectors=["other"])

    assert "allowlist" in result_for(rule, SEARCH, thread, model)["error"]
    assert (offered(model), tracker.heard) == (set(), [])


def test_narrowing_a_rules_grant_binds_its_next_call_and_shows_as_drift(
    ada, thread, model, tracker
):
    rule = install(ada, [SEARCH.tool])
    assert result_for(rule, SEARCH, thread, model) == DONE

    ada.patch(f"{rule.path}/grant", actions=[*ALWAYS, "record"])

    assert "grant" in result_for(rule, SEARCH, thread, model)["error"]
    assert len(tracker.calls) == 1
    assert "its grant lacks use_connector" in ada.printed("rule", "show", "watcher")


def test_an_admin_decides_a_rules_call(ada, grace, thread, model, tracker):
    model.script(CLOSE)
    run = install(ada, [CLOSE.tool]).run(thread)

    (call,) = eventually(lambda: ada.list("calls", status="pending"))

    approval = f"calls/{call['id']}/approve"
    assert grace.refusal("POST", approval, digest=call["digest"])[0] == 403
    assert tracker.heard == []
    ada.post(approval, digest=call["digest"])
    run.outputs()
    assert model.requests[-1].results == [DONE]


def test_adding_a_name_again_suspends_the_private_grants_of_rules_that_send_there(ada, tracker):
    board = Thread.private(ada)
    ada.grant(board.id, install(ada, [SEARCH.tool]))
    tracker.add_to(ada, "other")
    assert board.entries("signal.access.suspended") == []

    ada.delete("connectors/tracker")
    tracker.add_to(ada)

    assert len(board.entries("signal.access.suspended")) == 1


def test_rule_check_names_the_line_that_the_allowlist_lacks(ada, tracker, tmp_path):
    path = tmp_path / "watcher.toml"

    def checked(source):
        path.write_text(source)
        done = ada.cli("rule", "check", str(path))
        return done.stdout + done.stderr

    assert 'connectors = ["tracker"]' in checked(SOURCE)
    covered = checked(SOURCE + 'connectors = ["tracker"]\n')
    assert "connectors = " not in covered
    assert 'to the tools of the connectors "tracker"' in covered
    assert "search_issues" in checked(SOURCE.replace("tracker__", "tracker."))


def test_neither_a_rule_nor_an_outside_bot_uses_a_persons_account(
    workspace, ada, thread, model, personal
):
    scout = workspace.outside_bot("scout", connectors=["tracker"])

    for_a_rule = result_for(install(ada, [SEARCH.tool]), SEARCH, thread, model)
    for_a_bot = result_of(SEARCH, thread.by(scout), model)

    assert all("own account" in result["error"] for result in [for_a_rule, for_a_bot])
    assert not any(request.tools & BOTH for request in model.requests)
    assert scout.refusal("POST", "connectors/tracker/connection", threadId=None)[0] == 403
    assert personal.heard == []


def forbid(admin, condition):
    scope = 'principal, action == Action::"use_connector", resource'
    admin.post("guardrails", name="hands-off", policy=f"forbid ({scope}) when {{ {condition} }};")


def test_a_guardrail_can_name_a_connector(ada, thread, scribe, model, tracker):
    tracker.add_to(ada, "other")
    set_policies(ada, "other", search_issues="allow")
    ada.patch(f"bots/{scribe}", connectors=["tracker", "other"])

    forbid(ada, 'context has connector && context.connector.name == "tracker"')

    assert "guardrail" in result_of(SEARCH, thread, model)["error"]
    assert tracker.calls == []
    assert result_of(Call("other__search_issues", query="x"), thread, model) == DONE


def test_a_guardrail_can_name_a_tool_whose_call_then_asks_nobody(ada, thread, model, tracker):
    forbid(ada, f'context has tool && context.tool.name == "{CLOSE.tool}"')

    assert "guardrail" in result_of(CLOSE, thread, model)["error"]
    assert ada.list("calls") == tracker.heard == []
    assert offered(model) == {SEARCH.tool}
    assert "hands-off" in ada.list("audit", outcome="refused")[0]["policy"]
    assert result_of(SEARCH, thread, model) == DONE


def test_a_guardrail_stops_a_call_that_was_already_waiting(ada, thread, model, tracker):
    turn = Turn.making(CLOSE, thread, model)
    call = turn.waiting()

    forbid(ada, 'context has connector && context.connector.name == "tracker"')

    assert "guardrail" in told(model, turn.approve(call))["error"]
    assert tracker.heard == []


def test_explain_names_each_tool_that_a_member_may_not_use(workspace, ada, grace, thread, tracker):
    def explained(member):
        question = {"principalId": member.id, "action": "use_connector", "resourceId": thread.id}
        return ada.post("access/explain", **question)

    forbid(ada, f'context has tool && context.tool.name == "{CLOSE.tool}"')

    answer = explained(grace)
    assert answer["allowed"]
    (exception,) = [one for one in answer["exceptions"] if "tracker__" in one["case"]]
    assert (CLOSE.tool in exception["case"], "hands-off" in exception["policy"]) == (True, True)
    assert not explained(workspace.person("vera", "viewer"))["allowed"]


def test_explain_says_of_a_rule_what_its_allowlist_does(ada, tracker):
    tracker.add_to(ada, "other")
    install(ada, [SEARCH.tool])

    printed = ada.printed("access", "explain", "watcher", "use_connector")

    assert "may not" not in printed.splitlines()[0]
    assert "other__search_issues" in printed
    assert SEARCH.tool not in printed
