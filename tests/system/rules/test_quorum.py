"""An approval that takes several people, who may be named by group."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from rules.installed import BY_HAND, approve, as_it_stands, notice, reject, step
from stage.wait import eventually


@pytest.fixture
def linus(workspace):
    return workspace.person("linus")


@pytest.fixture
def ask(thread, install):
    """Starts a run that needs two approvals, and then says who gave them."""

    def start(**settings):
        approval = step("approval", id="asked", text="Ship it?", quorum=2, **settings)
        return install(BY_HAND, approval, notice("{{ steps.asked.by }}")).run(thread)

    return start


def asked_of(member):
    return [item["approvalId"] for item in member.list("inbox") if item["kind"] == "approval"]


@pytest.mark.both_databases
@pytest.mark.own_server
def test_it_takes_that_many_different_people_and_outlives_a_crash(node, ada, grace, thread, ask):
    run = ask(role="member")
    approval = run.approval()

    first = approve(grace, approval, comment="Fine by me.").json()
    node.restart()
    again = approve(grace, approval)

    assert (first["status"], first["quorum"], first["approvedBy"]) == ("pending", 2, [grace.id])
    assert (again.status_code, again.json()["code"]) == (409, "already_approved")
    assert [as_it_stands(one, approval)["mayDecide"] for one in (grace, ada)] == [False, True]
    assert (asked_of(grace), asked_of(ada), thread.said()) == ([], [approval["id"]], [])

    assert approve(ada, approval, comment="Go.").json()["status"] == "approved"

    output, _ = run.outputs()
    assert (output["by"], output["approvers"]) == ("grace, ada", ["grace", "ada"])
    assert (output["comment"], output["texts"]) == ("Go.", {})
    [given] = thread.entries("signal.approval.given")
    [closed] = thread.entries("signal.approval.closed")
    assert (given["authorId"], closed["authorId"]) == (grace.id, ada.id)
    counted = {"approvalId": approval["id"], "comment": "Fine by me.", "count": 1, "quorum": 2}
    assert counted.items() <= given["payload"].items()


@pytest.mark.both_databases
def test_of_approvals_given_at_once_each_person_counts_once(ada, grace, linus, thread, ask):
    run = ask(role="member")
    approval = run.approval()

    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda one: approve(one, approval), [ada, grace, linus] * 2))

    assert sorted(answer.status_code for answer in answers) == [200] * 2 + [409] * 4
    assert len(set(run.outputs()[0]["approvers"])) == 2
    assert len(thread.said()) == 1


def test_one_rejection_ends_it_even_from_someone_who_had_approved(grace, thread, ask):
    run = ask(role="member")
    approval = run.approval()
    approve(grace, approval)

    assert reject(grace, approval, comment="On second thoughts.").json()["status"] == "rejected"

    assert (run.statuses(), thread.said()) == (["rejected"], [])


def test_a_group_stands_for_whoever_is_in_it_now(workspace, ada, grace, linus, thread, ask):
    alan = workspace.person("alan")
    team = ada.group("team", grace, alan)
    run = ask(approvers=["team", "grace"])
    approval = run.approval()
    assert eventually(lambda: asked_of(alan)) == [approval["id"]]
    assert [approve(one, approval).status_code for one in (ada, linus)] == [403, 403]

    ada.patch(f"groups/{team}", addMemberIds=[linus.id], removeMemberIds=[alan.id])

    assert (asked_of(alan), asked_of(linus)) == ([], [approval["id"]])
    assert [approve(one, approval).status_code for one in (alan, grace, linus)] == [403, 200, 200]
    run.outputs()
    assert thread.said() == ["grace, linus"]


@pytest.mark.parametrize(
    "how", [pytest.param("removed", marks=pytest.mark.both_databases), "demoted", "ungrouped"]
)
def test_an_approval_counts_only_while_its_giver_could_give_it(ada, grace, linus, thread, ask, how):
    team = ada.group("team", ada, grace, linus)
    run = ask(approvers=["team"])
    approval = run.approval()
    assert approve(grace, approval).is_success

    if how == "removed":
        ada.delete(f"members/{grace.id}")
    elif how == "demoted":
        ada.patch(f"members/{grace.id}", role="viewer")
    else:
        ada.patch(f"groups/{team}", removeMemberIds=[grace.id])

    second = approve(linus, approval).json()
    assert (second["status"], second["approvedBy"]) == ("pending", [linus.id])
    approve(ada, approval)
    run.outputs()
    assert thread.said() == ["linus, ada"]


@pytest.mark.parametrize("named", [["grace", "linus"], ["team"]], ids=["people", "group"])
def test_admins_decide_too_once_too_few_of_those_named_are_left(
    ada, grace, linus, thread, ask, named
):
    ada.group("team", grace, linus)
    run = ask(approvers=named)
    approval = run.approval()
    assert approve(ada, approval).status_code == 403

    ada.delete(f"members/{linus.id}")

    shown = as_it_stands(ada, approval)
    assert (shown["adminsDecide"], shown["lacksApprovers"]) == (True, False)
    assert approve(ada, approval).json()["status"] == "pending"
    approve(grace, approval)
    run.outputs()
    assert thread.said() == ["ada, grace"]


def test_it_says_when_too_few_could_approve_and_never_lowers_the_quorum(ada, grace, ask):
    approval = ask().approval()

    alone = approve(ada, approval).json()
    assert (alone["status"], alone["lacksApprovers"]) == ("pending", True)

    ada.patch(f"members/{grace.id}", role="admin")
    assert as_it_stands(ada, approval)["lacksApprovers"] is False
    assert approve(grace, approval).json()["status"] == "approved"
