"""Two servers on one database."""

import pytest

from stage.script import Answer, Call, Gate
from stage.thread import Thread

pytestmark = [pytest.mark.own_server, pytest.mark.postgres]


def test_each_mention_is_answered_by_one_node(node, workspace, ada, scribe, model):
    members = [ada, ada.on(node.site.node())]
    threads = [Thread.create(ada) for _ in range(5)]
    for thread in threads:
        for member in members:
            thread.by(member).say("@scribe go")

    for thread in threads:
        workspace.come_to_rest(thread)
        assert thread.said_by(scribe) == ["Done.", "Done."]
    assert len(model.requests) == 10


def test_a_turn_is_stopped_through_another_node(node, ada, thread, scribe, model):
    gate = Gate()
    model.script(Answer(gate))
    asking = thread.say("@scribe go")
    gate.wait_until_reached()

    ada.on(node.site.node()).post(f"{thread.path}/stop")

    gate.wait_until_abandoned()
    assert thread.settlement(asking).status == "stopped"


def test_a_dead_nodes_turn_is_taken_over(node, ada, thread, scribe, model):
    gate = Gate()
    model.script(Call("create_artifact", kind="doc", name="minutes", content="x"), Answer(gate))
    asking = thread.say("@scribe go")
    gate.wait_until_reached()
    thread = thread.by(ada.on(node.site.node()))

    node.kill()

    assert thread.settlement(asking).status == "completed"
    assert thread.said_by(scribe) == ["Done."]
    assert len(thread.member.list("proposals")) == 1


def test_a_node_takes_over_a_turn_that_began_while_it_was_busy(
    node, workspace, ada, thread, scribe, model
):
    gate = Gate()
    model.script(Answer(gate))
    workspace.come_to_rest(thread)
    other = node.site.node()
    elsewhere = thread.by(ada.on(other))
    node.pause()
    asking = elsewhere.say("@scribe go")
    gate.wait_until_reached()
    # Queuing a turn writes no entry, so the other node's director has then read the whole log.
    elsewhere.say("@scribe and again")
    while len(elsewhere.turns()) < 2:
        pass

    other.kill()
    node.resume()

    assert thread.settlement(asking).status == "completed"
