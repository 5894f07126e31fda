"""With `not_requester`, whoever set a run off has no say in its approval, by any route."""

import pytest

from rules.installed import BY_HAND, approve, as_it_stands, notice, on_chat, reject, saying, step

ASK = step("approval", text="Ship it?", role="member", not_requester=True)


@pytest.fixture
def check_excluded(ada):
    """Those people cannot decide the rule's first run, and the owner can."""

    def check(rule, *people):
        approval = rule.firing().approval()
        assert {one.id for one in people} <= set(approval["excludedIds"])
        for one in people:
            assert as_it_stands(one, approval)["mayDecide"] is False
            assert [give(one, approval).status_code for give in (approve, reject)] == [403, 403]
            assert "approval" not in [item["kind"] for item in one.list("inbox")]
        assert approve(ada, approval).json()["status"] == "approved"

    return check


def test_whoever_ran_it_by_hand(grace, thread, install, check_excluded):
    rule = install(BY_HAND, ASK)

    rule.by(grace).run(thread)

    check_excluded(rule, grace)


def test_each_author_of_a_patterns_entries(workspace, grace, thread, install, check_excluded):
    linus, rule = workspace.person("linus"), install(saying("ship", count=2, within="1h"), ASK)

    for member in [grace, linus]:
        thread.by(member).say("ship")

    check_excluded(rule, grace, linus)


def test_whoever_reacted_and_not_the_messages_author(grace, thread, install, check_excluded):
    rule = install({"on": "signal.reaction.added"}, ASK)

    grace.react(thread.say("Ready."), "🚀")

    check_excluded(rule, grace)


def test_whoever_asked_the_bot_that_set_it_off(grace, thread, scribe, install, check_excluded):
    rule = install(on_chat("author.kind == 'bot'"), ASK)

    thread.by(grace).say("@scribe ask for a release")

    check_excluded(rule, grace)


@pytest.mark.parametrize("when", [on_chat(), BY_HAND], ids=["entry", "by hand"])
def test_the_keeper_of_the_outside_bot_that_set_it_off(
    grace, thread, install, check_excluded, when
):
    scout, rule = grace.outside_bot("scout"), install(when, ASK)

    if when == BY_HAND:
        rule.by(scout).run(thread)
    else:
        thread.by(scout).say("ship")

    check_excluded(rule, grace)


@pytest.mark.parametrize("when", [saying("begin"), BY_HAND], ids=["entry", "by hand"])
def test_whoever_began_the_chain_that_led_to_it(grace, thread, install, check_excluded, when):
    relay = install(when, notice("ship"), name="relay")
    rule = install(saying("ship"), ASK)

    if when == BY_HAND:
        relay.by(grace).run(thread)
    else:
        thread.by(grace).say("begin")

    check_excluded(rule, grace)


def test_an_admin_who_asked_does_not_decide_when_it_falls_to_the_admins(
    ada, grace, thread, install
):
    ask = step("approval", text="Ship it?", approvers=["grace"], not_requester=True)
    approval = install(BY_HAND, ask).run(thread).approval()

    ada.delete(f"members/{grace.id}")

    assert approve(ada, approval).status_code == 403
    assert as_it_stands(ada, approval)["lacksApprovers"] is True


def test_asking_again_after_a_retry_excludes_the_same_person(ada, grace, thread, install):
    rule = install(BY_HAND, ASK | {"deadline": "100ms"})
    rule.by(grace).run(thread).failure()

    rule.firing().steer("retry").failure()

    assert [approval["excludedIds"] for approval in ada.list("approvals")] == [[grace.id]] * 2
