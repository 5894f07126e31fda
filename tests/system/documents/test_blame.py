"""A line belongs to whoever wrote its words."""

import pytest

from documents.document import Document
from rules.installed import BY_HAND, Rule, definition, step
from stage.script import Call

FRIDAY = "Deploy on Friday."


def test_adding_after_a_last_line_with_no_newline_does_not_take_it(ada, grace):
    document = Document.create(ada, FRIDAY)

    document.by(grace).edit(f"{FRIDAY}\nThen rest.")

    assert document.blame() == [(FRIDAY, ada.id), ("Then rest.", grace.id)]
    first, second = ada.printed("artifact", "blame", document.id).splitlines()[-2:]
    assert "ada" in first
    assert "grace" in second


def test_an_addition_that_ends_like_the_last_line_does_not_swap_their_authors(ada, grace):
    first = "Staging\n- [x] checked"
    document = Document.create(ada, first)

    document.by(grace).edit(f"{first}\nProduction\n- [x] checked")

    assert document.authors() == [ada.id, ada.id, grace.id, grace.id]


def test_a_bot_that_adds_a_line_has_only_that_line(workspace, ada, thread, model):
    workspace.add_model(model)
    bot = workspace.hosted_bot("scribe", writePolicy="direct")
    document = Document.create(ada, FRIDAY)
    edits = [{"old": FRIDAY, "new": f"{FRIDAY}\nTell support."}]
    model.script(Call("edit_artifact", artifactId=document.id, baseVersion=1, edits=edits))

    thread.ask("@scribe add a step")

    assert document.authors() == [ada.id, bot]


@pytest.mark.parametrize("addition", ["Logged.", "\nLogged."])
def test_a_rules_append_is_a_line_of_its_own(ada, addition):
    document = Document.create(ada, FRIDAY)
    append = step("edit", artifact=document.id, append=addition)
    rule = Rule.install(ada, **definition(BY_HAND, append, direct=["doc"]))

    rule.run().outputs()

    assert document.blame() == [(FRIDAY, ada.id), ("Logged.", rule.id)]


@pytest.mark.parametrize(("before", "after"), [("\r\n", "\n"), ("\n", "\r\n")])
def test_an_edit_that_changes_line_endings_takes_only_the_line_that_it_rewords(
    ada, grace, before, after
):
    document = Document.create(ada, before.join(["one", "", "two", "three", ""]))

    document.by(grace).edit(after.join(["one", "", "TWO", "three", ""]))

    assert document.authors() == [ada.id, ada.id, grace.id, ada.id]
    diff = ada.get(f"{document.path}/diff")["diff"].splitlines()[2:]
    assert [line for line in diff if line.startswith(("+", "-"))] == ["-two", "+TWO"]


def test_an_accepters_line_is_theirs_though_the_same_stands_elsewhere(ada, grace):
    document = Document.create(ada, "TODO\nplan\n")
    proposal = document.by(grace).propose("TODO\nplan\nship\nend\n")

    ada.post(f"{proposal}/accept", content="TODO\nplan\nship\nend\nTODO\nship\n")

    assert document.authors() == [ada.id, ada.id, grace.id, grace.id, ada.id, ada.id]


def test_settling_a_proposals_conflict_leaves_each_line_with_its_writer(workspace, ada, grace):
    alan, document = workspace.person("alan"), Document.create(ada, "- milk\n- eggs")
    proposed = "- milk\n- eggs\n- tea"
    proposal = document.by(grace).propose(proposed)
    document.by(alan).edit("- milk\n- eggs\n- bread")

    merged = document.merge(proposed, "both")
    ada.post(f"{proposal}/accept", baseVersion=2, content=merged["content"])

    assert document.authors() == [ada.id, ada.id, alan.id, grace.id]
