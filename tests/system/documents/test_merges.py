"""The server gives the merged text and the real clashes, and a choice loses nothing else."""

import pytest

from documents.document import Document


def changed(member, base, current):
    document = Document.create(member, base)
    document.edit(current)
    return document


def sides(merge):
    return [(one.get("base"), one["current"], one["yours"]) for one in merge["conflicts"]]


def test_keeping_both_additions_to_a_list_doubles_nothing(ada):
    document = changed(ada, "- milk\n- eggs", "- milk\n- eggs\n- bread")
    yours = "- milk\n- eggs\n- tea"

    assert sides(document.merge(yours)) == [("", "- bread\n", "- tea\n")]
    merged = document.merge(yours, "both")

    assert merged["content"] == "- milk\n- eggs\n- bread\n- tea"
    assert document.show()["version"] == merged["currentVersion"] == 2


def test_where_edits_overlap_only_the_shared_line_clashes(ada):
    document = changed(ada, "one\ntwo\nthree\n", "one A\ntwo A\nthree\n")
    yours = "one\ntwo B\nthree B\n"

    assert sides(document.merge(yours)) == [("two\n", "two A\n", "two B\n")]
    assert document.merge(yours, "current")["content"] == "one A\ntwo A\nthree B\n"
    assert document.merge(yours, "yours")["content"] == "one A\ntwo B\nthree B\n"


def test_a_refused_save_lists_the_clashes_that_the_merge_does(ada):
    document = changed(ada, "one\ntwo\nthree\n", "one A\ntwo A\nthree\n")
    edit = {"baseVersion": 1, "content": "one\ntwo B\nthree B\n"}

    refusal = ada.send("POST", f"{document.path}/edits", edit).json()

    assert (refusal["code"], sides(refusal)) == ("edit_conflict", [("two\n", "two A\n", "two B\n")])
    assert refusal["conflicts"] == document.merge(edit["content"])["conflicts"]


def test_keeping_your_side_of_a_long_text_keeps_a_distant_edit(ada):
    base = "".join(f"line {number}\n" for number in range(6000))
    distant = base.replace("line 5900\n", "far away\n")
    document = changed(ada, base, distant.replace("line 9\n", "theirs\n"))

    merged = document.merge(base.replace("line 9\n", "mine\n"), "yours")

    assert merged["content"] == distant.replace("line 9\n", "mine\n")


def test_every_clash_is_listed_and_takes_its_own_choice(ada):
    def text(ending):
        return "".join(f"item {number}{ending(number)}\n-- {number}\n" for number in range(30))

    document = changed(ada, text(lambda _: ""), text(lambda _: " current"))
    choices = ["current", "yours"] * 15

    merged = document.merge(text(lambda _: " yours"), *choices)

    assert merged["content"] == text(lambda number: f" {choices[number]}")


def test_an_edit_with_other_line_endings_merges_cleanly(ada):
    document = changed(ada, "one\r\ntwo\r\nthree\r\n", "ONE\r\ntwo\r\nthree\r\n")

    document.edit("one\ntwo\nTHREE\n", base=1)

    assert document.content() == "ONE\ntwo\nTHREE\n"


def test_a_json_field_holds_one_side_and_a_list_both(ada):
    document = changed(ada, {"port": 1, "tags": ["a"]}, {"port": 2, "tags": ["a", "b"], "tls": 1})
    yours = {"port": 3, "tags": ["a", "c"]}
    both = {"baseVersion": 1, "currentVersion": 2, "content": yours, "choices": ["both", "both"]}

    conflicts = document.merge(yours)["conflicts"]

    assert [(one["path"], "holdsOne" in one) for one in conflicts] == [
        ("/port", True),
        ("/tags/1", False),
    ]
    assert ada.send("POST", f"{document.path}/merge", both).status_code == 400
    merged = document.merge(yours, "yours", "both")["content"]
    assert merged == {"port": 3, "tags": ["a", "b", "c"], "tls": 1}


@pytest.mark.parametrize(
    "asked", [{"choices": ["yours"]}, {"choices": ["yours", "yours"], "currentVersion": 2}]
)
def test_choices_must_fit_the_clashes_of_a_named_version(ada, asked):
    document = changed(ada, "one\n", "two\n")
    body = {"baseVersion": 1, "content": "three\n"} | asked

    assert ada.send("POST", f"{document.path}/merge", body).status_code == 400


def test_a_settled_merge_keeps_what_was_saved_while_it_was_being_settled(ada):
    document = changed(ada, "title\n\nend\n", "theirs\n\nend\n")
    merged = document.merge("mine\n\nend\n", "yours")
    document.edit("theirs\n\nThe End\n")

    document.edit(merged["content"], base=merged["currentVersion"])

    assert document.content() == "mine\n\nThe End\n"
