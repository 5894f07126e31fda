"""What a rule reads, is told or is bound to in private reaches nobody who may not see it."""

import json
from contextlib import closing

import pytest

from audiences.view import blanked
from rules.installed import BY_HAND, WITH_VALUE, Rule, Run, approve, definition, notice, step
from stage.thread import Thread
from stage.tracker import Tracker

READER = definition(BY_HAND, step("read", id="got", artifact="Plans"))


@pytest.fixture
def plans(ada):
    return ada.document("The zeppelin.", "Plans", private=True)


def all_of_a_rule(member, name="watcher"):
    """What the API and the command line show a member of a rule and its runs."""
    paths = [
        "rules",
        f"rules/{name}",
        f"rules/{name}/runs",
        "audit",
        "inbox",
        "stream",
        "approvals",
    ]
    answers = [member.send("GET", path).text for path in paths]
    return "".join(answers) + member.printed("rule", "show", name)


def test_a_private_document_is_read_only_under_a_grant_for_that_text(ada, mallory, thread, plans):
    rule = Rule.install(ada, **READER)
    assert "zeppelin" not in json.dumps(rule.run().end())

    ada.grant(plans, rule, "viewer")
    assert rule.run().outputs()[0]["content"] == "The zeppelin."

    copy = notice("{{ steps.got.content }}")
    Rule.install(mallory, **READER | {"steps": [*READER["steps"], copy]})
    assert rule.by(mallory).run(thread).statuses() == ["failed"]
    assert thread.said() == []


def test_what_was_read_is_hidden_from_whoever_ran_it_even_after_the_grant_ends(
    ada, grace, mallory, plans
):
    rule = Rule.install(ada, **READER)
    grant = ada.grant(plans, rule, "viewer")
    runs = [rule.by(member).run() for member in (grace, mallory)]
    assert [run.outputs() for run in runs] == [[None]] * 2
    assert "zeppelin" in all_of_a_rule(ada)

    ada.delete(f"grants/{grant}")

    assert [run.outputs() for run in runs] == [[None]] * 2
    assert "zeppelin" not in all_of_a_rule(mallory)


def test_a_grant_that_comes_during_a_run_hides_what_it_then_reads(ada, mallory, thread, plans):
    steps = step("approval", text="Go on?"), step("read", artifact=plans)
    rule = Rule.install(ada, **definition(BY_HAND, *steps))
    run = rule.by(mallory).run(thread)
    approval = run.approval()

    ada.grant(plans, rule, "viewer")
    approve(ada, approval)

    assert Run(ada, run.id).outputs()[1]["content"] == "The zeppelin."
    assert "zeppelin" not in all_of_a_rule(mallory)


def test_a_binding_to_something_private_shows_neither_its_id_nor_its_new_name(
    ada, grace, mallory, board, plans
):
    text = definition(BY_HAND, *READER["steps"], notice(thread="Board"), threads=["Board"])
    rule = Rule.install(ada, **text)
    ada.patch(board.path, title="Board of the zeppelin")
    ada.patch(f"artifacts/{plans}", name="Plans of the zeppelin")
    rule.by(mallory).run().failure()

    assert rule.bound() == {"Board": board.id, "Plans": plans}
    assert rule.by(grace).bound() == {"Board": board.id, "Plans": None}
    assert rule.by(mallory).bound() == {"Board": None, "Plans": None}
    answers = [
        mallory.post("rule-drafts/check", source=json.dumps(text)),
        mallory.post("rule-drafts/preview", source=json.dumps(text), payload={}),
        mallory.post("rules", **text),
    ]
    assert "zeppelin" not in all_of_a_rule(mallory)
    # The audit view shows an admin the id of every private thing, so it is left out of this.
    seen = json.dumps([answers, rule.by(mallory).runs()]) + mallory.printed(
        "rule", "show", "watcher"
    )
    assert [word for word in ["zeppelin", board.id, plans] if word in seen] == []


def test_a_guess_at_a_private_name_is_answered_as_a_name_of_nothing(mallory, board, plans):
    def answers(title, name):
        go_on = {"on_error": "continue"}
        steps = step("read", artifact=name, **go_on), notice(thread=title, **go_on)
        text = definition(BY_HAND, *steps, threads=[title])
        checked = mallory.post("rule-drafts/check", source=json.dumps(text)) | {"digest": ""}
        rule = Rule.install(mallory, **text)
        seen = json.dumps([checked, rule.run().end(), rule.show()])
        mallory.delete(rule.path)
        return blanked(seen.replace(title, "TITLE").replace(name, "NAME"))

    assert answers("Board", "Plans") == answers("Bored", "Plots")


def test_a_reply_to_a_private_message_is_answered_as_one_to_no_message(mallory, board):
    message = board.say("The zeppelin.")
    reply = notice(reply_to="{{ inputs.value }}")
    rule = Rule.install(mallory, **definition(WITH_VALUE, reply, threads="any"))

    hidden, absent = (rule.run(value=one).failure() for one in [message["id"], f"ent_{'0' * 32}"])

    assert blanked(hidden) == blanked(absent)
    assert board.said() == ["The zeppelin."]


@pytest.mark.parametrize("kind", ["signal.reaction.added", "signal.message.edited"])
def test_a_reaction_or_an_edit_in_private_fires_nothing(ada, mallory, thread, board, kind):
    copy = notice("Heard: {{ message.text }}", thread="Launch")
    text = definition({"on": kind}, copy, threads=["Launch"])
    rule = Rule.install(mallory, **text)

    for place, words in [(board, "The zeppelin."), (Thread.create(ada, "Other"), "In the open.")]:
        message = place.say(f"{words}..")
        ada.edit(message, words)
        ada.react(message, "👀")

    rule.firing().outputs()
    assert thread.said() == ["Heard: In the open."]
    assert mallory.post("rule-drafts/preview", source=json.dumps(text))["fired"] == 1


def test_a_tools_answer_and_its_error_are_shown_to_admins_only(ada, grace, mallory):
    call = step("tool", tool="tracker__search_issues", arguments={"query": "all"})
    error = {"content": [{"type": "text", "text": "No montgolfiere."}], "isError": True}
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)
        tracker.script("The zeppelin.", error)
        rule = Rule.install(ada, **definition(BY_HAND, call, call, connectors=["tracker"]))

        run = rule.by(grace).run()

        assert run.statuses() == ["completed", "failed"]
    hers = json.dumps(run.show()) + all_of_a_rule(grace)
    an_admins = json.dumps(Run(mallory, run.id).show())
    for word in ["zeppelin", "montgolfiere"]:
        assert (word in hers, word in an_admins) == (False, True)


def test_a_group_that_may_approve_opens_no_private_thread_to_its_members(
    ada, grace, mallory, board
):
    ada.group("team", ada, grace, mallory)
    ask = step("approval", text="Go?", approvers=["team"], quorum=2, amend={"words": "None."})
    rule = Rule.install(ada, **definition(BY_HAND, ask))
    ada.grant(board.id, rule)
    run = rule.run(board)
    approval = run.approval()

    approve(ada, approval, texts={"words": "The zeppelin."}, comment="A zeppelin!")
    assert approve(mallory, approval, revision=1).status_code == 404
    approve(grace, approval, revision=1)

    assert run.outputs()[0]["texts"] == {"words": "The zeppelin."}
    assert "zeppelin" not in all_of_a_rule(mallory)
