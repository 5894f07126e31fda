"""A thought that a server leaves at the start of the answer's text."""

import pytest

from providers.long_thread import fill, is_summary
from stage.script import Answer, Call, Gate


@pytest.mark.parametrize("tag", ["think", "thinking", "thought"])
def test_it_is_not_posted_and_wakes_nobody(workspace, thread, scribe, model, tag):
    workspace.hosted_bot("deployer")
    model.script(Answer(*f"\n<{tag}>Ask @deployer? No.</{tag}>\n\nAll is well."))

    thread.say("@scribe is all well?")
    workspace.come_to_rest(thread)

    assert thread.said()[1:] == ["All is well."]
    assert len(model.requests) == 1


def test_it_is_not_streamed(thread, scribe, model):
    model.script(Answer("<thi", "nk>Ask @deployer?", " No.</th", "ink>All is", " well.", Gate()))
    drafts = []

    with thread.follow(drafts="true") as events:
        thread.say("@scribe is all well?")
        for draft in (data for name, data in events if name == "draft"):
            drafts.append(draft["text"])
            if draft["text"].endswith("well."):
                break

    assert "".join(drafts) == "All is well."


def test_it_is_not_logged_beside_a_call(thread, scribe, model):
    model.script(Answer("<think>A private doubt.</think>Looking.", Call("list_threads")))

    assert thread.ask("@scribe look").status == "completed"

    assert [entry["payload"]["text"] for entry in thread.entries("pi.assistant")] == ["Looking."]


def test_one_that_never_ends_is_no_answer(thread, scribe, model):
    model.script(Answer("<think>Ask @deployer? Well,", finish="length"))

    assert thread.ask("@scribe is all well?").status == "failed"

    assert thread.said_by(scribe) == []


@pytest.mark.parametrize("text", ["Write <think>it</think> so.", "<thinker> is a tag.", "<th"])
def test_text_that_only_looks_like_one_is_kept(thread, scribe, model, text):
    model.script(Answer(*text))

    thread.ask("@scribe how?")

    assert thread.said_by(scribe) == [text]


@pytest.mark.parametrize(
    ("verdict", "status"),
    [("<think></think>YES", "completed"), ("<think>YES? Hardly.</think>\nNO", "skipped")],
)
def test_an_ambient_judge_is_heard_after_it(ada, thread, scribe, model, verdict, status):
    ada.patch(f"bots/{scribe}", trigger="ambient", ambientModel="scripted", pauseSeconds=0)
    model.script(verdict)

    assert thread.ask("Does anyone know?").status == status


def test_it_is_no_part_of_a_summary(ada, thread, scribe, model):
    ada.patch("models/scripted", contextTokens=8000)
    fill(thread, 20)
    summary = "<think>How dull.</think>They made points."
    model.otherwise = lambda request: summary if is_summary(request) else "Done."

    thread.ask("@scribe where are we?")

    assert model.requests[-1].lines[0] == {"summaryOfEarlier": "They made points."}
