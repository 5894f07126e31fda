"""Undoing takes back one revision or all that a turn changed, and loses nobody's work."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from connectors.calls import CLOSE, SEARCH, Turn
from documents.document import Document
from stage.member import HTTP
from stage.script import Answer, Call, Gate
from stage.thread import Thread
from stage.tracker import Tracker

PLAN = "Launch on Friday.\n\nThe port is 8080.\n\nAsk Ada.\n"


@pytest.fixture
def plan(ada):
    return Document.create(ada, PLAN, name="Plan")


@pytest.fixture
def editor(ada, scribe):
    """`scribe`, whose edits need nobody's acceptance."""
    ada.patch(f"bots/{scribe}", writePolicy="direct")
    return scribe


def replace(document, old, new):
    return document.edit(document.content().replace(old, new))


def revert(document, version):
    return document.member.send("POST", f"{document.path}/revert", {"version": version})


def edit(document, old, new, base=1):
    edits = [{"old": old, "new": new}]
    return Call("edit_artifact", artifactId=document.id, baseVersion=base, edits=edits)


def create(name):
    return Call("create_artifact", kind="doc", name=name, content="Draft.\n")


def turn_making(thread, model, *steps):
    """The id of a turn that has made these calls."""
    model.script(*steps)
    turn_id = thread.ask("@scribe go").turn_id
    assert not [result for result in model.requests[-1].results if "error" in result]
    return turn_id


def undo(member, turn_id):
    return member.post(f"turns/{turn_id}/undo")


def names(artifacts):
    return sorted(artifact["name"] for artifact in artifacts)


@pytest.mark.both_databases
def test_a_revert_is_a_new_revision_that_keeps_later_work(ada, grace, plan):
    replace(plan, "Friday", "Monday")
    replace(plan, "8080", "9090")

    printed = grace.printed("artifact", "revert", "Plan", "2")

    assert "Version 4" in printed
    assert plan.content() == PLAN.replace("8080", "9090")
    last = plan.revisions()[-1]
    assert (last["version"], last["authorId"], last["reverts"]) == (4, grace.id, [2])
    assert "Monday" in plan.content(version=3)
    assert ("The port is 9090.", ada.id) in plan.blame()


@pytest.mark.parametrize(
    ("first", "second", "third", "reverted"),
    [
        ("a\r\nb\r\nc\r\n", "A\r\nb\r\nc\r\n", "A\r\nb\r\nC\r\n", "a\r\nb\r\nC\r\n"),
        ("a\nb\nc", "a\nb\nc\nd", "A\nb\nc\nd", "A\nb\nc"),
        ("a\nb\nc", "a\nb\nc\n", "A\nb\nc\n", "A\nb\nc"),
        ("\ufeffé\x1b\nb\nc\n", "e\nb\nc\n", "e\nb\n🎈\n", "\ufeffé\x1b\nb\n🎈\n"),
        ({"a": 1, "b": 1}, {"a": 2, "b": 1, "c": 1}, {"a": 2, "b": 2, "c": 1}, {"a": 1, "b": 2}),
    ],
    ids=["CRLF", "no last newline", "only the last newline", "odd characters", "JSON"],
)
def test_a_revert_is_exact(ada, first, second, third, reverted):
    document = Document.create(ada, first)
    document.edit(second)
    document.edit(third)

    assert revert(document, 2).status_code == 201
    assert document.content() == reverted


def test_a_revert_that_clashes_shows_both_sides_and_changes_nothing(ada, grace, plan):
    replace(plan, "Friday", "Monday")
    replace(plan.by(grace), "Monday", "Tuesday")

    refused, command = revert(plan, 2), ada.cli("artifact", "revert", "Plan", "2")

    assert refused.status_code == 409
    [conflict] = refused.json()["conflicts"]
    assert "Tuesday" in conflict["current"]
    assert "Friday" in conflict["yours"]
    assert command.returncode != 0
    assert "Launch on Tuesday." in command.stderr
    assert "Launch on Friday." in command.stderr
    assert (plan.show()["version"], plan.content()) == (3, PLAN.replace("Friday", "Tuesday"))


@pytest.mark.both_databases
def test_a_double_click_reverts_once(plan):
    replace(plan, "Friday", "Monday")

    with ThreadPoolExecutor() as pool:
        statuses = list(pool.map(lambda _: revert(plan, 2).status_code, range(4)))

    assert 201 in statuses
    assert max(statuses) < 500
    assert (plan.show()["version"], plan.content()) == (3, PLAN)


def test_a_revert_that_is_sent_again_spares_what_was_written_between(grace, plan):
    replace(plan, "Friday", "Monday")
    revert(plan, 2)
    replace(plan.by(grace), "Friday", "Monday")

    assert revert(plan, 2).status_code < 500
    assert (plan.show()["version"], plan.content()) == (4, PLAN.replace("Friday", "Monday"))


def test_a_revert_needs_the_right_to_edit(workspace, ada, grace, plan):
    private = Document.create(ada, "one\n", name="Budget", private=True)
    private.edit("two\n")
    replace(plan, "Friday", "Monday")

    assert revert(private.by(grace), 2).status_code == 404
    ada.grant(private.id, grace, "viewer")
    assert revert(private.by(grace), 2).status_code == 403
    for member in [workspace.person("vera", "viewer"), workspace.outside_bot("proposer")]:
        assert revert(plan.by(member), 2).status_code == 403
    assert plan.show()["version"] == private.show()["version"] == 2


def test_what_is_no_edit_cannot_be_reverted(ada, thread, plan):
    replace(plan, "Friday", "Monday")
    binary_file = Document(ada, thread.post_file("logo.bin", bytes(range(256))))

    assert "archive it" in revert(plan, 1).text
    for version in [0, -1, 3, 2**63 - 1, "two", None]:
        assert revert(plan, version).status_code in (400, 404, 422), version
    assert revert(binary_file, 1).status_code in (400, 404, 422)
    ada.post(f"{plan.path}/archive")
    assert "archived" in revert(plan, 2).text
    assert plan.show()["version"] == 2


@pytest.mark.both_databases
def test_undoing_a_turn_takes_back_its_edits_in_every_document(
    ada, grace, thread, editor, model, plan
):
    rota = Document.create(ada, "Ada\n", name="Rota")
    steps = [edit(plan, "Friday", "Monday"), edit(plan, "Monday", "Sunday", base=2)]
    turn_id = turn_making(thread.by(grace), model, *steps, edit(rota, "Ada", "Nobody"))
    replace(plan, "8080", "9090")

    undone = undo(grace, turn_id)

    assert names(undone["reverted"]) == ["Plan", "Rota"]
    assert (plan.content(), rota.content()) == (PLAN.replace("8080", "9090"), "Ada\n")
    last = plan.revisions()[-1]
    assert (last["version"], last["authorId"], last["reverts"]) == (5, grace.id, [2, 3])
    assert not last.get("actingFor")
    assert [change["undone"] for change in grace.list("activity")[0]["changes"]] == [True] * 3


def test_undoing_a_turn_keeps_an_edit_that_came_between_its_own(grace, thread, editor, model, plan):
    def after_grace(_):
        replace(plan.by(grace), "8080", "9090")
        return edit(plan, "Ask Ada", "Ask nobody", base=3)

    turn_id = turn_making(thread, model, edit(plan, "Friday", "Monday"), after_grace)

    undo(thread.member, turn_id)

    assert plan.content() == PLAN.replace("8080", "9090")


@pytest.mark.both_databases
def test_a_clash_in_one_document_leaves_the_whole_turn_as_it_is(ada, thread, editor, model, plan):
    rota = Document.create(ada, "Ada\n", name="Rota")
    calls = [edit(plan, "Friday", "Monday"), create("Minutes"), edit(rota, "Ada", "Nobody")]
    turn_id = turn_making(thread, model, Answer(*calls))
    rota.edit("Grace\n")
    before = ada.list("artifacts")

    refused = ada.send("POST", f"turns/{turn_id}/undo", {})
    command = ada.cli("activity", "undo", turn_id)

    assert (refused.status_code, refused.json()["artifactId"]) == (409, rota.id)
    assert command.returncode != 0
    assert all(word in command.stderr for word in ["Rota", "Grace", "Ada"])
    assert ada.list("artifacts") == before


@pytest.mark.both_databases
def test_a_turn_is_undone_once_however_often_it_is_asked(ada, grace, thread, editor, model, plan):
    turn_id = turn_making(thread, model, edit(plan, "Friday", "Monday"))

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(lambda _: undo(ada, turn_id), range(4)))

    replace(plan.by(grace), "Friday", "Monday")
    assert "Nothing was changed" in ada.printed("activity", "undo", turn_id)
    assert (plan.show()["version"], plan.content()) == (4, PLAN.replace("Friday", "Monday"))
    assert sorted(len(answer["reverted"]) for answer in answers) == [0, 0, 0, 1]


def test_an_undo_whose_answer_was_lost_answers_the_same_again(ada, thread, editor, model, plan):
    turn_id = turn_making(thread, model, edit(plan, "Friday", "Monday"))
    url, headers = ada.url(f"turns/{turn_id}/undo"), ada.headers | {"Idempotency-Key": "once"}

    first, second = (HTTP.post(url, headers=headers, json={}).json() for _ in range(2))

    assert names(first["reverted"]) == ["Plan"]
    assert second == first
    assert plan.show()["version"] == 3


def test_an_undo_can_be_taken_back_and_done_again(ada, thread, editor, model, plan):
    turn_id = turn_making(thread, model, edit(plan, "Friday", "Monday"))
    undo(ada, turn_id)

    revert(plan, 3)

    assert "Monday" in plan.content()
    assert not ada.list("activity")[0]["changes"][0]["undone"]
    undo(ada, turn_id)
    assert plan.content() == PLAN


def test_what_a_turn_made_is_archived_unless_someone_has_worked_on_it(ada, thread, editor, model):
    def add_to_the_first(request):
        return edit(Document(ada, request.results[0]["artifactId"]), "Draft", "Second draft")

    steps = [Answer(create("Agenda"), create("Minutes")), add_to_the_first]
    turn_id = turn_making(thread, model, *steps)
    minutes = Document(ada, model.requests[-1].results[1]["artifactId"])
    minutes.edit("Draft.\n\nAda was there.\n")

    printed = ada.printed("activity", "undo", turn_id)

    assert 'Archived "Agenda"' in printed
    assert 'Kept "Minutes"' in printed
    assert names(ada.list("artifacts")) == ["Minutes"]
    assert minutes.content() == "Draft.\n\nAda was there.\n"


def test_a_turns_proposals_are_withdrawn_or_reverted(ada, thread, scribe, model, plan):
    calls = [edit(plan, "Friday", "Monday"), edit(plan, "8080", "9090"), create("Minutes")]
    turn_id = turn_making(thread, model, Answer(*calls))
    accepted, pending, made = (result["proposalId"] for result in model.requests[-1].results)
    for proposal in [accepted, made]:
        ada.post(f"proposals/{proposal}/accept")

    undone = undo(ada, turn_id)

    assert (undone["withdrawn"], names(undone["archived"])) == ([pending], ["Minutes"])
    assert ada.get(f"proposals/{pending}")["status"] == "withdrawn"
    assert plan.content() == PLAN


def test_only_its_asker_undoes_a_turn(ada, grace, thread, editor, model, plan):
    graces = turn_making(thread.by(grace), model, edit(plan, "Friday", "Monday"))
    private = turn_making(Thread.private(ada), model)

    assert ada.refusal("POST", f"turns/{graces}/undo")[0] == 403
    assert grace.refusal("POST", f"turns/{private}/undo")[0] == 404
    assert plan.show()["version"] == 2


def test_an_asker_who_may_no_longer_edit_undoes_nothing(ada, grace, thread, editor, model, plan):
    turn_id = turn_making(thread.by(grace), model, edit(plan, "Friday", "Monday"))

    ada.patch(f"members/{grace.id}", role="viewer")

    assert grace.refusal("POST", f"turns/{turn_id}/undo")[0] == 403
    assert plan.show()["version"] == 2


def test_a_turn_at_work_must_be_stopped_first(ada, thread, editor, model, plan):
    gate = Gate()
    model.script(edit(plan, "Friday", "Monday"), Answer(gate))
    asking = thread.say("@scribe go")
    gate.wait_until_reached()
    [turn] = thread.turns()

    status, reason = ada.refusal("POST", f"turns/{turn['id']}/undo")
    assert (status, "stop it first" in reason) == (409, True)

    ada.post(f"turns/{turn['id']}/stop")
    thread.settlement(asking)
    undo(ada, turn["id"])
    assert plan.content() == PLAN


def test_an_undo_names_the_outside_calls_that_were_made(ada, thread, editor, model, plan):
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)
        ada.patch(f"bots/{editor}", connectors=["tracker"])
        model.script(edit(plan, "Friday", "Monday"), SEARCH)
        turn = Turn.making(CLOSE, thread, model)
        ada.post(f"calls/{turn.waiting()['id']}/reject")
        turn.approve().end()

        printed = ada.printed("activity", "undo", thread.settlement(turn.asking).turn_id)

        assert [call.tool for call in tracker.calls] == ["close_issue"]
    assert printed.splitlines() == [
        'Reverted its edits of "Plan", in version 3.',
        "Cannot be undone here: it called tracker__close_issue.",
    ]
