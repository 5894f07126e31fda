"""A failed run is inspected and steered, and holds up no other."""

import pytest

from rules.held import Held
from rules.installed import BY_HAND, notice, on_chat, step
from stage.script import Gate, Refusal
from stage.wait import eventually


@pytest.fixture
def failed(thread, install):
    """It stopped between two notices, for want of a document."""
    edit = step("edit", id="log", artifact="notes", append="More.")
    run = install(BY_HAND, notice("Before."), edit, notice("After.")).run(thread)
    run.failure()
    return run


def test_it_shows_the_step_and_the_cause(ada, failed):
    cause = 'step log (edit): no artifact that the rule can read is called "notes"'

    inspected = ada.printed("rule", "inspect", failed.id)

    assert "1 (notice): completed" in inspected
    assert cause in inspected
    assert "step log (edit)" in ada.printed("rule", "runs", "watcher")
    assert [record["attempts"] for record in failed.show()["steps"]] == [1, 1]


@pytest.mark.parametrize(("how", "proposals"), [("retry", 1), ("skip", 0)])
def test_it_goes_on_from_the_step_that_failed(ada, thread, failed, how, proposals):
    ada.document("Notes.")

    ada.printed("rule", how, failed.id)

    failed.outputs()
    assert thread.said() == ["Before.", "After."]
    assert len(ada.list("proposals")) == proposals
    assert ada.cli("rule", how, failed.id).returncode == 6


def test_once_cancelled_it_stays_so(ada, thread, failed):
    ada.printed("rule", "cancel", failed.id)

    assert ada.cli("rule", "retry", failed.id).returncode == 6
    assert (failed.show()["status"], thread.said()) == ("cancelled", ["Before."])


def test_a_member_steers_no_run(grace, failed):
    for how in ["retry", "skip", "cancel"]:
        assert grace.send("POST", f"{failed.path}/{how}", {}).status_code == 403


def test_an_answer_that_comes_after_a_cancel_changes_nothing(thread, install, pager):
    gate = Gate()
    pager.script(Held(gate))
    rule = install(BY_HAND, step("http", destination="pager"), notice(), destinations=["pager"])
    run = rule.run(thread)
    gate.wait_until_reached()

    run.steer("cancel")
    gate.open()

    rule.run(thread).outputs()
    assert (run.show()["status"], thread.said()) == ("cancelled", ["Noted."])


def test_broken_and_waiting_rules_hold_up_no_other(thread, install, pager):
    gate, many = Gate(), {"throttle": {"max": 1000, "per": "1m"}}
    # There is a refusal for the held request too, which is sent again after 8 seconds.
    pager.script(Held(gate), *[Refusal(503, headers={"Retry-After": "3600"})] * 70)
    stuck = [
        install(on_chat(**many), step("sleep", for_="1h"), name="sleeper"),
        install(on_chat(**many), step("http", destination="pager"), destinations=["pager"]),
    ]
    failing = install(on_chat(**many), notice("{{ entry.absent }}"), name="failing")
    faulty = install(on_chat("entry.absent"), notice(), name="faulty")
    sound = install(on_chat("entry.payload.text == 'last'"), notice(if_="false"), name="sound")
    # More than the engine takes on at once.
    thread.say_together(*["flood"] * 69, "last")

    sound.firing().outputs()
    for rule in stuck:
        assert [run["status"] for run in rule.runs()] == ["running"] * 70
    eventually(lambda: [run["status"] for run in failing.runs()] == ["failed"] * 70)
    assert faulty.dropped() == {"fault": 70}
