"""A bot's change to something that more people read than its thread."""

import json

import pytest

from stage.script import Call
from stage.thread import Thread


@pytest.fixture
def runbook(ada):
    return ada.document("The port is Hamburg.\n", "Runbook")


@pytest.fixture
def held(ada, board, runbook, scribe, model):
    """Its path. The bot would edit directly if it were asked in the open."""
    ada.patch(f"bots/{scribe}", writePolicy="direct")
    change = {"content": "The port is Rotterdam.\n", "rationale": "Since we buy the zeppelin."}
    model.script(Call("edit_artifact", artifactId=runbook, baseVersion=1, **change))
    board.ask("@scribe change the port")
    return f"proposals/{model.requests[-1].results[0]['proposalId']}"


def all_that_is_seen_by(member, runbook, held):
    paths = ["stream", "proposals", "inbox", "audit", held, f"artifacts/{runbook}/revisions"]
    seen = [member.send("GET", path).text for path in paths]
    seen.append(member.printed("artifact", "show", "Runbook"))
    for entry in member.get("stream"):
        seen.append(json.dumps(member.get(f"entries/{entry['id']}/why")))
    return "".join(seen)


@pytest.mark.both_databases
def test_only_its_thread_sees_it_and_is_told_who_cannot(ada, grace, mallory, runbook, held):
    proposal = grace.get(held)

    assert (proposal["held"], proposal["mayRelease"]) == (True, True)
    assert proposal["disclosesTo"] == {"everyone": True, "memberIds": [mallory.id]}
    assert [item["kind"] for item in ada.list("inbox")] == ["reply", "proposal"]
    assert grace.list("inbox") == []
    assert "Rotterdam" not in all_that_is_seen_by(mallory, runbook, held)
    assert mallory.list("proposals") == mallory.list("inbox") == []
    for verb in ["release", "accept", "reject"]:
        assert mallory.send("POST", f"{held}/{verb}", {}).status_code == 404


@pytest.mark.both_databases
@pytest.mark.parametrize("verb", ["release", "accept"])
def test_a_person_discloses_the_change_and_not_its_rationale_or_thread(
    grace, mallory, board, runbook, held, verb
):
    done = grace.cli("proposal", verb, held.removeprefix("proposals/"))

    assert (done.returncode, "discloses the change" in done.stderr) == (0, True)
    shown = mallory.get(held)
    assert (shown["held"], shown["rationale"], shown.get("threadId")) == (False, None, None)
    seen = all_that_is_seen_by(mallory, runbook, held)
    assert "Rotterdam" in seen
    assert "zeppelin" not in seen
    assert board.id not in json.dumps([mallory.get("stream"), mallory.list("inbox")])
    assert board.id not in mallory.send("GET", "audit", resourceId=shown["id"]).text
    (released,) = [e for e in mallory.get("stream") if e["payload"]["type"].endswith("released")]
    assert released["authorId"] == grace.id
    assert "zeppelin" in grace.get(held)["rationale"]


def test_once_released_others_review_it_and_a_second_release_changes_nothing(
    ada, grace, mallory, runbook, held
):
    ada.patch(f"artifacts/{runbook}", reviewerIds=[mallory.id])
    assert not grace.get(held)["mayAccept"]

    assert grace.post(f"{held}/release") == grace.post(f"{held}/release")

    assert [item["text"] for item in mallory.list("inbox")] == [""]
    mallory.post(f"{held}/accept")
    assert mallory.get(f"artifacts/{runbook}")["content"] == "The port is Rotterdam.\n"


def test_a_release_asks_all_who_may_decide_where_no_reviewer_is_named(grace, mallory, held):
    grace.post(f"{held}/release")

    assert [item["kind"] for item in mallory.list("inbox")] == ["proposal"]


def test_what_a_person_edits_out_before_accepting_is_not_disclosed(grace, mallory, runbook, held):
    grace.post(f"{held}/accept", content="The port has moved.\n")

    seen = all_that_is_seen_by(mallory, runbook, held)
    assert "The port has moved." in seen
    assert "Rotterdam" not in seen


def test_a_turn_in_the_open_is_not_shown_it_or_a_released_rationale(
    ada, runbook, scribe, model, held
):
    thread = Thread.create(ada)

    def open_proposals():
        model.script(Call("read_artifact", artifactId=runbook))
        thread.ask("@scribe read it")
        return model.requests[-1].results[0]["openProposals"]

    assert open_proposals() == []
    ada.post(f"{held}/release")
    assert [proposal["rationale"] for proposal in open_proposals()] == [None]


def test_no_bot_and_no_mere_viewer_releases_it(workspace, ada, mallory, board, held):
    scout = workspace.outside_bot("scout")
    ada.grant(board.id, scout)
    ada.grant(board.id, mallory, "viewer")

    for member in [scout, mallory]:
        assert member.send("POST", f"{held}/release", {}).status_code == 403


def test_a_later_reader_of_a_document_does_not_see_what_was_proposed_in_private(
    ada, grace, scribe, model
):
    direct = Thread.direct(ada, scribe)

    def propose(call):
        model.script(call)
        direct.ask("Go on.")
        return f"proposals/{model.requests[-1].results[0]['proposalId']}"

    first = propose(Call("create_artifact", kind="doc", name="Plan", content="a", rationale="Why"))
    plan = ada.post(f"{first}/accept")["artifactId"]
    second = propose(Call("edit_artifact", artifactId=plan, baseVersion=1, content="Her pay."))
    assert not ada.get(second)["held"]

    ada.grant(plan, grace)

    assert grace.list("proposals") == grace.list("inbox") == []
    assert ada.get(second)["disclosesTo"] == {"everyone": False, "memberIds": [grace.id]}
