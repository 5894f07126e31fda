"""`on_error = "continue"` takes a run past a failed step, and never past a rejection."""

import pytest

from rules.installed import BY_HAND, WITH_VALUE, notice, reject, step
from stage.script import Refusal
from stage.thread import Thread
from stage.wait import eventually

GO_ON = {"id": "tried", "on_error": "continue"}
REPORT = notice("{{ steps.tried.error }}", if_="has(steps.tried.error)")


@pytest.mark.parametrize(
    ("failing", "cause"),
    [
        (notice("{{ inputs.value.typo }}"), "typo"),
        (notice(if_="inputs.value.typo"), "typo"),
        (step("read", artifact="absent"), "absent"),
        (step("approval", text="Ship it?", deadline="100ms"), "expired"),
    ],
    ids=["template", "condition", "document", "deadline"],
)
def test_a_later_step_reads_the_error_and_nobody_is_alarmed(ada, thread, install, failing, cause):
    rule = install(WITH_VALUE, failing | GO_ON, REPORT)

    ended = rule.run(thread, value={}).end()

    tried, _ = ended["steps"]
    assert (ended["status"], ended["error"], tried["status"]) == ("completed", None, "failed")
    [said] = thread.said()
    assert cause in said
    assert cause in tried["error"]
    assert rule.show()["failedRuns"] == 0
    assert "failed_run" not in [item["kind"] for item in ada.list("inbox")]


def test_a_step_that_works_has_no_error(thread, install):
    run = install(BY_HAND, notice(**GO_ON), REPORT).run(thread)

    assert run.statuses() == ["completed", "skipped"]


def test_it_covers_only_its_own_step(thread, install):
    failing = step("read", artifact="absent")

    run = install(BY_HAND, failing | GO_ON, failing | {"on_error": "fail"}, notice()).run(thread)

    assert run.failure().startswith("step 2 (read)")
    assert thread.said() == []


@pytest.mark.parametrize(("status", "attempts"), [(404, 1), (503, 6)])
def test_a_request_has_its_attempts_first_and_leaves_its_status(
    thread, install, pager, status, attempts
):
    pager.script(*[Refusal(status, headers={"Retry-After": "0"})] * attempts)
    send = step("http", destination="pager", **GO_ON)
    rule = install(BY_HAND, send, notice("{{ steps.tried.status }}"), destinations=["pager"])

    rule.run(thread).outputs()

    assert (thread.said(), pager.posts.qsize()) == ([str(status)], attempts)


def test_a_refused_step_writes_nothing_and_is_still_audited(ada, thread, install):
    other = Thread.create(ada, "Other")
    rule = install(BY_HAND, notice(thread="Other", **GO_ON), REPORT)

    rule.run(thread).outputs()

    assert other.said() == []
    assert "allowlist" in thread.said()[0]
    [refusal] = eventually(lambda: ada.list("audit", outcome="refused", principalId=rule.id))
    assert refusal["action"] == "post_message"


def test_a_rejection_still_ends_the_run(ada, thread, install):
    run = install(BY_HAND, step("approval", text="Ship it?", **GO_ON), notice()).run(thread)

    reject(ada, run.approval())

    assert (run.statuses(), thread.said()) == (["rejected"], [])


def test_an_approval_that_cannot_be_asked_for_still_ends_the_run(thread, install):
    asking = step("approval", text="Ship {{ inputs.value }}?", on_error="continue")

    run = install(WITH_VALUE, asking, notice()).run(thread, value="x" * 20_000)

    assert "16 KiB" in run.failure()
    assert thread.said() == []
