"""Proposals and revisions say what was really done."""

from documents.document import Document


def show(member, proposal):
    return member.printed("proposal", "show", proposal.removeprefix("proposals/"))


def test_a_proposal_of_which_nothing_was_applied_claims_no_version(ada, grace):
    document = Document.create(ada, "one\n")
    proposal = document.by(grace).propose("two\n")
    document.edit("two\n")

    printed = ada.printed("proposal", "accept", proposal.removeprefix("proposals/"))

    assert "changed nothing" in printed
    assert "changed nothing" in show(ada, proposal)
    assert ada.get(proposal)["changedNothing"]
    assert "acceptedDiff" not in ada.get(proposal)
    assert [revision["authorId"] for revision in document.revisions()] == [ada.id, ada.id]


def test_an_amended_proposal_shows_what_was_applied(ada, grace):
    document = Document.create(ada, "one\n")
    proposal = document.by(grace).propose("one\nproposed words\n")

    ada.post(f"{proposal}/accept", content="one\namended words\n")

    detail = ada.get(proposal)
    assert (detail["amended"], detail["changedNothing"]) == (True, False)
    assert "+amended words" in detail["acceptedDiff"]
    assert "+proposed words" in detail["diff"]
    assert "+amended words" in show(ada, proposal)
    assert "+proposed words" not in show(ada, proposal)


def test_history_marks_a_restore_however_long_it_is(ada):
    document = Document.create(ada, "1\n")
    for version in range(1, 55):
        document.edit(f"{version + 1}\n", base=version)

    ada.post(f"{document.path}/restore", version=37, baseVersion=55)

    assert [one.get("restoredFrom") for one in document.revisions()] == [None] * 55 + [37]
    last = ada.printed("artifact", "log", document.id).splitlines()[-1].split()
    assert (last[0], last[-1]) == ("56", "37")
