"""Who hears of a failed run, and where it shows."""

import json

import pytest

from rules.installed import BY_HAND, WITH_VALUE, Run, notice, on_chat, step
from stage.wait import eventually

FAILS = step("read", id="lookup", artifact="zeppelin")


def failures_of(member):
    return [item for item in member.list("inbox") if item["kind"] == "failed_run"]


@pytest.mark.parametrize(
    "how", ["hand", pytest.param("message", marks=pytest.mark.both_databases), "bot", "outside bot"]
)
def test_it_reaches_whoever_set_it_off_and_the_installer(request, ada, grace, thread, install, how):
    if how == "hand":
        rule = install(BY_HAND, FAILS)
        rule.by(grace).run()
    elif how == "bot":
        request.getfixturevalue("scribe")
        rule = install(on_chat("author.kind == 'bot'"), FAILS)
        thread.by(grace).say("@scribe go")
    else:
        rule = install(on_chat(), FAILS)
        thread.by(grace if how == "message" else grace.outside_bot("scout")).say("Go.")

    run = rule.firing()

    for member in [grace, ada]:
        [item] = eventually(lambda member=member: failures_of(member))
        assert (item["ruleRunId"], item["title"]) == (run.id, "watcher")
    assert grace.get(run.path)["status"] == "failed"
    run.steer("skip")
    assert failures_of(grace) == []


def test_whoever_wrote_its_entry_learns_which_step_failed_and_no_more(
    workspace, ada, grace, thread, install
):
    linus = workspace.person("linus")
    ada.document("The montgolfiere.")
    rule = install(on_chat(), step("read", artifact="notes"), FAILS)
    thread.by(grace).say("Go.")
    run = rule.firing()
    assert "zeppelin" in run.failure()

    hers = Run(grace, run.id).show()

    assert [(one["name"], one["status"]) for one in hers["steps"]] == [
        ("1", "completed"),
        ("lookup", "failed"),
    ]
    seen = json.dumps([hers, eventually(lambda: failures_of(grace))])
    assert [word for word in ["zeppelin", "montgolfiere"] if word in seen] == []
    assert "lookup" in grace.printed("rule", "inspect", run.id)
    assert (linus.send("GET", run.path).status_code, failures_of(linus)) == (403, [])
    assert grace.send("POST", f"{run.path}/retry", {}).status_code == 403


@pytest.mark.both_databases
def test_the_list_of_rules_counts_the_runs_that_stand_failed(ada, grace, thread, install):
    rule = install(WITH_VALUE, FAILS | {"if": "inputs.value"})
    install(BY_HAND, notice(), name="sound").run(thread).outputs()
    runs = []
    for fails in [True, True, True, False]:
        runs.append(rule.run(value=fails))
        runs[-1].end()
    first, second, third, _ = runs

    def counts(member):
        rules = member.list("rules")
        return {one["name"]: (one["failedRuns"], one["lastFailedRunId"]) for one in rules}

    assert counts(ada) == {"watcher": (3, third.id), "sound": (0, None)}
    assert counts(grace) == {"watcher": (None, None), "sound": (None, None)}
    head, *rows = ada.printed("rule", "list").splitlines()
    column = head.lower().index("failed")
    assert {row.split()[0]: row[column:].split()[0] for row in rows}["watcher"] == "3"

    third.steer("cancel")
    first.steer("skip").outputs()
    assert counts(ada)["watcher"] == (1, second.id)


def test_the_command_line_lists_every_run_and_the_api_pages_them(ada, thread, install):
    rule = install(on_chat(), notice(if_="false"))
    thread.say_together(*["Go."] * 25)
    rule.firing(25)
    newest = [run["id"] for run in reversed(rule.runs())]

    first = ada.get(f"{rule.path}/runs", order="newest", limit=20)
    rest = ada.list(f"{rule.path}/runs", order="newest", limit=20, after=first["next"])

    assert [run["id"] for run in first["items"] + rest] == newest
    shown = ada.printed("rule", "runs", "watcher")
    assert [run for run in newest if run not in shown] == []
