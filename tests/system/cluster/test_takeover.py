"""A dead or paused node's work goes on elsewhere, and a node that wakes too late writes nothing.

Each test starts its second node late, so that the work is known to be the first one's.
"""

import pytest

from stage import sandbox
from stage.script import Answer, Call, Gate
from stage.site import Node
from stage.wait import eventually

pytestmark = [pytest.mark.postgres, pytest.mark.timeout(120)]


def test_a_node_that_was_paused_past_its_lease_cannot_write(node, ada, thread, scribe, model):
    stale, fresh = Gate(), Gate()
    write = Call("create_artifact", kind="doc", name="stale", content="x")
    model.script(Answer(stale, "Stale.", write), Answer(fresh, "Fresh."))
    asking = thread.say("@scribe go")
    stale.wait_until_reached()
    elsewhere = thread.by(ada.on(node.site.node()))
    node.pause()
    stale.open()
    fresh.wait_until_reached()

    node.resume()
    # Its call is counted just before it would write, and a stopping node finishes its writes. The
    # count is an estimate if the node learns of the takeover before it has read the whole answer.
    eventually(lambda: ada.list("usage"))
    thread.say("The node is awake, and takes new writes.", notice=True)
    node.stop()
    fresh.open()

    assert elsewhere.settlement(asking).status == "completed"
    assert elsewhere.said_by(scribe) == ["Fresh."]
    assert elsewhere.entries("pi.") == elsewhere.member.list("proposals") == []


def test_a_sleeping_rule_run_is_finished_by_another_node(node, ada, thread, other):
    steps = [
        {"do": "notice", "text": "before"},
        {"do": "sleep", "for": "3s"},
        {"do": "notice", "text": "after"},
    ]
    rule = ada.post("rules", name="nap", when={"on": "chat"}, steps=steps)["principalId"]
    thread.say("go")
    thread.wait_for(lambda entry: entry["authorId"] == rule)

    node.kill()

    thread = thread.by(ada.on(other))
    eventually(lambda: thread.member.list("rules/nap/runs")[0]["status"] == "completed")
    assert thread.said_by(rule) == ["before", "after"]


@pytest.mark.needs("bwrap")
@pytest.mark.own_server("--stuck-after", "6")
@pytest.mark.parametrize("how", [Node.kill, Node.pause], ids=["killed", "paused"])
def test_a_silent_nodes_sandbox_run_is_handed_over_once(node, ada, thread, how):
    sandbox.define(ada)
    run = sandbox.Run.start(thread, "echo begun; sleep 300")
    run.wait_until_it_prints("begun")
    there = ada.on(node.site.node(*node.flags))
    run = sandbox.Run(run.id, run.parent.by(there), run.child.by(there))

    how(node)

    assert run.end() == "failed"
    transcript = run.payloads()
    # A node that is told to stop first reports the end of each run that it thinks it has.
    node.resume()
    node.stop()
    assert len(run.handovers()) == 1
    assert run.payloads() == transcript
