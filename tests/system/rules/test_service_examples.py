"""Each shipped example that calls another service, as it is printed, against a stand-in."""

import json
from contextlib import closing
from urllib.parse import urlencode

import pytest

from rules.installed import approve
from rules.senders import alert, alert_group, bearer, github_event, pull_request
from stage.github import TOKEN, GitHub
from stage.member import accepted
from stage.script import Refusal
from stage.thread import Thread
from stage.wait import eventually

NOTHING = {"runId": None, "dropped": None}


@pytest.fixture
def github(ada):
    with closing(GitHub()) as github:
        ada.printed("destination", "set", "github", github.url, "--secret", stdin=f"{TOKEN}\n")
        yield github


def test_file_ticket_files_a_marked_message_once_and_replies_with_the_issue(
    ada, grace, thread, github, example, catch_up
):
    rule = example("file-ticket")
    message = thread.by(grace).say('The "Pay" button\nis dead.')

    ada.react(thread.say("Lunch?"), "👍")
    ada.react(message, "🎫")
    grace.react(message, ":ticket:")

    rule.firing().outputs()
    catch_up()
    link = thread.link_to(message)
    body = f'The "Pay" button\nis dead.\n\nWritten by grace and filed by ada: {link}'
    assert github.issues == [{"title": 'The "Pay" button is dead.', "body": body}]
    reply = thread.messages()[-1]
    assert (reply["text"], reply["replyTo"]) == (f"Filed as {github.page(1)}", message["id"])
    assert (len(rule.runs()), rule.dropped()) == (1, {"duplicate": 1})


def test_file_ticket_fits_any_message_to_what_github_takes(ada, thread, github, example):
    rule = example("file-ticket")
    only_a_file = thread.say("", attachments=[thread.upload("trace.txt", b"It broke.")])
    long_log = thread.say("A line of the log.\n" * 5000)

    for number, message in enumerate([only_a_file, long_log], 1):
        ada.react(message, "🎫")
        rule.firing(number).outputs()

    untitled, long = github.issues
    assert untitled["title"] == "A message with files"
    assert long["title"].startswith("A line of the log. A line")
    assert long["body"].endswith(long_log["id"])


@pytest.fixture
def rota(ada, grace):
    return ada.post("artifacts", kind="data", name="rota", content={"now": "grace"})["id"]


@pytest.fixture
def alerts(ada):
    return Thread.create(ada, "Alerts")


def notify(rule, *alerts):
    return accepted(rule.receive(json.dumps(alert_group(*alerts)).encode(), bearer(rule.secret)))


def test_page_on_call_pages_and_mentions_whoever_the_rota_names_at_the_time(
    ada, grace, rota, alerts, pager, example
):
    rule = example("page-on-call")

    notify(rule, alert("DiskFull"))
    rule.firing().outputs()
    assert notify(rule, alert("DiskFull", "resolved")) == NOTHING
    ada.post(f"artifacts/{rota}/edits", baseVersion=1, content={"now": "ada"})
    notify(rule, alert("DiskFull"), alert("NodeDown"))
    rule.firing(2).outputs()

    assert [post.json for post in pager.posts.queue] == [
        {"user": "grace", "summary": "DiskFull is firing"},
        {"user": "ada", "summary": "An alert is firing"},
    ]
    first, second = alerts.messages()
    assert first["text"] == "@grace DiskFull has been firing since 07:52 UTC."
    for member, message in [(grace, first), (ada, second)]:
        [item] = eventually(lambda member=member: member.list("inbox"))
        assert (item["kind"], item["messageId"]) == ("mention", message["id"])


def test_page_on_call_gives_no_time_of_an_alert_that_is_over(rota, alerts, pager, example):
    rule = example("page-on-call")

    notify(rule, alert("DiskFull", "resolved", since="03:15"), alert("DiskFull"))

    rule.firing().outputs()
    [text] = alerts.said()
    assert "01:15" not in text


def test_page_on_call_says_so_when_the_pager_refuses(rota, alerts, pager, example):
    rule = example("page-on-call")
    pager.script(Refusal(403))

    notify(rule, alert("DiskFull"))

    rule.firing().outputs()
    first, reply = alerts.messages()
    assert reply["text"] == "The pager could not be reached. Call grace."
    assert reply["replyTo"] == first["id"]


def test_deploy_waits_for_two_of_the_team_who_did_not_ask(workspace, ada, grace, receiver, example):
    linus = workspace.person("linus")
    ada.group("release-team", ada, grace, linus)
    ada.post("destinations", name="deployer", url=receiver.url)
    rule = example("deploy")

    grace.printed("rule", "run", "deploy", "--input", "version=1.4.0")
    run = rule.firing()
    approval = run.approval()
    assert approval["text"] == "grace asks to deploy 1.4.0."
    assert approve(grace, approval).status_code == 403
    ada.printed(
        "approval", "approve", approval["id"], "--amend", "announcement=1.4.0 is on its way."
    )
    assert (run.approval()["approvedBy"], receiver.posts.qsize()) == ([ada.id], 0)
    linus.printed("approval", "approve", approval["id"], "--revision", "1")

    run.outputs()
    assert [post.json for post in receiver.posts.queue] == [
        {"version": "1.4.0", "approvedBy": "ada, linus"}
    ]
    said = Thread.titled(ada, "Deploy 1.4.0").said_by(rule.id)
    assert said == ["1.4.0 is on its way. Approved by ada, linus."]


def test_label_pull_request_labels_by_the_changed_paths(github, example):
    rule, tests = example("label-pull-request"), [f"tests/test_{n}.py" for n in range(120)]
    github.pulls = {
        1: ["docs/logo.png"],
        2: ["README.md", "tools/src/run.py"],
        # The last is past both GitHub's usual page and the first 64 KiB of the answer.
        3: ["docs/rules.md", *tests[:98], "src/main.rs"],
        4: ["src/main.rs", *tests],
    }

    for number, paths in github.pulls.items():
        rule.deliver(pull_request("opened", number, len(paths)), github_event("pull_request"))
        rule.firing(number).outputs()

    assert github.labels == {
        1: {"documentation"},
        3: {"code", "documentation"},
        4: {"code", "large"},
    }


def test_label_pull_request_takes_githubs_default_form_and_ignores_other_events(github, example):
    rule, github.pulls = example("label-pull-request"), {1: ["src/main.rs"]}

    def deliver(event, body):
        form = urlencode({"payload": json.dumps(body)}).encode()
        headers = github_event(event) | {"Content-Type": "application/x-www-form-urlencoded"}
        return accepted(rule.deliver(form, headers))

    assert deliver("ping", {"zen": "Keep it logically awesome.", "hook_id": 1}) == NOTHING
    assert deliver("pull_request", pull_request("labeled", 1, 1)) == NOTHING
    deliver("pull_request", pull_request("synchronize", 1, 1))

    rule.firing().outputs()
    assert github.labels == {1: {"code"}}
