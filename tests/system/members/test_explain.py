"""“Who may” gives the decision that the request itself gets."""

import pytest

from rules.installed import BY_HAND, Rule, definition, step
from stage.sandbox import define
from stage.wait import eventually


def explain(asker, member, action, resource=None):
    return asker.post("access/explain", principalId=member.id, action=action, resourceId=resource)


def who(asker, action, resource):
    return {one["name"] for one in asker.list("access/who", action=action, resourceId=resource)}


def policies(reasons):
    return [reason["policy"] for reason in reasons]


def refusal_of(admin, member):
    [refusal] = eventually(lambda: admin.list("audit", outcome="refused", principalId=member.id))
    return refusal


def test_removing_another_member_is_explained_as_it_was_refused(ada, grace):
    told = grace.send("DELETE", f"members/{ada.id}").json()["detail"]
    refusal = refusal_of(ada, grace)

    answer = explain(ada, grace, refusal["action"], refusal["resourceId"])

    assert (answer["allowed"], policies(answer["reasons"])) == (False, [refusal["policy"]])
    assert refusal["reason"] in told
    assert "may not" in ada.printed("access", "explain", "grace", "remove_member", "ada")


@pytest.mark.parametrize("action", ["remove_member", "respond_to_approval", "withdraw_proposal"])
def test_a_question_that_depends_on_something_unnamed_asks_for_it(ada, action):
    explained = ada.send("POST", "access/explain", {"principalId": ada.id, "action": action})
    listed = ada.send("GET", "access/who", action=action)

    assert [answer.json().get("code") for answer in [explained, listed]] == ["needs_resource"] * 2


def test_a_destination_outside_the_allowlist_is_explained_as_it_was_refused(ada, receiver):
    pager, other = (ada.post("destinations", name=n, url=receiver.url) for n in ["pager", "other"])
    send = step("http", destination="other", body="Hello.")
    rule = Rule.install(ada, **definition(BY_HAND, send, destinations=["pager"]))
    cause = rule.run().failure()
    refusal = refusal_of(ada, rule)

    answer = explain(ada, rule, "send_http", other["id"])

    assert (answer["allowed"], policies(answer["reasons"])) == (False, [refusal["policy"]])
    assert refusal["reason"] in cause
    assert (who(ada, "send_http", pager["id"]), who(ada, "send_http", other["id"])) == (
        {"watcher"},
        set(),
    )
    printed = ada.printed("access", "explain", "watcher", "send_http")
    assert "but not to the destination other" in printed
    assert "destination pager" not in printed


def test_an_environment_outside_the_allowlist_is_explained_as_refused(ada):
    define(ada, "ci")
    define(ada, "production")
    run = step("run", environment="ci", command="true")
    Rule.install(ada, **definition(BY_HAND, run, environments=["ci"]))

    assert "watcher" in ada.printed("access", "who", "start_run", "ci")
    assert "watcher" not in ada.printed("access", "who", "start_run", "production")


def test_a_read_only_key_is_named_as_the_exception_that_refused_a_write(ada, grace, thread):
    reader = grace.scoped(readOnly=True)
    reader.send("POST", f"{thread.path}/entries", {"type": "chat", "text": "Hello."})
    refusal = refusal_of(ada, grace)

    answer = explain(ada, grace, refusal["action"], thread.id)

    assert answer["allowed"]
    assert policies(answer.get("exceptions", [])) == [refusal["policy"]]
    assert "scoped" in answer["exceptions"][0]["case"]


def test_an_outside_bot_with_only_a_read_only_key_may_not_write(ada, thread):
    bot = ada.post("bots", name="scout")["id"]
    ada.post(f"bots/{bot}/keys", name="reader", scope={"readOnly": True})

    assert "scout" in who(ada, "open", thread.id)
    assert "scout" not in who(ada, "post_message", thread.id)


def test_an_approval_is_for_those_who_really_decide_it(workspace, ada, grace, thread):
    workspace.person("alan", "admin")

    def deciders(name, **settings):
        ask = step("approval", text="Ship it?", **settings)
        approval = Rule.install(ada, **definition(BY_HAND, ask, name=name)).run(thread).approval()
        return who(ada, "respond_to_approval", approval["id"])

    assert deciders("by-default") == {"ada", "alan"}
    assert deciders("by-name", approvers=["grace"]) == {"grace"}
