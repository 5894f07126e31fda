"""`artifact edit --file` never undoes a colleague's edit in silence."""

import pytest

from documents.document import Document

CONFLICT = 6
PLAN = "Monday\nTuesday\nWednesday\nThursday\nFriday\n"
THEIRS = PLAN.replace("Monday", "Monday: freeze")
MINE = PLAN.replace("Friday", "Friday: deploy")


@pytest.fixture
def document(ada):
    return Document.create(ada, PLAN)


def save(document, text, *flags):
    return document.member.cli("artifact", "edit", document.id, "--file", "-", *flags, stdin=text)


def test_a_file_from_before_a_colleagues_edit_needs_its_base(grace, document):
    document.by(grace).edit(THEIRS)

    refused = save(document, MINE)

    assert (refused.returncode, document.content()) == (CONFLICT, THEIRS)
    assert "grace" in refused.stderr
    assert "--base 1" in refused.stderr
    assert save(document, THEIRS.replace("Tuesday", "Tuesday: test")).returncode == 0
    assert save(document, MINE, "--base", "1").returncode == 0
    assert all(word in document.content() for word in ["freeze", "test", "deploy"])


def test_a_file_that_was_merged_once_still_lacks_the_colleagues_edit(grace, document):
    document.by(grace).edit(THEIRS)
    mine = MINE + "Saturday: watch\nSunday: rest\n"
    assert save(document, mine, "--base", "1").returncode == 0

    save(document, mine.replace("Thursday", "Thursday: rehearse"))

    assert "Monday: freeze" in document.content()


def test_what_a_colleague_added_while_accepting_your_proposal_is_theirs_too(grace, document):
    proposal = document.propose(MINE)
    grace.post(f"{proposal}/accept", content=MINE.replace("Monday", "Monday: freeze"))

    save(document, MINE.replace("Thursday", "Thursday: rehearse"))

    assert "Monday: freeze" in document.content()


def test_a_file_may_undo_your_own_edit(document):
    document.edit(THEIRS)

    assert save(document, MINE).returncode == 0
    assert document.content() == MINE
