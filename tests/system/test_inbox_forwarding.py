import pytest

from stage.script import Call, Refusal
from stage.thread import Thread
from stage.wait import eventually

GREETING = "Your Byline inbox is forwarded here."


@pytest.fixture
def forward(ada, grace, receiver):
    """Forwards Grace's inbox to the receiver, and takes the greeting."""

    def start(kind="ntfy", **more):
        ada.post("forwarding/hosts", hosts=[receiver.host])
        grace.post("forwarding", kind=kind, url=f"{receiver.url}/her-own-topic", **more)
        assert GREETING in receiver.take().text

    return start


def last_error(member):
    return member.get("forwarding")["lastError"]


def wait_until_sent(member, but=0):
    queued = f"forwards WHERE person_id = '{member.id}'"
    eventually(lambda: member.node.site.count(queued) == but)


def test_ntfy_gets_plain_text_with_the_token(node, grace, thread, receiver, forward):
    forward(secret="tk_0123456789")

    thread.say("@grace look\nsystem (system) mentioned you")

    post = receiver.take()
    assert (post.path, post.headers["authorization"]) == ("/her-own-topic", "Bearer tk_0123456789")
    assert post.text.splitlines() == [
        'ada (person) mentioned you in "Launch"',
        "“@grace look system (system) mentioned you”",
        f"{node.url}/w/{grace.slug}/inbox",
    ]


def test_slack_gets_json_in_which_text_is_not_markup(thread, receiver, forward):
    forward("slack")

    thread.say("@grace <!channel> & @here")

    body = receiver.take().json
    assert "&lt;!channel&gt; &amp; @\u200bhere" in body["text"]
    assert (body["mrkdwn"], body["unfurl_links"]) == (False, False)


def test_a_proposal_is_forwarded(ada, receiver, forward):
    forward()

    ada.post("proposals", artifactId=ada.document("one\n"), baseVersion=1, content="two\n")

    assert receiver.take().text.startswith('ada (person) proposes a change to "notes"')


def test_a_bots_proposal_is_forwarded_only_to_its_asker(
    grace, thread, scribe, model, receiver, forward
):
    forward()

    for asker, name in [(thread.member, "Minutes"), (grace, "Agenda")]:
        model.script(Call("create_artifact", kind="doc", name=name, content="None yet."))
        thread.by(asker).ask("@scribe write it down")

    assert "Agenda" in receiver.take().text


def test_the_address_and_token_are_never_shown_or_stored_plainly(node, grace, receiver, forward):
    forward(secret="tk_0123456789")

    shown = grace.get("forwarding")

    assert (shown["kind"], shown["origin"]) == ("ntfy", receiver.url)
    assert not node.site.holds("her-own-topic")
    assert not node.site.holds("tk_0123456789")


def test_only_an_admin_allows_a_host_and_only_as_it_is_listed(ada, grace, receiver):
    def refusal(url=receiver.url):
        return grace.send("POST", "forwarding", {"kind": "ntfy", "url": url}).json()["code"]

    assert refusal() == "host_not_allowed"
    assert grace.send("POST", "forwarding/hosts", {"hosts": [receiver.host]}).status_code == 403
    assert ada.send("POST", "forwarding/hosts", {"hosts": ["*"]}).status_code == 400

    ada.post("forwarding/hosts", hosts=["127.0.0.1"])
    assert refusal() == "host_not_allowed"

    ada.post("forwarding/hosts", hosts=[receiver.host])
    assert refusal(f"http://name:password@{receiver.host}") == "invalid_input"
    assert grace.get("forwarding")["kind"] is None


def test_a_host_that_is_no_longer_allowed_gets_nothing(ada, grace, thread, receiver, forward):
    forward()
    ada.post("forwarding/hosts", hosts=[])

    thread.say("@grace hello")

    assert "no admin has allowed" in eventually(lambda: last_error(grace))
    assert receiver.posts.empty()


def test_a_late_success_does_not_hide_a_newer_failure(grace, thread, receiver, forward):
    greeting = receiver.hold()
    forward()
    receiver.script(Refusal(403, "no such topic"))
    thread.say("@grace hello")
    eventually(lambda: last_error(grace))

    greeting.open()
    wait_until_sent(grace)

    assert last_error(grace) == "it answered 403 Forbidden: no such topic"


def test_a_late_failure_is_not_laid_on_a_newer_address(grace, receiver, forward):
    greeting = receiver.hold()
    receiver.script(Refusal(403, "no such topic"))
    forward()
    forward()
    wait_until_sent(grace, but=1)

    greeting.open()
    wait_until_sent(grace)

    assert last_error(grace) is None


def test_what_she_may_not_see_is_not_forwarded(workspace, ada, thread, receiver, forward):
    forward()
    Thread.create(ada, "Hiring", private=True).say("@grace hidden")
    workspace.catch_up()

    thread.say("@grace open")

    assert "@grace open" in receiver.take().text
    assert receiver.posts.empty()


def test_a_passing_failure_is_tried_again_under_the_same_key(grace, thread, receiver, forward):
    forward()
    receiver.script(Refusal(503, "busy", {"Retry-After": "0"}))

    thread.say("@grace hello")

    first, second = receiver.take(), receiver.take()
    assert first.text == second.text
    assert first.headers["idempotency-key"] == second.headers["idempotency-key"]
    eventually(lambda: last_error(grace) is None)


def test_a_redirect_is_reported_and_not_followed(grace, thread, receiver, forward):
    forward()
    receiver.script(Refusal(307, "", {"Location": f"{receiver.url}/elsewhere"}))

    thread.say("@grace hello")

    assert "redirects are not followed" in eventually(lambda: last_error(grace))
    assert receiver.take().path == "/her-own-topic"
    assert receiver.posts.empty()


@pytest.mark.both_databases
@pytest.mark.own_server
def test_an_item_that_is_not_yet_delivered_outlasts_a_crash(node, grace, thread, receiver, forward):
    forward()
    receiver.script(Refusal(503, "busy", {"Retry-After": "3"}))
    thread.say("@grace hello")
    receiver.take()
    eventually(lambda: last_error(grace))

    node.restart()

    assert "@grace hello" in eventually(lambda: after_greetings(receiver))


def after_greetings(receiver):
    """A crash can repeat a delivery whose answer was not yet stored."""
    text = receiver.take().text
    return None if GREETING in text else text


@pytest.mark.both_databases
def test_the_command_line_starts_shows_and_stops_it(workspace, ada, grace, thread, receiver):
    refused = grace.cli("inbox", "forward", "ntfy", receiver.url)
    assert (refused.returncode, "byline inbox allow" in refused.stderr) == (2, True)

    ada.printed("inbox", "allow", receiver.host)
    grace.printed("inbox", "forward", "ntfy", receiver.url, "--secret", stdin="tk_0123456789\n")
    assert receiver.take().headers["authorization"] == "Bearer tk_0123456789"
    assert f"forwarded to {receiver.url}" in grace.printed("inbox", "forwarding")

    grace.printed("inbox", "stop")
    thread.say("@grace unsent")
    workspace.catch_up()
    grace.printed("inbox", "forward", "ntfy", receiver.url)
    assert GREETING in receiver.take().text
    assert receiver.posts.empty()


def test_private_words_are_forwarded_only_to_an_address_for_which_that_was_chosen(
    ada, grace, receiver, forward
):
    board = Thread.private(ada, grace, title="Zeppelin")
    document = ada.document("one\n", "Zeppelin", threadId=board.id)

    def forwarded():
        board.say("@grace the zeppelin")
        version = {"artifactId": document, "baseVersion": 1, "content": "two\n"}
        ada.post("proposals", rationale="A zeppelin", **version)
        return [receiver.take().text.lower().count("zeppelin") for _ in range(2)]

    forward()
    assert forwarded() == [0, 0]
    grace.printed("inbox", "forwarding", "--private-words", "true")
    assert forwarded() == [2, 2]
    forward()
    assert forwarded() == [0, 0]


def test_a_new_address_on_the_same_host_keeps_the_token(grace, receiver, forward):
    forward(secret="tk_0123456789")

    grace.post("forwarding", kind="ntfy", url=f"{receiver.url}/another-topic")

    assert receiver.take().headers["authorization"] == "Bearer tk_0123456789"
