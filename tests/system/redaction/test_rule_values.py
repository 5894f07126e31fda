"""Redaction reaches the copies that a rule keeps: amendments, comments and large values."""

import json

import pytest

from rules.installed import (
    BY_HAND,
    WEBHOOK,
    WITH_VALUE,
    Rule,
    approve,
    as_it_stands,
    definition,
    reject,
    step,
)
from stage.script import Refusal
from stage.wait import eventually


def later_reading(variable):
    """Without such a step, nothing is kept apart."""
    return step("sleep", for_="1s", if_=f"size({variable}) > 0")


ASK = step("approval", id="ok", text="Post it?", role="member", quorum=2, amend={"words": "Hi."})


def redact(admin, entry):
    admin.post(f"entries/{entry['id']}/redact")


@pytest.fixture
def run(ada, thread):
    return Rule.install(ada, **definition(BY_HAND, ASK)).run(thread)


def test_a_redacted_amendment_goes_and_its_words_cannot_be_approved(
    ada, grace, thread, run, secret, check_erased
):
    approval = run.approval()
    approve(grace, approval, texts={"words": f"Use {secret}."})

    redact(ada, thread.entries("signal.approval.amended")[0])

    check_erased()
    assert as_it_stands(ada, approval)["status"] == "pending"
    assert approve(ada, approval, revision=1).json()["code"] == "redacted"
    assert reject(ada, approval).is_success


def test_an_amendment_that_was_approved_goes_from_the_steps_output(
    ada, grace, thread, run, secret, check_erased
):
    approval = run.approval()
    approve(grace, approval, texts={"words": f"Use {secret}."})
    approve(ada, approval, revision=1)
    assert secret in run.outputs()[0]["texts"]["words"]

    redact(ada, thread.entries("signal.approval.amended")[0])

    check_erased()


def test_a_requests_texts_go_from_the_amendments_that_repeat_them(
    ada, grace, thread, secret, check_erased
):
    ask = ASK | {"amend": {"words": "Hi.", "key": "{{ inputs.value }}"}}
    run = Rule.install(ada, **definition(WITH_VALUE, ask)).run(thread, value=secret)
    approve(grace, run.approval(), texts={"words": "Hello."})

    redact(ada, thread.entries("signal.approval.requested")[0])

    check_erased()


def test_the_comments_of_an_early_approval_and_of_a_rejection_go(
    ada, grace, thread, run, secret, check_erased
):
    approval = run.approval()
    approve(grace, approval, comment=f"Use {secret}.")
    reject(ada, approval, comment=f"Not {secret}.")
    assert secret in run.end()["error"]

    for kind in ["given", "closed"]:
        redact(ada, thread.entries(f"signal.approval.{kind}")[0])

    check_erased()


def test_a_large_delivery_goes_with_its_run(ada, secret, check_erased):
    rule = Rule.install(
        ada, **definition(WEBHOOK, step("sleep", for_="1h"), later_reading("webhook.body"))
    )
    rule.deliver({"log": "x" * 2_000_000, "key": secret})

    ada.printed("audit", "redact", rule.firing().id)

    check_erased()


def test_a_text_that_is_erased_from_a_document_goes_from_a_run_that_has_read_it(
    ada, thread, secret, check_erased
):
    # The run's record has the first, and only the value that is kept apart has the second.
    notes = ada.document(f"Use {secret}.\n" + "More.\n" * 50_000 + f"Use {secret}.")
    text = definition(
        BY_HAND, step("read", id="it", artifact="notes"), ASK, later_reading("steps.it")
    )
    run = Rule.install(ada, **text).run(thread)
    run.approval()
    assert secret in run.show()["steps"][0]["output"]["content"]

    ada.post(f"artifacts/{notes}/redact", text=secret)

    check_erased()


def test_a_redacted_message_goes_from_the_run_that_a_reaction_to_it_began(
    ada, thread, secret, check_erased
):
    text = definition({"on": "signal.reaction.added"}, step("sleep", for_="1h"))
    rule, message = Rule.install(ada, **text), thread.say(f"Use {secret}.")
    ada.react(message, "👀")
    rule.firing()

    redact(ada, message)

    check_erased()


def test_a_deleted_message_goes_from_a_large_answer_that_repeats_it(
    ada, thread, receiver, secret, check_erased
):
    words = f'Use "{secret}".\n' + "More.\n" * 15_000 + "The end."
    receiver.script(Refusal(201, json.dumps({"body": words})))
    ada.post("destinations", name="tracker", url=receiver.url)
    sending = step("http", id="it", destination="tracker", body="{{ entry.payload.text }}")
    steps = [sending, ASK, later_reading("steps.it")]
    rule = Rule.install(ada, **definition({"on": "chat"}, *steps, destinations=["tracker"]))
    message = thread.say(words)
    rule.firing().approval()

    ada.delete(f"entries/{message['id']}")

    eventually(lambda: not ada.node.site.holds(secret))
    check_erased()
