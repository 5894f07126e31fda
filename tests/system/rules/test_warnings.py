"""What `rule check` warns of: a rule that installs, and would then fail."""

import json
from contextlib import closing

import pytest

from rules.installed import BY_HAND, WEBHOOK, WITH_VALUE, definition, notice, on_chat, step
from stage.thread import Thread
from stage.tracker import Tracker
from stage.workspace import Workspace

DAILY = {"schedule": "0 9 * * *"}
ASK = step("approval", text="Ship it?")
READ = step("read", id="got", artifact="notes")
CLOSE = step("tool", tool="tracker__close_issue", arguments={"issue": "7"})


@pytest.fixture(scope="module")
def workspace(shared_node):
    """Checking writes nothing, so one will do."""
    workspace = Workspace(shared_node)
    ada = workspace.ada
    for title in ["Ops", "Twin", "Twin"]:
        Thread.create(ada, title)
    for name in ["notes", "twin", "twin"]:
        ada.document("Text.", name)
    ada.group("team", ada, workspace.person("grace"))
    workspace.outside_bot("scout")
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)
    ada.patch("connectors/tracker", policies={"search_issues": "deny"})
    return workspace


def rule(when, *steps):
    return definition(when, *steps, threads="any", create_threads=True, connectors=["tracker"])


def in_ops(text):
    return notice(text, thread="Ops")


# Each has one thing wrong, and the word by which the warning names it.
DOUBTFUL = {
    "thread": (rule(BY_HAND, notice(thread="Opps")), "Opps"),
    "two threads": (rule(BY_HAND, notice(thread="Twin")), "more than one"),
    "allowed thread": (definition(on_chat(), notice(), threads=["Ops", "Opps"]), "Opps"),
    "document": (rule(BY_HAND, step("edit", artifact="ntoes", append="a")), "ntoes"),
    "two documents": (rule(BY_HAND, step("read", artifact="twin")), "more than one"),
    "approver": (rule(BY_HAND, ASK | {"approvers": ["ada", "garce"]}), "garce"),
    "quorum": (rule(BY_HAND, ASK | {"approvers": ["team", "ada"], "quorum": 3}), "only 2"),
    "unread approval": (rule(BY_HAND, ASK | {"on_error": "continue"}, notice()), "unapproved"),
    "tool": (rule(BY_HAND, CLOSE | {"tool": "tracker__close"}), "tracker__close"),
    "connector": (definition(BY_HAND, CLOSE | {"tool": "wiki__find"}, connectors=["wiki"]), "wiki"),
    "denied": (
        rule(BY_HAND, step("tool", tool="tracker__search_issues", arguments={"query": "a"})),
        "deny",
    ),
    "argument": (rule(BY_HAND, CLOSE | {"arguments": {}}), "issue"),
    "input": (rule(WITH_VALUE, notice("{{ inputs.valeu }}")), "valeu"),
    "author": (rule(on_chat(), notice("{{ author.nmae }}")), "nmae"),
    "webhook": (rule(WEBHOOK, in_ops("{{ webhook.bdy.a }}")), "bdy"),
    "payload": (rule(on_chat(), notice("{{ entry.payload.txet }}")), "txet"),
    "output": (rule(BY_HAND, READ, notice("{{ steps.got.text }}")), "text"),
    "trigger's condition": (rule(on_chat("entry.payload.txet == 'a'"), notice()), "txet"),
    "step's condition": (rule(on_chat(), notice(if_="author.nmae == 'a'")), "nmae"),
    "emoji's code": (
        rule({"on": "signal.reaction.added", "if": "entry.payload.emoji == ':ticket:'"}, notice()),
        "🎫",
    ),
    "header's case": (
        rule(WEBHOOK | {"if": "webhook.headers['X-Event'] == 'a'"}, in_ops("a")),
        "x-event",
    ),
    "scheduled notice": (rule(DAILY, notice()), "`thread`"),
    "scheduled task": (rule(DAILY, step("task", to="scout", text="Go.")), "`thread`"),
    "webhook's approval": (rule(WEBHOOK, ASK), "`thread`"),
}
SOUND = {
    "made thread": rule(DAILY, step("create_thread", title="New"), notice()),
    "reply": rule(WEBHOOK, notice(reply_to="{{ webhook.body.id }}")),
    "any body": rule(WEBHOOK, in_ops("{{ webhook.body.a.b }} {{ webhook.headers.c }}")),
    "any content": rule(BY_HAND, READ, notice("{{ steps.got.content.a }}")),
    "optional field": rule(on_chat("has(entry.payload.replyTo)"), notice("{{ entry.url }}")),
    "loop": rule(WITH_VALUE, notice("{% for author in inputs.value %}{{ author.a }}{% endfor %}")),
    "macro": rule(WEBHOOK | {"if": "webhook.body.exists(webhook, webhook.a)"}, in_ops("a")),
    "quorum": rule(BY_HAND, ASK | {"approvers": ["team"], "quorum": 2}),
    "read approval": rule(
        BY_HAND, ASK | {"id": "ok", "on_error": "continue"}, notice(if_="!has(steps.ok.error)")
    ),
    "tool": rule(DAILY, CLOSE),
}


def check(member, rule):
    return member.post("rule-drafts/check", source=json.dumps(rule))


@pytest.mark.parametrize("name", DOUBTFUL)
def test_it_warns_of_what_would_fail_and_still_installs_it(ada, name):
    doubtful, word = DOUBTFUL[name]

    checked = check(ada, doubtful)

    [warning] = checked["warnings"]
    assert word in warning["message"]
    assert checked["mistakes"] == []
    installed = ada.post("rules", **doubtful)
    ada.delete("rules/watcher")
    assert installed["warnings"] == [warning]


@pytest.mark.parametrize("name", SOUND)
def test_it_finds_nothing_in_what_would_work(ada, name):
    checked = check(ada, SOUND[name])

    assert checked["mistakes"] + checked["warnings"] == []


def test_misshapen_fields_mistakes_and_warnings_come_all_at_once(ada, saved):
    source = """\
name = "watcher"

[when]
schedule = "every day"
time_zone = "UTC"

[allow]
threads = "any"
turns = "yes"

[[steps]]
do = "notice"
text = "Good morning."

[[steps]]
do = "shout"

[[steps]]
do = "approval"
thread = "Opps"
text = "{{ schedule.deu }}"
approvers = ["garce"]

[[steps]]
do = "edit"
artifact = "ntoes"
append = "{{ now"

[[steps]]
do = "sleep"
fro = "1h"
"""
    words = {4: "field", 9: "true or false", 16: "shout", 20: "Opps"}
    words |= {21: "deu", 22: "garce", 26: "ntoes", 27: "syntax", 31: "fro"}

    checked = ada.cli("rule", "check", saved(source))

    assert checked.returncode == 2
    lines = checked.stderr.splitlines()
    for number, word in words.items():
        assert any(f"rule.toml:{number}:" in line and word in line for line in lines), word
    assert any("`thread`" in line for line in lines)
    warnings = "".join(line for line in lines if line.endswith(" (warning)"))
    assert ("garce" in warnings, "shout" in warnings) == (True, False)
