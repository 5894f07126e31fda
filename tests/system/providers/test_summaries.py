"""What is kept to stand for a thread's older messages."""

import pytest

from providers.long_thread import fill, is_summary, sum_up_or_answer
from stage.script import Answer

QUESTION = "@scribe where are we?"


def summaries(request):
    return [line["summaryOfEarlier"] for line in request.lines if "summaryOfEarlier" in line]


@pytest.mark.both_databases
def test_a_small_windows_summary_hides_nothing_from_a_large_one(ada, thread, scribe, model):
    model.otherwise = sum_up_or_answer
    thread.say("The code word is quince.")
    fill(thread, 15)
    ada.patch("models/scripted", contextTokens=4096)
    thread.ask(QUESTION)
    assert summaries(model.requests[-1]) == ["They made points."]

    ada.patch("models/scripted", contextTokens=100_000)
    thread.ask(QUESTION)

    assert summaries(model.requests[-1]) == []
    assert model.requests[-1].lines[0]["text"] == "The code word is quince."


@pytest.mark.parametrize("api", ["openai", "openai-responses"])
@pytest.mark.parametrize(
    ("written", "kept"),
    [
        (Answer(declined="I cannot help with that."), []),
        (Answer("They would", finish="filter"), []),
        (Answer("Every host except", finish="length"), ["Every host except… [cut short]"]),
    ],
    ids=["refused", "filtered", "cut"],
)
def test_a_refusal_is_no_summary_and_a_cut_one_says_so(ada, thread, scribe, model, written, kept):
    ada.patch("models/scripted", contextTokens=8000)
    model.otherwise = lambda request: written if is_summary(request) else "Done."
    fill(thread, 15)

    thread.ask(QUESTION)
    thread.ask(QUESTION)

    assert is_summary(model.requests[0])
    assert summaries(model.requests[-1]) == kept
