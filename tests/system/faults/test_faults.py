"""A short round, with a fault of each kind. Spoiled copies of it show that the checks can fail."""

import copy
import pickle
import subprocess
import sys

import pytest

from faults import checks
from faults.history import History, mark_of
from stage.binary import ROOT
from stage.site import POSTGRES
from stage.thread import is_settlement, kind

pytestmark = [
    pytest.mark.both_databases,
    pytest.mark.needs("bwrap", "unshare"),
    pytest.mark.timeout(600),
]


@pytest.fixture(scope="module")
def played(tmp_path_factory) -> History:
    """On the kind of database that is under test. The round starts its own."""
    folder = tmp_path_factory.mktemp("faults")
    flags = (
        ["--database=postgres", "--faults=8"] if POSTGRES else ["--database=sqlite", "--faults=6"]
    )
    command = [sys.executable, "-m", "faults", "--seed=1", *flags, "--keep", folder]
    with subprocess.Popen(command, cwd=ROOT / "tests/system") as harness:
        try:
            assert harness.wait() == 0
        finally:
            harness.terminate()
    (saved,) = folder.glob("*/history.pickle")
    return pickle.loads(saved.read_bytes())


def acknowledged(history):
    return next(write.entry for write in history.writes if write.entry)


def first(history, prefix):
    return next(entry for entry in history.log if mark_of(entry)[1].startswith(prefix))


def settlement(history):
    asked = {mention["id"] for mention in checks.mentions(history)}
    return next(e for e in history.log if is_settlement(e) and e["causeId"] in asked)


def handover(history):
    return next(entry for entry in history.log if "handover" in entry["payload"])


def late(history, **changes):
    return history.log[-1] | {"seq": history.log[-1]["seq"] + 1} | changes


def refuse_one(history):
    write = next(write for write in history.writes if write.entry)
    write.acknowledged, write.refused = False, True


def reject_all(history):
    for closing in checks.of_kind(history, "signal.call.closed"):
        closing["payload"]["status"] = "rejected"


def hide_outcomes(history):
    telling = ("pi.tool_result", "signal.call.unknown")
    history.log = [entry for entry in history.log if kind(entry) not in telling]


SPOILED = {
    checks.every_acknowledged_write_is_there_once_with_its_author: {
        "a lost write": lambda h: h.log.remove(acknowledged(h)),
        "a doubled write": lambda h: h.log.append(acknowledged(h)),
        "a stored refusal": refuse_one,
        "another author": lambda h: first(h, "hello").update(authorId=h.ids["scribe"]),
        "a handover by a person": lambda h: handover(h).update(authorId=h.ids["ada"]),
    },
    checks.seq_has_no_gap: {"a gap": lambda h: h.log.pop(5)},
    checks.every_reader_saw_the_same_order: {
        "a reader's own order": lambda h: h.readings[0].entries.reverse(),
        "a reader left behind": lambda h: h.readings[1].entries.pop(),
    },
    checks.every_mention_is_settled_once: {
        "an open mention": lambda h: h.log.remove(settlement(h)),
        "two settlements": lambda h: h.log.append(settlement(h)),
    },
    checks.every_run_has_one_handover: {
        "half a handover": lambda h: h.log.remove(handover(h)),
        "two handovers": lambda h: h.log.append(handover(h)),
    },
    checks.nothing_landed_after_its_revocation: {
        "a late write": lambda h: h.log.append(late(h, actingFor=h.revocations[0].guest_id)),
        "a late read": lambda h: h.revocations[0].reading.entries.append(late(h)),
    },
    checks.every_rule_run_and_schedule_happened_once: {
        "a skipped step": lambda h: h.log.remove(first(h, "noted")),
        "a doubled schedule": lambda h: h.log.append(first(h, "tick")),
    },
    checks.no_call_was_made_twice_or_unapproved: {
        "a doubled call": lambda h: h.carried_out.append(h.carried_out[0]),
        "a call that never waited": lambda h: h.carried_out.append("issue unheard of"),
        "a rejected call": reject_all,
    },
    checks.every_call_was_told_as_it_went: {
        "a result with no call": lambda h: h.carried_out.clear(),
        "a call that nobody is told of": hide_outcomes,
    },
    checks.there_was_work_of_every_kind: {
        "no revocation": lambda h: h.revocations.clear(),
        "no call": lambda h: h.carried_out.clear(),
    },
}


@pytest.mark.parametrize(
    ("check", "spoil"),
    [
        pytest.param(check, spoil, id=name)
        for check, ways in SPOILED.items()
        for name, spoil in ways.items()
    ],
)
def test_a_check_holds_after_the_faults_and_would_notice(played, check, spoil):
    history = copy.deepcopy(played)
    assert not list(check(history))

    spoil(history)

    assert list(check(history))
