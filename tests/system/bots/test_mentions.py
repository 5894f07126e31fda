import pytest

from stage.script import Answer
from stage.thread import kind


@pytest.mark.both_formats
def test_a_mention_is_answered_by_the_bot_for_whoever_asked(ada, thread, scribe, model):
    ada.patch(f"bots/{scribe}", instructions="Keep the minutes.")
    model.script(Answer("Hel", "lo, ", "Ada. ✓"))

    asking = thread.say("@scribe hello")
    settlement = thread.settlement(asking)

    *_, started, answer, completed = thread.entries()
    assert kind(started) == "signal.dispatch.started"
    assert kind(completed) == "signal.dispatch.completed"
    assert answer["payload"] == {"type": "chat", "text": "Hello, Ada. ✓", "replyTo": asking["id"]}
    assert (answer["authorId"], answer["actingFor"]) == (scribe, ada.id)
    assert answer["via"] == {"kind": "runtime", "id": settlement.turn_id}
    assert settlement.bot_id == scribe

    [request] = model.requests
    assert request.body["model"] == "tiny"
    assert "Keep the minutes." in request.system
    assert [(line["author"], line["text"]) for line in request.lines] == [("ada", "@scribe hello")]
    keys = {
        "openai": ("authorization", f"Bearer {model.key}"),
        "anthropic": ("x-api-key", model.key),
    }
    assert keys[model.api] in request.headers.items()


def test_each_way_to_write_a_mention_starts_one_turn(workspace, thread, scribe, model):
    texts = ["@Scribe", "(@scribe)", "@scribe, hello", "@scribe and again @SCRIBE"]
    asking = [thread.say(text)["id"] for text in texts]
    workspace.come_to_rest(thread)

    started = thread.entries("signal.dispatch.started")
    assert [entry["payload"]["entryId"] for entry in started] == asking
    assert thread.said_by(scribe) == ["Done."] * len(texts)
    assert len(model.requests) == len(texts)


def test_what_only_looks_like_a_mention_starts_none(workspace, thread, scribe, model):
    thread.say("jane@scribe.com")
    thread.say("@scribe-dev")
    thread.say("run `@scribe`")
    thread.say("```\n@scribe\n```")
    thread.say("> @scribe said so")
    thread.say("https://example.com/@scribe")
    thread.say("@scribe", notice=True)
    thread.say(
        "@scribe", attribution={"name": "jo", "source": "slack", "ts": "2020-01-01T00:00:00Z"}
    )
    thread.member.post(f"{thread.path}/entries", type="pi.assistant", text="@scribe")
    workspace.come_to_rest(thread)

    assert thread.entries("signal.dispatch.") == []
    assert model.requests == []


def test_two_bots_in_one_message_each_answer_once(workspace, thread, scribe):
    editor = workspace.hosted_bot("editor")
    thread.say("@scribe @editor")
    workspace.come_to_rest(thread)

    assert thread.said_by(scribe) == thread.said_by(editor) == ["Done."]


def test_a_new_bot_does_not_answer_older_mentions(workspace, thread, model):
    workspace.add_model(model)
    thread.say("@scribe are you there?")
    workspace.hosted_bot("scribe")
    workspace.come_to_rest(thread)

    assert thread.entries("signal.dispatch.") == []
