"""One member's slow reads hold up only that member, and only while they still want them."""

import json
from contextlib import ExitStack, contextmanager

import pytest

from bad_input import wire
from fairness.slow_kinds import slow_artifact
from rules.installed import definition, notice
from stage.member import HTTP

# It would replay each second of many years, so it takes all the 20 s that a preview may.
EVERY_SECOND = definition({"schedule": "* * * * * *"}, notice(thread="Launch"))
ENDLESS_PREVIEW = {"source": json.dumps(EVERY_SECOND), "since": "2000-01-01T00:00:00Z"}

# More than there are threads to read. Two at a time, a slow check for each takes 48 s.
REQUESTS = 48


@contextmanager
def pending(member, path, body):
    """Many such requests, over several of a member's keys. They are abandoned after the block."""
    keys = [member.with_token(member.post("keys", name="tab")["key"]) for _ in range(12)]
    content = json.dumps(body, separators=(",", ":")).encode()
    with ExitStack() as stack:
        connections = [stack.enter_context(wire.connect(member)) for _ in range(REQUESTS)]
        for connection, key in zip(connections, keys * (REQUESTS // len(keys)), strict=True):
            connection.sendall(wire.head(key, "POST", path, len(content)) + content)
        yield connections


def check_others_are_served(node, other, thread):
    for _ in range(3):
        assert HTTP.get(f"{node.url}/readyz").status_code == 200
        said = thread.by(other).say("Meanwhile.")
        assert thread.by(other).entries()[-1] == said
    other.list("search", q="meanwhile")


@pytest.mark.both_databases
def test_others_are_answered_before_any_of_a_members_long_previews(node, ada, grace, thread):
    with pending(ada, "rule-drafts/preview", ENDLESS_PREVIEW) as previews:
        check_others_are_served(node, grace, thread)

        assert not any(map(wire.has_answer, previews))


def test_slow_checks_hold_up_nobody_else_and_are_dropped_once_abandoned(node, ada, grace, thread):
    # This body is not so large that it would wait for the member's other large ones.
    slow = slow_artifact(ada, "alternatives", items=32_000)

    with pending(ada, "artifacts", slow) as checks:
        check_others_are_served(node, grace, thread)

        assert not all(map(wire.has_answer, checks))

    # If they went on, this would wait behind them for longer than the client does.
    assert len(ada.list("artifacts")) < REQUESTS / 2


@pytest.mark.postgres
@pytest.mark.timeout(120)
def test_a_preview_outlasts_the_time_that_postgres_lets_a_transaction_idle(ada):
    url = ada.url("rule-drafts/preview")

    answer = HTTP.post(url, json=ENDLESS_PREVIEW, headers=ada.headers, timeout=wire.PATIENCE)

    assert answer.status_code == 200, answer.text
    assert (len(answer.json()["items"]), answer.json()["complete"]) == (200, False)
