"""Removing or demoting a member strands nothing, and a dry run says what will happen."""

import pytest

from documents.document import Document
from rules.installed import BY_HAND, Rule, definition, step
from stage.thread import Thread
from stage.wait import eventually

FAILS = step("edit", artifact="no such document", append="x")


class Parting:
    """One way for a member to lose their rights."""

    def __init__(self, admin, how):
        self.admin, self.how = admin, how

    def dry_run(self, member):
        return self.admin.printed(*self._command(member), "--dry-run")

    def carry_out(self, member):
        self.admin.printed(*self._command(member))

    def _command(self, member):
        return ["member", self.how, member.id, *["viewer"] * (self.how == "role")]


@pytest.fixture(params=["remove", "role"])
def parting(request, ada):
    return Parting(ada, request.param)


def editors(thread):
    grants = thread.member.list("grants", resourceId=thread.id)
    return {grant["principalId"] for grant in grants if grant["level"] == "editor"}


def accept(member, proposal):
    return member.send("POST", f"{proposal}/accept", {}).status_code


@pytest.mark.both_databases
def test_the_longest_standing_reader_follows_the_last_editor(workspace, ada, grace, parting):
    alan, board = workspace.person("alan"), Thread.private(grace)
    grace.grant(board.id, alan, "viewer")
    grace.grant(board.id, ada, "viewer")

    assert f"last editor of {board.id}: alan becomes its editor" in parting.dry_run(grace)
    assert editors(board) == {grace.id}
    parting.carry_out(grace)

    assert editors(board.by(alan)) - {grace.id} == {alan.id}
    board.by(alan).say("Carrying on.")


def test_a_dry_run_tells_an_outsider_nothing_of_a_private_thread(workspace, ada, grace):
    alan = workspace.person("alan")
    shared, alone = Thread.private(grace, title="Layoffs"), Thread.private(grace)
    grace.grant(shared.id, alan, "viewer")

    printed = ada.printed("member", "remove", "grace", "--dry-run")

    assert f"last editor of {shared.id}: its longest-standing reader" in printed
    assert f"take-over {alone.id}" in printed
    assert "alan" not in printed
    assert "Layoffs" not in printed


def test_a_last_editor_who_gives_up_their_grant_is_followed_too(ada, grace):
    board = Thread.private(grace)
    [own] = grace.list("grants", resourceId=board.id)
    grace.grant(board.id, ada, "viewer")

    grace.delete(f"grants/{own['id']}")

    assert editors(board.by(ada)) == {ada.id}


def test_an_outside_bot_that_is_the_last_editor_is_followed_too(workspace, ada, grace):
    scout = workspace.outside_bot("scout")
    board = Thread.private(scout)
    scout.grant(board.id, grace, "viewer")

    ada.delete(f"members/{scout.id}")

    assert editors(board.by(grace)) == {grace.id}


@pytest.mark.both_databases
def test_an_approval_that_waits_for_them_falls_to_the_admins(
    workspace, ada, grace, thread, parting
):
    alan, ask = workspace.person("alan"), step("approval", text="Ship it?", approvers=["grace"])
    run = Rule.install(ada, **definition(BY_HAND, ask)).run(thread)
    approval = run.approval()["id"]

    printed = parting.dry_run(grace)
    assert f"approval {approval}: the admins who can edit its thread decide it" in printed
    assert "rule watcher: name another approver" in printed
    assert not ada.get(f"approvals/{approval}")["mayDecide"]
    parting.carry_out(grace)

    assert ada.get(f"approvals/{approval}")["adminsDecide"]
    assert [item["approvalId"] for item in ada.list("inbox")] == [approval]
    assert alan.send("POST", f"approvals/{approval}/approve", {}).status_code == 403
    ada.post(f"approvals/{approval}/approve")
    run.outputs()


@pytest.mark.both_databases
def test_a_rules_failures_reach_the_admins_once_its_installer_is_none(workspace, ada, parting):
    alan = workspace.person("alan", "admin")
    rule = Rule.install(alan, **definition({"on": "pi.marker"}, FAILS)).by(ada)
    thread = Thread.create(ada)
    ada.post(f"{thread.path}/entries", type="pi.marker")
    eventually(lambda: alan.list("inbox"))

    assert "rule watcher: the admins are told of its failures" in parting.dry_run(alan)
    parting.carry_out(alan)
    ada.post(f"{thread.path}/entries", type="pi.marker")

    rule.firing(2).failure()
    workspace.catch_up()
    assert {item["ruleRunId"] for item in ada.list("inbox")} == {run["id"] for run in rule.runs()}


@pytest.mark.both_databases
def test_losing_the_last_reviewer_leaves_proposals_to_the_admins(workspace, ada, grace, parting):
    alan, document = workspace.person("alan"), Document.create(ada, "one\n")
    ada.patch(document.path, reviewerIds=[grace.id])
    proposal = document.by(workspace.outside_bot("scout")).propose("two\n")

    assert "the admins who can edit it review it" in parting.dry_run(grace)
    parting.carry_out(grace)
    ada.patch(document.path, name="renamed")

    assert document.show()["adminsReview"]
    assert [item["kind"] for item in ada.list("inbox")] == ["proposal"]
    assert (accept(alan, proposal), accept(ada, proposal)) == (403, 200)


@pytest.mark.both_databases
def test_a_review_is_handed_only_to_someone_who_can_edit_the_document(workspace, ada, grace):
    alan = workspace.person("alan")
    hidden, open_to_all = Document.create(ada, "one\n", private=True), Document.create(ada, "one\n")
    ada.grant(hidden.id, grace)
    for document in [hidden, open_to_all]:
        ada.patch(document.path, reviewerIds=[grace.id])
    remove = ["member", "remove", "grace", "--transfer-to", "alan"]

    printed = ada.printed(*remove, "--dry-run")
    ada.printed(*remove)

    assert (hidden.show()["reviewerIds"], open_to_all.show()["reviewerIds"]) == ([], [alan.id])
    assert hidden.show()["adminsReview"]
    assert f"{hidden.id}: not handed to alan" in printed
    assert ada.send("PATCH", hidden.path, {"reviewerIds": [alan.id]}).status_code == 400


def test_a_removed_rules_proposals_are_withdrawn_in_nobodys_name(ada):
    append = step("edit", artifact=ada.document("one\n"), append="two\n")
    [output] = Rule.install(ada, **definition(BY_HAND, append)).run().outputs()

    printed = ada.printed("rule", "remove", "watcher")

    proposal = ada.get(f"proposals/{output['proposalId']}")
    assert (proposal["status"], proposal.get("decidedBy")) == ("withdrawn", None)
    assert proposal["reason"] == "its author was removed"
    assert "proposals are withdrawn" in printed
    [closed] = [one for one in ada.list("audit") if one["kind"] == "signal.proposal.closed"]
    assert closed["fact"]["authorRemoved"]
