"""A restart reads some of the log again. What fired nothing then fires nothing now."""

import time

import pytest

from rules.installed import Rule, definition, notice, on_chat, saying

pytestmark = pytest.mark.own_server


def assert_only_a_new_entry_fires(rule, thread):
    new = thread.say("pears")
    rule.firing()
    assert rule.causes() == [new["id"]]


def test_a_new_version_does_not_fire_on_older_entries(node, thread, install):
    install(saying("apples"), notice())
    thread.say("pears")
    rule = install(saying("pears"), notice())

    node.restart()

    assert_only_a_new_entry_fires(rule, thread)


def test_an_edited_file_does_not_fire_on_older_entries(ada, thread, configure):
    configure(definition(saying("apples"), notice()))
    thread.say("pears")

    configure(definition(saying("pears"), notice()))

    assert_only_a_new_entry_fires(Rule.named(ada), thread)


def test_a_renamed_thread_does_not_fire_on_older_entries(node, ada, thread, install):
    rule = install(on_chat("thread.title == 'Incidents'"), notice())
    thread.say("pears")
    # Only a firing shows how far the rules have read, and it would store their cursor.
    time.sleep(1)
    ada.patch(thread.path, title="Incidents")
    time.sleep(1)

    node.restart()

    assert_only_a_new_entry_fires(rule, thread)
