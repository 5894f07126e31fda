"""The `http` step."""

import json
from datetime import datetime, timedelta

import pytest

from rules.held import Held
from rules.installed import BY_HAND, SECRET, notice, step
from stage.script import Gate, Refusal
from stage.wait import eventually

AT_ONCE = {"Retry-After": "0"}


def keys(pager):
    return [post.headers["idempotency-key"] for post in pager.posts.queue]


@pytest.fixture
def send(thread, install, pager):
    """Starts a run that posts to the pager, and then takes any other steps."""

    def start(*later, body=None):
        post = step("http", id="sent", destination="pager", body=body)
        rule = install(BY_HAND | {"inputs": ["text"]}, post, *later, destinations=["pager"])
        return rule.run(thread, text='a", "admin": true')

    return start


def test_it_posts_json_with_the_secret_and_gives_the_answer(node, ada, thread, pager, send):
    pager.script(Refusal(201, '{"ticket": 7}'))
    report = notice("{{ steps.sent.status }}, ticket {{ steps.sent.body.ticket }}")

    send(report, body={"text": "{{ inputs.text }}"}).outputs()

    [delivery] = pager.posts.queue
    assert delivery.json == {"text": 'a", "admin": true'}
    assert delivery.headers["content-type"] == "application/json"
    assert delivery.headers["authorization"] == f"Bearer {SECRET}"
    assert thread.entries("chat")[0]["payload"]["text"] == "201, ticket 7"
    assert "/hook" not in json.dumps(ada.list("destinations"))
    assert not node.site.holds(SECRET)


def test_a_string_is_sent_as_text_and_a_secret_in_its_own_header(ada, pager, send):
    flags = ["--secret", "--header", "X-Token"]
    ada.cli("destination", "set", "pager", pager.url, *flags, stdin="a-second-secret\n")

    send(body="Wake up.").outputs()

    [delivery] = pager.posts.queue
    assert delivery.text == "Wake up."
    assert delivery.headers["content-type"].startswith("text/plain")
    assert delivery.headers["x-token"] == "a-second-secret"
    assert "authorization" not in delivery.headers


def test_a_long_answer_is_cut_in_the_record_and_later_steps_get_all_of_its_json(
    thread, pager, send
):
    pager.script(Refusal(200, json.dumps({"log": "x" * 2_000_000, "ticket": 7})))
    report = notice("Ticket {{ steps.sent.body.ticket }}", if_="steps.sent.body.ticket == 7")

    record, _ = send(report).outputs()

    assert thread.said() == ["Ticket 7"]
    assert (record["cut"], list(record["body"])) == (True, ["log"])
    assert 60_000 < len(record["body"]["log"]) <= 64 * 1024


def test_of_a_long_answer_that_is_not_json_later_steps_get_the_beginning(thread, pager, send):
    pager.script(Refusal(200, "x" * 200_000))

    send(notice("{{ steps.sent.cut }} {{ steps.sent.body | length }}")).outputs()

    assert thread.said() == [f"true {64 * 1024}"]


def test_passing_faults_are_retried_under_one_key(pager, send):
    pager.script(Refusal(500), Refusal(429, headers=AT_ONCE))

    [record] = send().end()["steps"]
    send().outputs()

    assert (record["status"], record["attempts"]) == ("completed", 3)
    *attempts, next_run = keys(pager)
    assert len(set(attempts)) == 1
    assert next_run not in attempts


def test_each_wait_is_longer_than_the_last(pager, send):
    pager.script(
        Refusal(503, headers=AT_ONCE), Refusal(503, headers=AT_ONCE), Refusal(503, "third")
    )
    run = send()

    def third_fault():
        steps = run.show()["steps"]
        return steps and "third" in (steps[0]["error"] or "") and steps[0]

    record = eventually(third_fault)

    waited = datetime.fromisoformat(record["until"]) - datetime.fromisoformat(record["startedAt"])
    assert waited >= timedelta(seconds=16)
    run.steer("cancel")


def test_it_gives_up_after_six_attempts_and_a_retry_keeps_the_key(pager, send):
    pager.script(*[Refusal(503, "down for lunch", AT_ONCE)] * 6)

    run = send()
    assert "down for lunch" in run.failure()
    assert pager.posts.qsize() == 6

    run.steer("retry").outputs()
    assert len(set(keys(pager))) == 1


@pytest.mark.parametrize("status", [307, 400, 403])
def test_a_refusal_is_not_retried_and_a_redirect_not_followed(pager, send, status):
    pager.script(Refusal(status, headers={"Location": f"{pager.url}/elsewhere"}))

    assert str(status) in send().failure()

    assert [delivery.path for delivery in pager.posts.queue] == ["/hook"]


@pytest.mark.parametrize("status", [200, 400])
def test_a_secret_that_is_echoed_is_not_kept(node, pager, send, status):
    pager.script(Refusal(status, f"you sent {SECRET}"))

    assert "you sent" in json.dumps(send().end())

    assert not node.site.holds(SECRET)


def test_revoking_the_grant_stops_a_retry(ada, pager, send):
    gate = Gate()
    pager.script(Held(gate, 503, AT_ONCE))
    run = send()
    gate.wait_until_reached()

    ada.delete("rules/watcher/grant")
    gate.open()

    assert "grant" in run.failure()
    assert pager.posts.qsize() == 1


@pytest.mark.both_databases
def test_only_an_admin_names_a_destination(ada, grace, pager, send):
    body = {"name": "mine", "url": pager.url}
    assert grace.send("POST", "destinations", body).status_code == 403

    ada.delete("destinations/pager")

    assert "byline destination set" in send().failure()
