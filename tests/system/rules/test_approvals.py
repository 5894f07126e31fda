"""The `approval` step."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rules.installed import BY_HAND, approve, notice, step
from stage.thread import Thread


@pytest.fixture
def ask(thread, install):
    """Starts a run that needs an approval, and then says who gave it."""

    def start(**settings):
        approval = step("approval", id="asked", text="Ship it?", **settings)
        shipped = notice("{{ steps.asked.by }}: {{ steps.asked.comment }}")
        return install(BY_HAND, approval, shipped).run(thread)

    return start


def test_a_decision_releases_the_run(ada, thread, ask):
    run = ask()
    approval = run.approval()
    assert "Ship it?" in ada.printed("approval", "list")
    assert thread.said() == []

    ada.printed("approval", "approve", approval["id"], "--comment", "Go.")

    run.outputs()
    assert thread.said() == ["ada: Go."]
    [closed] = thread.entries("signal.approval.closed")
    assert closed["authorId"] == ada.id


def test_a_rejection_cancels_the_run_for_good(ada, thread, ask):
    run = ask()
    approval = run.approval()

    ada.printed("approval", "reject", approval["id"])

    assert run.end()["status"] == "cancelled"
    assert approve(ada, approval).json()["code"] == "approval_closed"
    for how in ["retry", "skip"]:
        assert ada.send("POST", f"{run.path}/{how}", {}).status_code == 409
    assert thread.said() == []


def test_a_rejected_run_reads_as_rejected_with_its_comment(ada, ask):
    run = ask()
    approval = run.approval()

    ada.printed("approval", "reject", approval["id"], "--comment", "Not on a Friday.")

    ended = run.end()
    [record] = ended["steps"]
    assert (ended["status"], record["status"]) == ("cancelled", "rejected")
    assert record["output"] == {"by": "ada", "comment": "Not on a Friday."}
    assert ended["error"] == "step asked (approval): ada rejected it: Not on a Friday."
    for command in [("rule", "inspect", run.id), ("rule", "runs", "watcher")]:
        shown = ada.printed(*command)
        assert "rejected" in shown.replace("rejected it", "")
        assert "Not on a Friday." in shown
        assert not {"failed", "cancelled"} & set(shown.split())
    assert "Not on a Friday." in ada.printed("approval", "show", approval["id"])
    assert (ada.list("inbox"), ada.get("rules/watcher")["failedRuns"]) == ([], 0)


@pytest.mark.parametrize(
    ("settings", "deciders"),
    [
        ({}, {"ada", "alan"}),
        ({"role": "owner"}, {"ada"}),
        ({"role": "member"}, {"ada", "alan", "grace"}),
        ({"approvers": ["grace"]}, {"grace"}),
        ({"approvers": ["grace"], "role": "owner"}, {"ada", "grace"}),
    ],
)
def test_only_the_people_whom_it_names_decide(workspace, ada, grace, ask, settings, deciders):
    members = {
        "ada": ada,
        "alan": workspace.person("alan", "admin"),
        "grace": grace,
        "vera": workspace.person("vera", "viewer"),
        "scout": workspace.outside_bot("scout"),
    }
    approval = ask(**settings).approval()

    for name, member in members.items():
        assert member.get(f"approvals/{approval['id']}")["mayDecide"] == (name in deciders)
        if name not in deciders:
            assert approve(member, approval).status_code == 403


def test_a_run_that_acts_for_an_approver_does_not_decide(ada, thread, ask):
    approval = ask().approval()
    token = ada.post("runs", kind="local", parentThreadId=thread.id, title="Agent")["token"]

    assert approve(ada.with_token(token), approval).status_code in (403, 404)
    assert approve(ada.scoped(readOnly=True), approval).status_code == 403


@pytest.mark.both_databases
def test_of_decisions_made_at_once_one_counts(ada, thread, ask):
    run = ask()
    approval = run.approval()

    with ThreadPoolExecutor() as pool:
        statuses = sorted(pool.map(lambda _: approve(ada, approval).status_code, range(4)))

    assert statuses == [200, 409, 409, 409]
    run.outputs()
    assert thread.said() == ["ada: "]


def test_an_expired_approval_says_so_and_is_never_skipped(ada, thread, ask):
    run = ask(deadline="100ms")
    assert "expired" in run.failure()
    [approval] = ada.list("approvals")

    assert approve(ada, approval).json()["code"] == "approval_expired"
    assert ada.send("POST", f"{run.path}/skip", {}).json()["code"] == "not_skippable"
    run.steer("retry").failure()

    assert [again["status"] for again in ada.list("approvals")] == ["expired", "expired"]
    assert thread.said() == []


@pytest.mark.both_databases
@pytest.mark.parametrize("how", ["cancel", "remove"])
def test_ending_the_run_or_its_rule_closes_the_approval(ada, ask, how):
    run = ask()
    approval = run.approval()

    ada.printed("rule", how, run.id if how == "cancel" else "watcher")

    assert run.end()["status"] == "cancelled"
    assert approve(ada, approval).json()["code"] == "approval_closed"


def test_a_paused_rule_holds_an_approved_run(ada, thread, ask, catch_up):
    run = ask()
    approval = run.approval()
    ada.post("rules/watcher/pause")

    assert approve(ada, approval).is_success
    catch_up()
    assert (run.show()["status"], thread.said()) == ("running", [])

    ada.post("rules/watcher/resume")
    run.outputs()


def test_an_approval_in_a_private_thread_is_hidden_from_others(workspace, ada, install):
    thread, admin = Thread.create(ada, private=True), workspace.person("alan", "admin")
    rule = install(BY_HAND, step("approval", text="Ship it?"))
    ada.grant(thread.id, rule)

    approval = rule.run(thread).approval()

    assert admin.list("approvals") == []
    assert approve(admin, approval).status_code == 404
