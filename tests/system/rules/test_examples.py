"""Each shipped example that calls no other service, from installing it to its last step."""

import pytest

from stage.script import Call
from stage.thread import Thread


@pytest.fixture
def helper(workspace, model):
    workspace.add_model(model)
    return workspace.hosted_bot("helper")


def test_triage(grace, thread, helper, model, example, catch_up):
    rule = example("triage")
    model.script("This outage is severe.")

    thread.by(grace).say("Good morning.")
    report = thread.by(grace).say("BUG: the login page is blank")

    assert thread.wait_for(lambda entry: entry["authorId"] == helper)["actingFor"] == rule.id
    assert "the login page is blank" in model.requests[0].text
    catch_up()
    assert rule.causes() == [report["id"]]


def test_unanswered_question(ada, grace, thread, example):
    rule = example("unanswered-question", 'within = "30m"', 'within = "4s"')
    answered = Thread.create(ada, "Answered")

    answered.by(grace).say("Is it live?")
    answered.say("Yes.")
    question = thread.by(grace).say("Who has the keys? ")
    thread.by(grace).say("Anyone.")

    rule.firing().outputs()
    assert rule.causes() == [question["id"]]
    assert thread.said_by(rule.id) == ["grace has waited 30 minutes for an answer."]


def test_weekly_digest(ada, thread, helper, model, example):
    thread.say("We launch on Friday.")
    model.script(Call("read_thread", threadId=thread.id), "Decided: launch on Friday.")
    rule = example("weekly-digest")
    assert rule.show()["nextRunAt"].endswith("T09:00:00.000Z")

    *_, digest = rule.run().outputs()
    rule.run().outputs()

    assert "We launch on Friday." in model.requests[1].text
    proposal = ada.get(f"proposals/{digest['proposalId']}")
    assert proposal["content"] == "Decided: launch on Friday."
    assert proposal["name"] == f"Digest of {proposal['createdAt'][:10]}"
    assert len(Thread.titled(ada, "Weekly digest").said_by(helper)) == 2


def test_release_approval(ada, grace, example):
    rule = example("release-approval")

    grace.printed("rule", "run", rule.name, "--input", "version=1.4.0")
    approval = rule.firing().approval()
    assert approval["text"] == "grace asks to release 1.4.0."
    assert grace.cli("approval", "approve", approval["id"]).returncode == 4
    ada.printed("approval", "approve", approval["id"])

    rule.firing().outputs()
    assert Thread.titled(ada, "Release 1.4.0").said_by(rule.id) == ["ada approved 1.4.0. Ship it."]


def test_incident_webhook(ada, example):
    rule, url = example("incident-webhook"), "https://git.example.com/shop/issues/7"

    def deliver(action, label):
        issue = {"title": "No checkout", "html_url": url, "labels": [{"name": label}]}
        return rule.deliver({"action": action, "issue": issue}, {"X-GitHub-Event": "issues"}).json()

    nothing = {"runId": None, "dropped": None}
    assert rule.deliver({"zen": "Hello."}, {"X-GitHub-Event": "ping"}).json() == nothing
    assert deliver("opened", "question") == nothing
    for number, action in enumerate(["labeled", "closed"], 1):
        deliver(action, "incident")
        rule.firing(number).outputs()

    said = Thread.titled(ada, "Incident: No checkout").said_by(rule.id)
    assert said == [f"{url} was labeled.", f"{url} was closed."]
