"""Cron schedules. These use the optional field for seconds, so that nothing waits a minute."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from rules.installed import definition, notice

TIMES = notice("{{ schedule.due }} {{ schedule.last }}", thread="Launch")


def in_seconds(*seconds):
    """Gives a schedule for these seconds of a minute that is about to be, and the last of them."""
    while (start := datetime.now(UTC).replace(microsecond=0)).second + seconds[-1] > 59:
        time.sleep(0.2)
    listed = ",".join(str(start.second + second) for second in seconds)
    cron = f"{listed} {start.minute} {start.hour} * * *"
    return cron, start + timedelta(seconds=seconds[-1])


def test_a_schedule_fires_and_knows_when_it_last_did(ada, thread, install):
    rule = install({"schedule": "* * * * * *"}, TIMES, threads=["Launch"])

    rule.firing(2).outputs()
    ada.post(f"{rule.path}/pause")

    [first_due], [second_due, last] = [text.split() for text in thread.said_by(rule.id)[:2]]
    assert first_due <= last < second_due
    assert rule.runs()[0]["trigger"] == "schedule"
    assert rule.show()["nextRunAt"] is None


@pytest.mark.both_databases
@pytest.mark.own_server
def test_it_fires_once_for_all_that_it_missed_while_down(node, thread, install):
    cron, last = in_seconds(8, 9, 10)
    rule = install({"schedule": cron}, TIMES, threads=["Launch"])
    first = rule.show()["nextRunAt"]

    node.kill()
    time.sleep(max(0, (last - datetime.now(UTC)).total_seconds() + 0.5))
    node.start()
    rule.firing().outputs()
    node.restart()

    assert thread.said_by(rule.id) == [f"{first} "]
    assert len(rule.runs()) == 1
    assert datetime.fromisoformat(rule.show()["nextRunAt"]) > last + timedelta(hours=23)


def test_the_next_run_is_in_the_schedules_time_zone(install):
    rule = install({"schedule": "15 9 * * MON", "time_zone": "Asia/Kathmandu"}, notice())

    due = datetime.fromisoformat(rule.show()["nextRunAt"])

    assert due.astimezone(UTC).strftime("%u %H:%M") == "1 03:30"
    assert timedelta(0) < due - datetime.now(UTC) <= timedelta(days=7)


@pytest.mark.parametrize(
    ("cron", "day", "times"),
    [
        ("30 1 * * *", "2026-11-01", ["2026-11-01T05:30", "2026-11-02T06:30"]),
        ("30 2 * * *", "2026-03-08", ["2026-03-08T07:00", "2026-03-09T06:30"]),
    ],
    ids=["repeated", "skipped"],
)
def test_an_hour_that_the_clocks_change_fires_once(ada, saved, cron, day, times):
    file = saved(definition({"schedule": cron, "time_zone": "America/New_York"}, notice()))

    shown = ada.printed("rule", "preview", file, "--since", f"{day}T00:00Z")

    firings = [line[:16] for line in shown.splitlines() if " fires" in line]
    assert firings[:2] == times


def test_only_an_admin_runs_a_schedule_by_hand(grace, thread, install):
    rule = install({"schedule": "0 0 1 1 *"}, notice())

    assert grace.send("POST", f"{rule.path}/runs", {}).status_code == 403
    rule.run(thread).outputs()

    assert thread.said_by(rule.id) == ["Noted."]


def test_a_run_by_hand_knows_when_the_schedule_last_fired(thread, install):
    rule = install({"schedule": "* * * * * *"}, TIMES, threads=["Launch"])
    rule.firing().outputs()
    install({"schedule": "0 0 1 1 *"}, notice("last: {{ schedule.last }}"))

    rule.run(thread).outputs()

    [said] = [text for text in thread.said_by(rule.id) if text.startswith("last")]
    assert said.removeprefix("last: ") >= thread.said_by(rule.id)[0].split()[0]
