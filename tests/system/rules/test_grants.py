"""A rule has its allowlist and its one grant, and nothing of its installer's."""

import pytest

from rules.installed import ALWAYS, BY_HAND, Rule, definition, notice, on_chat, step
from stage.script import Answer, Call, Gate
from stage.thread import Thread
from stage.wait import eventually

TASK = step("task", to="scribe", text="Update the notes.")


def edit(document):
    return Call("edit_artifact", artifactId=document, baseVersion=1, content="Changed.")


@pytest.mark.parametrize("installer_stays", [True, False], ids=["present", "removed"])
@pytest.mark.parametrize(
    ("direct", "write_policy", "outcome"),
    [([], "direct", "proposed"), (["doc"], "direct", "applied"), (["doc"], "propose", "proposed")],
)
def test_a_turn_edits_directly_only_if_both_the_rule_and_the_bot_may(
    workspace, ada, thread, model, direct, write_policy, outcome, installer_stays
):
    workspace.add_model(model)
    bot = workspace.hosted_bot("scribe", writePolicy=write_policy)
    owner, document = workspace.person("olive", "owner"), ada.document("As it was.")
    rule = Rule.install(owner, **definition(on_chat(), TASK, turns=True, direct=direct)).by(ada)
    if not installer_stays:
        ada.delete(f"members/{owner.id}")
    model.script(edit(document))

    thread.say("Go.")

    rule.firing().outputs()
    assert model.requests[-1].results[0]["outcome"] == outcome
    is_applied = outcome == "applied"
    assert ada.get(f"artifacts/{document}")["version"] == (2 if is_applied else 1)
    stamps = [(made["authorId"], made["actingFor"]) for made in ada.list("proposals")]
    assert stamps == ([] if is_applied else [(bot, rule.id)])


def test_revoking_the_grant_stops_the_next_write_of_a_turn(workspace, ada, thread, model, install):
    workspace.add_model(model)
    bot = workspace.hosted_bot("scribe", writePolicy="direct")
    document, gate = ada.document("As it was."), Gate()
    model.script(Answer(gate, edit(document)))
    run = install(BY_HAND, TASK, turns=True, direct=["doc"]).run(thread)
    gate.wait_until_reached()

    ada.printed("rule", "revoke", "watcher")
    gate.open()

    run.failure()
    assert ada.get(f"artifacts/{document}")["version"] == 1
    assert ada.list("proposals") == thread.said_by(bot) == []


def test_revoking_the_grant_stops_the_next_step_and_is_audited(ada, thread, install):
    parts = BY_HAND, notice("One."), step("approval", text="Go on?"), notice("Two.")
    rule = install(*parts)
    run = rule.run(thread)
    approval = run.approval()

    ada.delete(f"{rule.path}/grant")
    ada.post(f"approvals/{approval['id']}/approve")

    assert "revoked" in run.failure()
    assert thread.said_by(rule.id) == ["One."]
    assert (rule.show()["actions"], rule.show()["drift"]) == ([], ALWAYS)
    refusals = eventually(lambda: ada.list("audit", outcome="refused", principalId=rule.id))
    assert [refusal["policy"] for refusal in refusals] == ["rule_grant"]

    ada.patch(f"{rule.path}/grant", actions=ALWAYS)
    run.steer("retry").outputs()
    assert thread.said_by(rule.id) == ["One.", "Two."]


def test_a_narrowed_grant_binds_and_shows_as_drift(ada, install):
    append = step("edit", artifact=ada.document("a"), append="b")
    rule = install(BY_HAND, append, direct=["doc"])
    assert "Drift" not in ada.printed("rule", "show", "watcher")

    ada.printed("rule", "grant", "watcher", *ALWAYS)

    assert rule.run().outputs()[0]["outcome"] == "proposed"
    shown = ada.printed("rule", "show", "watcher")
    assert f"Grant: {', '.join(ALWAYS)}\n" in shown
    assert "Drift: its grant lacks create_artifact, edit_artifact" in shown


@pytest.mark.parametrize("action", ["create_thread", "respond_to_proposal", "manage_rules"])
def test_no_grant_goes_beyond_the_allowlist(ada, install, action):
    rule = install(BY_HAND, notice())

    assert ada.send("PATCH", f"{rule.path}/grant", {"actions": [action]}).status_code == 400


def test_an_editors_grant_lets_it_neither_respond_nor_archive_nor_manage(ada, install):
    rule, document = install(BY_HAND, notice(), direct=["doc"]), ada.document("a", private=True)
    ada.grant(document, rule)

    def may(action):
        question = {"principalId": rule.id, "action": action, "resourceId": document}
        return ada.post("access/explain", **question)["allowed"]

    assert may("edit_artifact")
    never = ["respond_to_proposal", "archive_artifact", "give_feedback", "manage_artifact", "share"]
    assert not any(map(may, never))


def test_a_rule_is_given_no_key_and_no_role(ada, install):
    rule = install(BY_HAND, notice())

    assert ada.send("POST", f"bots/{rule.id}/keys", {"name": "k"}).status_code in (403, 404)
    assert ada.send("PATCH", f"members/{rule.id}", {"role": "admin"}).status_code == 403


def test_a_turn_reads_nothing_private_of_the_installers(ada, thread, scribe, model, install):
    document = ada.document("The zeppelin costs nine million.", private=True)
    model.script(Answer(Call("read_artifact", artifactId=document), Call("search", query="costs")))
    rule = install(on_chat(), TASK, turns=True)

    thread.say("Go.")

    rule.firing().outputs()
    assert len(model.requests[-1].results) == 2
    assert "nine million" not in model.requests[-1].text


def test_an_admin_sees_no_output_that_may_come_from_something_private(workspace, ada, install):
    admin, private = workspace.person("alan", "admin"), Thread.create(ada, private=True)
    rule = install(on_chat(), notice(), notice(thread="{{ entry.payload.text }}"))
    ada.grant(private.id, rule)

    private.say("zeppelin")

    assert "zeppelin" in rule.firing().failure()
    [seen] = rule.by(admin).runs()
    assert seen["status"] == "failed"
    assert "zeppelin" not in str(seen)
    assert private.id not in str(seen)


def test_a_guardrail_binds_a_rule(ada, thread, install):
    policy = 'forbid (principal, action == Action::"post_message", resource)'
    ada.post("guardrails", name="quiet", policy=policy + ' when { context.author.kind == "rule" };')

    assert "guardrail" in install(BY_HAND, notice()).run(thread).failure()
