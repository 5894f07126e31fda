"""A turn ends in an answer: it reads many threads at once, and its last step is for answering."""

import pytest

from stage.pages import PageReader, pages, size
from stage.script import Answer, Call, Gate
from stage.thread import Thread

LONG_AGO = "2020-01-01T00:00:00Z"


def discuss(member, threads, messages, length):
    """Gives what was said, by the title of its thread."""
    said = {
        f"Topic {topic}": [f"Point {n} of {topic}.".ljust(length, ".") for n in range(messages)]
        for topic in range(threads)
    }
    for title, texts in said.items():
        Thread.create(member, title).say_together(*texts)
    return said


def gathered(newest_first):
    said = {}
    for page in newest_first:
        for one in page["threads"]:
            texts = [line["text"] for line in one["items"]]
            said[one["title"]] = texts + said.get(one["title"], [])
    return said


def test_a_digest_of_fifteen_threads_has_them_all_in_view(ada, thread, scribe, model):
    said = discuss(ada, threads=15, messages=8, length=150)
    reader = model.otherwise = PageReader("read_recent", since=LONG_AGO)

    assert thread.ask("@scribe write a digest").status == "completed"

    assert gathered(reader.pages) == said | {"Launch": ["@scribe write a digest"]}
    assert model.requests[-1].results == reader.pages
    assert len(model.requests) <= 3


def test_with_a_small_window_it_reads_them_a_page_at_a_time(ada, thread, scribe, model):
    ada.patch("models/scripted", contextTokens=8000)
    said = discuss(ada, threads=15, messages=8, length=150)
    reader = model.otherwise = PageReader("read_recent", since=LONG_AGO)

    assert thread.ask("@scribe write a digest").status == "completed"

    assert gathered(reader.pages) == said | {"Launch": ["@scribe write a digest"]}
    assert max(map(size, model.requests)) < 3 * 8000


@pytest.mark.both_databases
def test_recent_messages_come_once_each_and_only_from_what_the_caller_reads(workspace, ada):
    said = discuss(ada, threads=3, messages=50, length=700)
    Thread.private(ada).say_together(*["For us alone."] * 300)
    last = Thread.titled(ada, "Topic 0").say("One more.")
    said["Topic 0"].append("One more.")
    scout = workspace.outside_bot("scout")

    read = [*pages(scout, "read_recent", since=LONG_AGO)]

    assert len(read) > 1
    assert gathered(read) == said
    assert gathered(pages(scout, "read_recent", since=last["ts"]))["Topic 0"][-1] == "One more."
    assert [*pages(scout, "read_recent", since="2999-01-01T00:00:00Z")] == [
        {"threads": [], "next": None}
    ]
    for wrong in [{}, {"since": "yesterday"}, {"since": LONG_AGO, "after": "the last"}]:
        assert scout.send("POST", "tools/read_recent", wrong).status_code == 400


def busy_until_told(request):
    return Call("list_threads") if request.may_call_tools else "This is what I have."


@pytest.mark.both_formats
def test_the_last_step_is_for_answering(ada, thread, scribe, model):
    ada.patch(f"bots/{scribe}", maxSteps=3)
    model.otherwise = busy_until_told

    assert thread.ask("@scribe go").status == "completed"

    assert thread.said_by(scribe) == ["This is what I have."]
    assert [request.may_call_tools for request in model.requests] == [True, True, False]
    first, _, last = model.requests
    assert (last.tools, len(last.results)) == (first.tools, 2)
    assert "answer now" in last.lines[-1]["note"].lower()


@pytest.mark.parametrize(
    ("settings", "steps"), [({}, 16), ({"maxSteps": 1}, 1), ({"maxSteps": 18}, 18)]
)
def test_the_cap_is_a_bots_setting(workspace, thread, model, settings, steps):
    workspace.add_model(model)
    workspace.hosted_bot("scribe", **settings)
    model.otherwise = busy_until_told

    assert thread.ask("@scribe go").status == "completed"

    assert len(model.requests) == steps


def test_the_cap_is_from_one_to_a_hundred(ada, scribe):
    def status(steps):
        return ada.send("PATCH", f"bots/{scribe}", {"maxSteps": steps}).status_code

    assert [status(steps) for steps in [-1, 0, 1, 100, 101]] == [400, 400, 200, 200, 400]


@pytest.mark.both_formats
def test_a_call_in_the_last_step_is_not_made_and_the_tools_are_taken_away(
    ada, thread, scribe, model
):
    ada.patch(f"bots/{scribe}", maxSteps=2)
    create = Call("create_artifact", kind="doc", name="Minutes", content="None yet.")
    model.script(Call("search", query="zeppelin"), Answer("Let me see.", create), "Nothing.")

    assert thread.ask("@scribe go").status == "completed"

    assert (thread.said_by(scribe), ada.list("proposals")) == (["Nothing."], [])
    assert model.requests[2].tools == set()
    assert "zeppelin" in model.requests[2].text


def test_a_model_that_never_stops_calling_tools_fails_at_the_cap(ada, thread, scribe, model):
    ada.patch(f"bots/{scribe}", maxSteps=3)
    model.otherwise = Call("list_threads")

    settlement = thread.ask("@scribe go")

    assert (settlement.status, "3 steps" in settlement.reason) == ("failed", True)
    assert (len(model.requests), len(thread.entries("pi.tool_result"))) == (4, 2)


@pytest.mark.own_server
def test_steps_from_before_a_crash_count(node, ada, thread, scribe, model):
    ada.patch(f"bots/{scribe}", maxSteps=2)
    gate = Gate()
    model.script(Call("list_threads"), Answer(gate))
    model.otherwise = busy_until_told
    asking = thread.say("@scribe go")
    gate.wait_until_reached()

    node.restart()

    assert thread.settlement(asking).status == "completed"
    assert [request.may_call_tools for request in model.requests] == [True, False, False]
