"""An approver may amend the named texts, and nobody approves words that they never saw."""

import pytest

from rules.installed import WITH_VALUE, approve, as_it_stands, notice, reject, step

DRAFTS = {"title": "Release 1.4", "body": "It is out."}


@pytest.fixture
def ask(thread, install):
    """Starts a run that posts both texts once they are approved."""

    def start(quorum=1):
        amend = DRAFTS | {"title": "Release {{ inputs.value }}"}
        asked = step(
            "approval", id="ok", text="Post it?", role="member", quorum=quorum, amend=amend
        )
        post = notice("{{ steps.ok.texts.title }}: {{ steps.ok.texts.body }}")
        return install(WITH_VALUE, asked, post).run(thread, value="1.4")

    return start


def test_texts_that_nobody_amends_go_on_as_they_were_shown(ada, thread, ask):
    run = ask()
    approval = run.approval()
    [requested] = thread.entries("signal.approval.requested")
    assert (approval["texts"], approval["revision"]) == (DRAFTS, 0)
    assert requested["payload"]["texts"] == DRAFTS

    approve(ada, approval, texts=DRAFTS)

    run.outputs()
    assert thread.said() == ["Release 1.4: It is out."]
    assert thread.entries("signal.approval.amended") == []


def test_an_amended_text_goes_on_as_text_and_is_signed_by_its_amender(grace, thread, ask):
    run = ask()
    approval = run.approval()
    assert "It is out." in grace.printed("approval", "show", approval["id"])

    grace.printed("approval", "approve", approval["id"], "--amend", "body=a={{ run.id }}")

    run.outputs()
    assert thread.said() == ["Release 1.4: a={{ run.id }}"]
    [amended] = thread.entries("signal.approval.amended")
    assert amended["authorId"] == grace.id
    assert amended["payload"]["texts"] == DRAFTS | {"body": "a={{ run.id }}"}


@pytest.mark.both_databases
def test_amending_voids_the_approvals_of_the_earlier_words(ada, grace, thread, ask):
    run = ask(quorum=2)
    approval = run.approval()
    approve(ada, approval)

    amended = approve(grace, approval, texts={"body": "It is late."}).json()

    assert (amended["status"], amended["revision"]) == ("pending", 1)
    assert amended["approvedBy"] == [grace.id]
    assert as_it_stands(ada, approval)["mayDecide"] is True
    assert approval["id"] in [item["approvalId"] for item in ada.list("inbox")]
    approve(ada, approval, revision=1)
    assert run.outputs()[0]["approvers"] == ["grace", "ada"]
    assert thread.said() == ["Release 1.4: It is late."]


def test_an_approval_of_words_that_have_since_changed_is_refused(ada, grace, ask):
    approval = ask(quorum=2).approval()
    approve(grace, approval, texts={"body": "It is late."})

    for stale in [{}, {"revision": 0}, {"revision": 2}, {"texts": {"title": "Mine"}}]:
        refusal = approve(ada, approval, **stale)
        assert (refusal.status_code, refusal.json()["code"]) == (409, "amended"), stale
    assert ada.cli("approval", "approve", approval["id"]).returncode == 6

    assert as_it_stands(ada, approval)["approvedBy"] == [grace.id]
    assert reject(ada, approval).json()["status"] == "rejected"


def test_amending_again_and_again_never_makes_one_person_two(grace, ask):
    approval = ask(quorum=2).approval()
    approve(grace, approval)

    for revision, body in enumerate(["Once.", "Twice."]):
        shown = approve(grace, approval, texts={"body": body}, revision=revision).json()
        assert (shown["status"], shown["approvedBy"]) == ("pending", [grace.id])

    same = approve(grace, approval, texts={"body": "Twice."}, revision=2)
    assert same.json()["code"] == "already_approved"


def test_only_a_named_text_of_a_fit_size_is_amended_and_only_by_approving(workspace, ada, ask):
    approval, viewer = ask().approval(), workspace.person("vera", "viewer")

    refusals = [
        approve(ada, approval, texts={"text": "Another question?"}),
        approve(ada, approval, texts={"body": "x" * (16 * 1024 + 1)}),
        reject(ada, approval, texts={"body": "No."}),
    ]

    assert {refusal.status_code for refusal in refusals} <= {400, 413}
    assert approve(viewer, approval, texts={"body": "Mine."}).status_code == 403
    assert as_it_stands(ada, approval) == approval
