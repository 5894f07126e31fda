"""Texts with too many lines to compare one by one are still merged, blamed and shown rightly."""

import pytest

from documents.document import Document
from stage.workspace import Workspace

HALF = 560_000
FILLER = "\n" * HALF


def text(first="one", second="two"):
    return f"{FILLER}{first}\na\nb\nc\n{second}\n{FILLER}"


@pytest.fixture(scope="module")
def people(shared_node):
    workspace = Workspace(shared_node)
    return workspace.ada, workspace.person("grace")


@pytest.fixture(scope="module")
def notes(people):
    """Each has changed a line of the first version, Grace before Ada."""
    ada, grace = people
    notes = Document.create(ada, text())
    notes.by(grace).edit(text(first="ONE"), base=1)
    notes.edit(text(second="TWO"), base=1)
    return notes


def test_edits_in_different_places_are_merged(notes):
    is_merged = notes.content() == text("ONE", "TWO")
    assert is_merged


def test_edits_at_its_two_ends_are_merged(people):
    notes = Document.create(people[0], f"one\n{FILLER * 2}two\n")

    notes.edit(f"ONE\n{FILLER * 2}two\n", base=1)
    edit = {"baseVersion": 1, "edits": [{"old": "two", "new": "TWO"}]}
    status = notes.member.send("POST", f"{notes.path}/edits", edit).status_code

    assert status == 201
    is_merged = notes.content() == f"ONE\n{FILLER * 2}TWO\n"
    assert is_merged


def test_a_diff_has_only_the_change_and_its_line_numbers(notes):
    diff = notes.member.get(f"{notes.path}/diff", **{"from": 1, "to": 2})["diff"]

    heading = f"@@ -{HALF - 2},7 +{HALF - 2},7 @@"
    assert diff.splitlines()[2:] == [heading, *[" "] * 3, "-one", "+ONE", " a", " b", " c"]


def test_blame_gives_each_line_to_its_author(notes, people):
    ada, grace = people

    spans = ada.list(f"{notes.path}/blame")

    assert [(one["line"], len(one["lines"]), one["version"], one["authorId"]) for one in spans] == [
        (1, HALF, 1, ada.id),
        (HALF + 1, 1, 2, grace.id),
        (HALF + 2, 3, 1, ada.id),
        (HALF + 5, 1, 3, ada.id),
        (HALF + 6, HALF, 1, ada.id),
    ]


def test_a_conflict_has_only_the_line_that_both_changed(notes):
    asked = {"baseVersion": 1, "currentVersion": 3, "choices": ["yours"]}

    merge = notes.member.post(f"{notes.path}/merge", content=text(first="uno"), **asked)

    [conflict] = merge["conflicts"]
    sides = [conflict[side] for side in ["base", "current", "yours"]]
    assert (conflict["line"], sides) == (HALF + 1, ["one\n", "ONE\n", "uno\n"])
    is_merged = merge["content"] == text("uno", "TWO")
    assert is_merged


def test_the_end_of_a_huge_list_is_shown_as_it_was_typed_beside_texts_that_are_rendered(people):
    count = 400_000

    huge, small = people[0].post("render", texts=["- <\n" * count, "- a"])["items"]

    head, _, rest = huge.partition("<pre><code>")
    is_as_typed = rest == "- &lt;\n" * (count - head.count("<li>")) + "</code></pre>\n"
    assert is_as_typed, rest[:100]
    assert small.split() == ["<ul>", "<li>a</li>", "</ul>"]
