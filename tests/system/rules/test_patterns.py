"""Patterns over time, dedupe and the throttle, each counted for a key."""

import time

import pytest

from rules.installed import notice, on_chat, saying
from stage.thread import Thread
from stage.wait import eventually

TEXTS = notice("{% for one in entries %}{{ one.payload.text }};{% endfor %}")


def test_a_count_is_kept_for_each_thread(ada, thread, install, catch_up):
    rule = install(saying("error", count=3, within="1h"), TEXTS)
    other = Thread.create(ada, "Other")

    for number in range(1, 6):
        thread.say(f"error {number}")
        other.say("error" if number < 3 else "fine")

    rule.firing().outputs()
    catch_up()
    assert len(rule.runs()) == 1
    assert thread.said_by(rule.id) == ["error 1;error 2;error 3;"]


def test_a_count_forgets_what_is_outside_its_window(thread, install):
    rule = install(saying("error", count=2, within="200ms"), TEXTS)

    thread.say("error 1")
    time.sleep(0.3)
    thread.say_together("error 2", "error 3")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == ["error 2;error 3;"]


def test_a_key_counts_across_threads(ada, grace, thread, install):
    rule = install(on_chat(count=2, within="1h", key="{{ author.id }}"), TEXTS)
    other = Thread.create(ada, "Other")

    thread.say("a")
    thread.by(grace).say("b")
    other.say("c")

    rule.firing().outputs()
    assert other.said_by(rule.id) == ["a;c;"]


def test_a_sequence_fires_only_in_order(grace, thread, install, catch_up):
    by_the_same = "entry.payload.text == 'rollback' && entry.authorId == first.authorId"
    then = [saying("error"), on_chat(by_the_same)]
    rule = install(saying("deploy", then=then, within="1h"), TEXTS)

    thread.say_together("error 0", "deploy", "rollback", "chatter", "error 1")
    thread.by(grace).say("rollback")
    catch_up()
    assert rule.runs() == []
    thread.say_together("rollback", "rollback")

    rule.firing().outputs()
    catch_up()
    assert len(rule.runs()) == 1
    assert thread.said_by(rule.id) == ["deploy;error 1;rollback;"]


def test_a_sequence_that_is_too_slow_fires_nothing(thread, install, catch_up):
    rule = install(saying("deploy", then=[saying("error")], within="200ms"), TEXTS)

    thread.say("deploy")
    time.sleep(0.3)
    thread.say("error")

    catch_up()
    assert rule.runs() == []


def test_an_absence_fires_only_where_no_answer_came(ada, thread, install):
    rule = install(saying("?", unless=saying("answer"), within="500ms"), TEXTS)
    answered = Thread.create(ada, "Answered")

    answered.say_together("Why?", "An answer.")
    question, _ = thread.say_together("How?", "Chatter.")

    rule.firing().outputs()
    assert rule.causes() == [question["id"]]
    assert thread.said_by(rule.id) == ["How?;"]


def test_an_answer_that_is_late_does_not_stop_an_absence(thread, install):
    rule = install(saying("?", unless=saying("answer"), within="200ms"), TEXTS)

    thread.say("How?")
    time.sleep(0.3)
    thread.say("An answer.")

    rule.firing().outputs()
    assert thread.said_by(rule.id) == ["How?;"]


@pytest.mark.both_databases
@pytest.mark.own_server
def test_patterns_outlive_a_crash(node, thread, install, catch_up):
    count = install(saying("error", count=2, within="1h"), notice(), name="count")
    absence = install(saying("?", unless=saying("answer"), within="2s"), notice(), name="absence")
    first = thread.say("An error?")
    catch_up()

    node.restart()
    second = thread.say("Another error.")

    count.firing()
    absence.firing()
    assert (count.causes(), absence.causes()) == ([second["id"]], [first["id"]])


@pytest.mark.both_databases
@pytest.mark.own_server
def test_absences_that_ended_during_an_outage_fire_in_order(node, thread, install):
    when = saying("?", unless=saying("answer"), within="2s", key="{{ entry.id }}")
    rule = install(when, notice())
    questions = []
    for _ in range(8):
        questions.append(thread.say("How?")["id"])
        time.sleep(0.002)

    node.kill()
    time.sleep(2)
    node.start()

    rule.firing(8)
    assert rule.causes() == questions


def test_dedupe_drops_a_value_that_has_fired(ada, thread, install, catch_up):
    rule = install(on_chat(dedupe="{{ entry.payload.text | lower }}"), notice())

    disk, _, memory = thread.say_together("disk", "DISK", "memory")
    Thread.create(ada, "Other").say("disk")

    catch_up()
    assert sorted(rule.causes()) == sorted([disk["id"], memory["id"]])
    assert rule.dropped() == {"duplicate": 2}
    assert "duplicate" in ada.printed("rule", "dropped", "watcher")


@pytest.mark.parametrize(
    ("limit", "reason"),
    [
        ({"dedupe": "same", "dedupe_for": "300ms"}, "duplicate"),
        ({"throttle": {"max": 1, "per": "300ms"}}, "throttled"),
    ],
)
def test_a_limit_ends_with_its_time(thread, install, limit, reason):
    rule = install(on_chat(**limit), notice())

    first, _ = thread.say_together("a", "b")
    time.sleep(0.4)
    later = thread.say("c")

    rule.firing(2)
    assert rule.causes() == [first["id"], later["id"]]
    assert rule.dropped() == {reason: 1}


def test_the_default_throttle_is_sixty_a_minute_for_each_thread(ada, thread, install):
    rule = install(on_chat(), notice(if_="false"))

    thread.say_together(*["flood"] * 65)
    elsewhere = Thread.create(ada, "Other").say("calm")

    eventually(lambda: elsewhere["id"] in rule.causes())
    assert len(rule.runs()) == 61
    assert rule.dropped() == {"throttled": 5}
