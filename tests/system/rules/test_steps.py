"""The steps that write in the workspace, and how steps build on each other."""

from datetime import datetime, timedelta

import pytest

from rules.installed import BY_HAND, notice, step
from stage.thread import Thread
from stage.wait import eventually

WITH_TEXT = BY_HAND | {"inputs": ["text"]}


def test_a_thread_with_a_key_is_made_once(ada, install):
    create = step("create_thread", title="On {{ inputs.text }}", key="{{ inputs.text }}")
    rule = install(WITH_TEXT, create, notice(), create_threads=True)

    first, again, other = [rule.run(text=text).outputs()[0] for text in ["a", "a", "b"]]

    assert [made["created"] for made in (first, again, other)] == [True, False, True]
    assert first["threadId"] == again["threadId"] != other["threadId"]
    assert [thread["title"] for thread in ada.list("threads")] == ["On a", "On b"]
    assert Thread(ada, first["threadId"]).said_by(rule.id) == ["Noted.", "Noted."]


def test_a_title_from_elsewhere_is_made_to_fit(ada, install):
    create = step("create_thread", title="{{ inputs.text }}", key="{{ inputs.text }}")

    install(WITH_TEXT, create, create_threads=True).run(text="a\nb" + "é" * 300).outputs()

    assert [thread["title"] for thread in ada.list("threads")] == ["a b" + "é" * 197]


def test_a_step_with_no_thread_to_go_to_says_so(install):
    assert "give the step a `thread`" in install(BY_HAND, notice()).run().failure()


def test_a_title_that_two_threads_share_is_refused(ada, thread, install):
    Thread.create(ada, "Launch")

    run = install(BY_HAND, notice(thread="Launch"), threads="any").run()

    assert "more than one thread" in run.failure()


def test_what_it_creates_is_a_proposal_by_default(ada, thread, install):
    create = step("create", kind="data", name="n", content={"said": ["{{ inputs.text }}", 1]})
    rule = install(WITH_TEXT, create)

    [output] = rule.run(thread, text='a "quote"').outputs()

    proposal = ada.get(f"proposals/{output['proposalId']}")
    assert (proposal["authorId"], proposal["threadId"]) == (rule.id, thread.id)
    assert proposal["content"] == {"said": ['a "quote"', 1]}
    assert "actingFor" not in proposal
    assert ada.list("artifacts") == []


@pytest.mark.parametrize("direct", [True, False], ids=["direct", "proposed"])
@pytest.mark.parametrize(
    ("kind", "before", "change", "after"),
    [
        ("doc", "a", {"append": "{{ inputs.text }}"}, "a\nnew"),
        ("doc", "a", {"content": "{{ inputs.text }}"}, "new"),
        ("doc", "a b", {"edits": [{"old": "b", "new": "{{ inputs.text }}"}]}, "a new"),
        (
            "data",
            [1],
            {"patch": [{"op": "add", "path": "/-", "value": "{{ inputs.text }}"}]},
            [1, "new"],
        ),
    ],
    ids=["append", "content", "edits", "patch"],
)
def test_each_form_of_edit(ada, install, direct, kind, before, change, after):
    artifact = ada.post("artifacts", kind=kind, name="log", content=before)["id"]
    edit = step("edit", artifact="log", **change)

    [output] = install(WITH_TEXT, edit, direct=[kind] if direct else []).run(text="new").outputs()

    if not direct:
        assert ada.get(f"artifacts/{artifact}")["content"] == before
        ada.post(f"proposals/{output['proposalId']}/accept")
    assert ada.get(f"artifacts/{artifact}")["content"] == after


@pytest.mark.both_databases
def test_runs_that_append_at_once_lose_nothing(ada, thread, install):
    document = ada.document("")
    append = step("edit", artifact=document, append="{{ entry.payload.text }}\n")
    rule = install({"on": "chat"}, append, direct=["doc"])
    lines = [f"line {number}" for number in range(10)]

    thread.say_together(*lines)

    eventually(lambda: [run["status"] for run in rule.runs()] == ["completed"] * len(lines))
    assert sorted(ada.get(f"artifacts/{document}")["content"].splitlines()) == lines


def test_suggest_mode_makes_a_direct_edit_a_proposal(ada, install):
    edit = step("edit", artifact=ada.document("a"), append="b")

    run = install(BY_HAND, edit, direct=["doc"]).run(Thread.create(ada, suggest=True))

    assert run.outputs()[0]["outcome"] == "proposed"


def test_a_step_has_a_condition_and_earlier_outputs(ada, thread, install):
    rule = install(
        BY_HAND,
        step("create", id="made", kind="doc", name="minutes", content="a"),
        notice("proposed", id="told", if_="steps.made.outcome == 'proposed'"),
        step("edit", id="edited", artifact="{{ steps.made.artifactId }}", append="b"),
        notice("v{{ steps.edited.version }}", if_="!has(steps.told)"),
        direct=["doc"],
    )

    ended = rule.run(thread).end()

    statuses = [record["status"] for record in ended["steps"]]
    assert statuses == ["completed", "skipped", "completed", "completed"]
    assert thread.said_by(rule.id) == ["v2"]


def test_a_sleep_lasts_its_time(thread, install):
    rule = install(BY_HAND, step("sleep", for_="1s"), notice())

    slept, _ = rule.run(thread).end()["steps"]

    lasted = datetime.fromisoformat(slept["endedAt"]) - datetime.fromisoformat(slept["startedAt"])
    assert lasted >= timedelta(seconds=1)
    assert thread.said_by(rule.id) == ["Noted."]
