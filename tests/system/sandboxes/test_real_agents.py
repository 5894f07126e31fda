"""The real `pi`, and the real Claude Code through its ACP adapter. Only their model is scripted."""

import json
import time
from dataclasses import replace

import pytest

from stage.agents import PI
from stage.repository import git
from stage.sandbox import HOLD, Run, define
from stage.script import Answer, Call, Gate, Refusal
from stage.thread import kind

pytestmark = pytest.mark.timeout(300)


def test_a_delegated_fix_is_mirrored_handed_over_answered_pushed_and_metered(
    workspace, ada, grace, thread, scribe, model, agent, coder, repository, origin
):
    define(ada, "app", repository=origin, **agent.settings)
    ada.patch(f"bots/{scribe}", tools=["delegate_task"])
    model.script(
        Call("delegate_task", environment="app", task="Mend the greeting."),
        "It has started.",
        "The greeting is mended.",
    )
    last_words = Gate()
    coder.script(
        Answer(agent.shell("sed -i s/helo/hello/ greeting.txt; cat greeting.txt"), usage=(700, 30)),
        Answer(last_words, "I added the missing letter.", usage=(900, 50)),
    )

    thread.by(grace).say("@scribe have the greeting mended")
    run = Run.under(thread)
    assert last_words.reached.wait(200), run.payloads()
    result = run.child.wait_for(lambda entry: kind(entry) == "pi.tool_result")
    assert "hello" in result["payload"]["text"]
    assert (result["authorId"], result["actingFor"]) == (scribe, grace.id)
    assert result["via"]["kind"] == "run"
    assert run.show()["status"] == "running"
    last_words.open()

    assert run.report() == "I added the missing letter."
    (call,) = run.payloads("pi.tool_call")
    assert "s/helo/hello/" in call["arguments"]
    assert thread.settlement(run.handovers()[0]).status == "completed"
    answer = thread.entries("chat")[-1]
    assert answer["payload"]["text"] == "The greeting is mended."
    assert (answer["authorId"], answer["actingFor"]) == (scribe, grace.id)
    assert "I added the missing letter." in model.requests[-1].text

    branch = f"byline/{run.id}"
    assert run.show()["patch"]["branch"] == branch
    assert model.requests[-1].lines[-1]["childRun"]["branch"] == branch
    assert (repository.read(branch), repository.read("main")) == ("hello\n", "helo\n")
    assert git(repository.bare, "diff", "--name-only", "main", branch) == "greeting.txt\n"
    credit = git(repository.bare, "log", "-1", "--format=%an, %b", branch)
    assert credit.strip() == "scribe, I added the missing letter.\n\nActing-for: grace"

    assert all(coder.key in json.dumps(request.headers) for request in coder.requests)
    usage = {item["threadId"]: item for item in ada.list("usage", groupBy="thread")}[run.child.id]
    assert usage["inputTokens"] == 1600
    # Claude Code's request for a title costs a token.
    assert usage["outputTokens"] in (80, 81)
    if agent.protocol == "acp":
        assert [granted["granted"] for granted in run.payloads("pi.permission")] == [True]
        assert "anthropic-beta" in coder.requests[0].headers


def test_a_follow_up_goes_on_with_the_session_only_for_the_same_principal(
    ada, grace, thread, agent, coder
):
    define(ada, "app", **agent.settings)
    coder.script("Noted.", "It was that fruit.", "I do not know.")
    first = Run.start(thread, "The word is quince.", "app")
    assert first.report() == "Noted."

    assert first.follow_up(ada, "What was the word?").report() == "It was that fruit."
    assert "The word is quince." in coder.requests[-1].text
    said = [message["text"] for message in first.payloads("pi.assistant")]
    assert said == ["Noted.", "It was that fruit."]

    assert first.follow_up(grace, "Tell me too.").report() == "I do not know."
    assert "The word is quince." in coder.requests[-1].text
    assert "that fruit" not in coder.requests[-1].text


def test_a_fix_a_pull_request_a_reviewers_follow_up_and_a_correction_in_mid_run(
    ada, grace, thread, agent, coder, repository, origin
):
    define(ada, "app", repository=origin | {"pullRequest": "github"}, **agent.settings)
    commit = "git commit --quiet --all --message"
    coder.script(agent.shell(f"echo hello >greeting.txt; {commit} 'Spell hello'"), "Mended.")
    first = Run.start(thread, "Mend the greeting.", "app")
    first.report()
    (pull,) = repository.pulls
    assert (pull.head, pull.title) == (first.branch, "Spell hello")

    def sets_the_timeout(request):
        seconds = 30 if "Make it 30 seconds." in request.text else 5
        return agent.shell(f"echo {seconds} >timeout; git add timeout; {commit} 'Add a timeout'")

    coder.script(agent.shell(f"cat greeting.txt; {HOLD}"), sets_the_timeout, "Added.")
    second = replace(first.follow_up(grace, "Also add a timeout."), child=first.child.by(grace))
    while not (second.folder / "home/token").exists():
        assert not second.show()["handedOver"], second.payloads()
        time.sleep(0.05)
    second.steer("Make it 30 seconds.")
    (second.folder / "home/go").touch()

    assert second.report() == "Added."
    assert repository.subjects(first.branch) == ["Spell hello", "Add a timeout"]
    assert repository.read(first.branch) == "hello\n"
    assert repository.read(first.branch, "timeout") == "30\n"
    assert repository.pulls == [pull]
    assert second.show()["patch"]["pullRequest"] == repository.page(1)
    assert len(ada.list("runs")) == 2


def test_a_refused_key_fails_the_run_with_the_cause(ada, thread, agent, coder):
    define(ada, "app", **agent.settings)
    coder.otherwise = Refusal(401, f"Incorrect API key provided: {coder.key}")

    run = Run.start(thread, "Say hello.", "app")

    failure = run.failure()
    assert failure["class"] == "auth"
    assert "401" in failure["message"]
    assert coder.key not in json.dumps(run.payloads())


@pytest.mark.parametrize("agent", [PI], ids=["pi"], indirect=True)
def test_pi_also_works_with_a_model_in_anthropics_format(workspace, ada, thread, agent, coder):
    workspace.add_model(coder, "other", api="anthropic")
    define(ada, "app", **agent.settings | {"model": "other"})

    assert Run.start(thread, "Say that it is done.", "app").report() == "Done."
    assert coder.requests[0].headers["x-api-key"] == coder.key
