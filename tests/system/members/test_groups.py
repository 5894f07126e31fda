"""Groups, for grants and reviewers."""

import pytest

from stage.script import Answer, Call, Gate
from stage.thread import Thread

pytestmark = pytest.mark.both_databases


@pytest.fixture
def linus(workspace):
    return workspace.person("linus")


def grant(member, thing, group, level="editor"):
    member.post("grants", resourceId=thing, principalId=group, level=level)


def reads(member, thread):
    is_listed = thread.id in [one["id"] for one in member.list("threads")]
    is_found = bool(member.list("search", q="budget"))
    is_open = member.send("GET", f"{thread.path}/messages").is_success
    assert is_listed == is_found == is_open
    return is_open


def test_a_grant_to_a_group_follows_who_is_in_it(node, ada, grace, linus):
    board, group = Thread.private(ada), ada.group("finance", grace)
    board.say("The budget.")
    grant(ada, board.id, group)
    ada.grant(board.id, grace, "viewer")
    board.by(grace).say("The stronger grant counts.")
    assert not reads(linus, board)

    ada.printed("group", "add", "finance", "linus")
    assert reads(linus, board)
    ada.printed("group", "remove", "finance", "linus", "grace")
    assert not reads(linus, board)
    assert grace.refusal("POST", f"{board.path}/entries", type="chat", text="Hi.")[0] == 403
    node.site.admin("verify")


def test_only_managers_change_a_group_and_an_owners_takeover_is_announced(ada, grace, linus):
    board, group = Thread.private(grace), grace.group("finance", linus)
    board.say("The budget.")
    grant(grace, board.id, group, "viewer")
    path = f"groups/{group}"
    for member in [ada, linus]:
        assert member.refusal("PATCH", path, addMemberIds=[ada.id])[0] == 403
    assert "last manager" in grace.refusal("PATCH", path, removeManagerIds=[grace.id])[1]

    for _ in range(2):
        ada.post(f"{path}/takeover")

    (fact,) = board.by(linus).entries("signal.access.group_taken_over")
    assert (fact["authorId"], fact["payload"]["principalId"]) == (ada.id, group)
    audience = grace.get("access/audience", resourceId=board.id)["memberIds"]
    assert (set(audience), reads(ada, board)) == ({ada.id, grace.id, linus.id}, False)
    ada.patch(path, addMemberIds=[ada.id])
    assert reads(ada, board)


def test_a_group_is_no_member_and_has_a_name_like_nobodys(workspace, ada, grace):
    group, bot = ada.group("oncall"), workspace.outside_bot("pager")

    for name in ["Grace", "0ncall", "here"]:
        assert ada.refusal("POST", "groups", name=name)[0] == 409
    assert "only people" in ada.refusal("POST", "groups", name="x", memberIds=[bot.id])[1]
    assert group not in [member["id"] for member in ada.list("members")]
    assert ada.refusal("PATCH", f"members/{group}", role="admin")[0] == 404
    assert ada.refusal("POST", "directs", memberIds=[group])[0] == 400


def test_removing_a_group_or_a_person_ends_what_came_through_it(node, ada, grace, linus):
    board, group = Thread.private(ada), ada.group("finance", grace, linus)
    board.say("The budget.")
    grant(ada, board.id, group)

    assert "group finance" in ada.printed("member", "remove", "linus")
    assert ada.get(f"groups/{group}")["memberIds"] == [grace.id]
    ada.delete(f"groups/{group}")

    ada.group("finance", grace)
    assert not reads(grace, board)
    node.site.admin("verify")


def test_a_groups_members_review_and_the_admins_do_once_it_is_empty(workspace, ada, grace, linus):
    writer, document = workspace.person("margaret"), ada.document("One.\n")
    ada.group("editors", grace)
    ada.printed("artifact", "set", "notes", "--reviewers", "editors")
    proposal = writer.post("proposals", artifactId=document, baseVersion=1, content="Two.\n")["id"]

    def deciders():
        workspace.catch_up()
        return [member for member in [ada, grace, linus] if member.list("inbox")]

    assert deciders() == [grace]
    assert linus.refusal("POST", f"proposals/{proposal}/accept")[0] == 403
    ada.printed("group", "remove", "editors", "grace")
    assert deciders() == [ada]


def test_a_bot_reads_nothing_that_a_groups_manager_may_not(ada, grace, linus, scribe, model):
    secret = grace.document("The salaries.", private=True)
    board, group = Thread.private(grace), linus.group("finance", grace)
    grant(grace, board.id, group)
    model.script(Call("read_artifact", artifactId=secret), "No.")

    board.ask("@scribe read it")

    assert "salaries" not in model.requests[-1].text


def test_a_new_member_of_a_group_stops_the_turns_at_work_where_it_is_granted(
    ada, grace, linus, scribe, model
):
    secret = grace.document("The salaries.", private=True)
    board, group, gate = Thread.private(grace), grace.group("finance"), Gate()
    grant(grace, board.id, group)
    model.script(Call("read_artifact", artifactId=secret), Answer(gate, "The salaries."))
    asking = board.say("@scribe read it")
    gate.wait_until_reached()

    grace.patch(f"groups/{group}", addMemberIds=[linus.id])
    gate.open()

    assert board.settlement(asking).status == "stopped"
    assert board.by(linus).said() == ["@scribe read it"]


@pytest.mark.parametrize("leaves", ["the group", "the workspace"])
def test_a_last_editor_who_was_one_through_a_group_has_an_heir(
    workspace, ada, grace, linus, leaves
):
    kim, board = workspace.person("kim"), Thread.private(grace)
    grace.grant(board.id, linus, "viewer")
    grant(grace, board.id, grace.group("solo", kim))
    grace.printed("grant", "revoke", board.id, "grace")

    (warning,) = ada.get(f"members/{kim.id}/holdings")["lastEditorOf"]
    assert (warning["resourceId"], warning["hasHeir"]) == (board.id, True)
    if leaves == "the group":
        grace.printed("group", "remove", "solo", "kim")
    else:
        ada.delete(f"members/{kim.id}")

    assert board.by(linus).say("Mine now.")["authorId"] == linus.id
