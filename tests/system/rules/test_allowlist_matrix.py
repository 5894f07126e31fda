"""A few allowlists against every action, for both sorts of rule and a turn that acts for each.

The gate is asked about all the actions that there are. Those that a step or a tool can attempt
are also attempted, and each is seen both allowed and refused.
"""

import json
import re
from contextlib import closing

import pytest

from rules.allowlists import ALLOWLISTS
from rules.installed import BY_HAND, Rule, definition, notice, step
from stage.binary import ROOT
from stage.model import ScriptedModel
from stage.receiver import Receiver
from stage.sandbox import define
from stage.script import Answer, Call
from stage.site import Site
from stage.thread import Thread
from stage.tracker import Tracker
from stage.workspace import Workspace

pytestmark = pytest.mark.timeout(180)

KINDS = {"doc": "text", "data": {"a": 1}}
NAMES = ["named", "unnamed"]
PLACES = ["cause", "listed", "other", "private"]
POSTS = ["post", "reply", "go_on"]
# Each environment lacks this. So a run that the gate allows stops there, and needs no sandbox.
MISSING_SECRET = "NEVER_SET"
# How a rule works at all, and the names that come with reading a thread.
INCIDENTAL = {"enter", "fire", "call_tool", "list_members"}
# The lists of what these are done to. Any other action that needs a thing is done to a member.
DONE_TO = {
    "respond_to_approval": "approvals",
    "respond_to_call": "approvals",
    "withdraw_proposal": "proposals",
}
TOOLS = ["read_thread", "read_artifact", "create_artifact", "edit_artifact", "delegate_task"]
TOOLS += [f"{name}__search_issues" for name in NAMES]
IN_THREADS = {"post_message", "record", "start_run", "use_connector"}


def steps_of(allowlist):
    """Each step's id says what it attempts."""
    home = f"{{{{ inputs.ids.{allowlist.reach[0]} }}}}"
    ids = "{{ inputs.ids | tojson }}"
    steps = {"turn": step("task", to="scribe", text=ids, tools=TOOLS, thread=home)}
    for place in PLACES:
        steps[f"post_{place}"] = notice(thread=f"{{{{ inputs.ids.{place} }}}}")
        steps[f"reply_{place}"] = notice(reply_to=f"{{{{ inputs.ids.said_in_{place} }}}}")
        steps[f"go_on_{place}"] = steps[f"post_{place}"] | {"on_error": "continue"}
    for name in ["doc", "private_doc"]:
        steps[f"read_{name}"] = step("read", artifact=f"{{{{ inputs.ids.{name} }}}}")
    for kind, content in KINDS.items():
        steps[f"create_{kind}"] = step("create", kind=kind, name="made", content=content)
        steps[f"edit_{kind}"] = step("edit", artifact=f"{{{{ inputs.ids.{kind} }}}}", content="r")
    steps["edit_private"] = step("edit", artifact="{{ inputs.ids.private_doc }}", append="r")
    for name in NAMES:
        steps[f"http_{name}"] = step("http", destination=name, body=allowlist.name)
        steps[f"get_{name}"] = step("http", destination=name, method="GET", path=allowlist.name)
        closing_one = {"tool": f"{name}__close_issue", "arguments": {"issue": allowlist.name}}
        steps[f"tool_{name}"] = step("tool", **closing_one)
        steps[f"run_{name}"] = step("run", environment=name, task="true", thread=home)
    steps["thread"] = step("create_thread", title="Made")
    steps["post_made"] = notice(thread="{{ steps.thread.threadId }}", if_="has(steps.thread)")
    return [fields | {"id": name} for name, fields in steps.items()]


def calls_of(ids):
    """A turn's attempts, under the same names."""
    calls = {
        "read_other": Call("read_thread", threadId=ids["other"]),
        "read_private": Call("read_thread", threadId=ids["private"]),
        "read_doc": Call("read_artifact", artifactId=ids["doc"]),
        "read_private_doc": Call("read_artifact", artifactId=ids["private_doc"]),
    }
    for kind, content in KINDS.items():
        calls[f"create_{kind}"] = Call("create_artifact", kind=kind, name="made", content=content)
    for name, key in [("doc", "doc"), ("data", "data"), ("private", "private_doc")]:
        edit = Call("edit_artifact", artifactId=ids[key], baseVersion=1, content="t")
        calls[f"edit_{name}"] = edit
    for name in NAMES:
        calls[f"run_{name}"] = Call("delegate_task", environment=name, task="true")
        calls[f"search_{name}"] = Call(f"{name}__search_issues", query=ids["rule"])
    return calls


def expected_of_both(allowlist):
    by_kind = {"doc": "applied" if "direct" in allowlist.given else "proposed", "data": "proposed"}
    return {
        **{f"{verb}_{kind}": by_kind[kind] for verb in ["create", "edit"] for kind in KINDS},
        "edit_private": "hidden",
        "read_doc": "allowed",
        "read_private_doc": "hidden",
        "run_named": allowed_if("environments" in allowlist.given),
        "run_unnamed": "refused",
    }


def allowed_if(holds):
    return "allowed" if holds else "refused"


def verdict(error, output):
    if not error:
        return (output or {}).get("outcome", "allowed")
    if MISSING_SECRET in error:
        return "allowed"
    if re.search("allowlist|turn ended as skipped", error):
        return "refused"
    return "hidden" if "may not see it" in error else error


class Trial:
    """One workspace with a rule for each allowlist."""

    def __init__(self, site, origin, model, receiver, tracker):
        rules = [
            definition(BY_HAND | {"inputs": ["ids"]}, *steps_of(one), name=one.name, **one.table)
            for one in ALLOWLISTS
        ]
        folder = site.folder / "rules"
        folder.mkdir()
        for rule in rules if origin == "configured" else []:
            (folder / f"{rule['name']}.json").write_text(json.dumps(rule))
        workspace = Workspace(site.node("--rules", str(folder)))
        self.ada, self.receiver, self.turns = workspace.ada, receiver, {}
        if origin == "configured":
            self.rules = {one: Rule.named(self.ada, one.name) for one in ALLOWLISTS}
        else:
            installed = [Rule.install(self.ada, **rule) for rule in rules]
            self.rules = dict(zip(ALLOWLISTS, installed, strict=True))
        workspace.add_model(model)
        model.otherwise = self._take_turn
        for name in NAMES:
            self.ada.post("destinations", name=name, url=f"{receiver.url}/{name}")
            define(self.ada, name, secrets=[MISSING_SECRET])
            tracker.add_to(self.ada, name)
            self.ada.patch(f"connectors/{name}", policies={"search_issues": "allow"})
        workspace.hosted_bot("scribe", writePolicy="direct", connectors=NAMES)
        self.tracker = tracker
        self.steps = self._run_all()

    def arguments_of(self, tool):
        return [call.arguments for call in self.tracker.calls if call.tool == tool]

    def _take_turn(self, request):
        ids = json.loads(request.lines[-1]["text"])
        calls = calls_of(ids)
        if not request.results:
            return Answer(*calls.values())
        verdicts = [verdict(result.get("error"), result) for result in request.results]
        self.turns[ids["rule"]] = dict(zip(calls, verdicts, strict=True))
        return "Done."

    def _run_all(self):
        ada = self.ada
        shared = {
            "other": Thread.create(ada, "Other").id,
            "private": Thread.create(ada, "Private", private=True).id,
            "private_doc": ada.document("secret", private=True),
        }
        return {one: self._run(one, shared) for one in ALLOWLISTS}

    def _run(self, allowlist, shared):
        """Runs one rule to its end, past each step that is refused."""
        ada, ids = self.ada, shared | {"rule": allowlist.name}
        for place in ["cause", "listed"]:
            ids[place] = Thread.create(ada, f"{allowlist.name} {place}").id
        for place in PLACES:
            ids[f"said_in_{place}"] = Thread(ada, ids[place]).say("Hello.", notice=True)["id"]
        for kind, content in KINDS.items():
            ids[kind] = ada.post("artifacts", kind=kind, name=kind, content=content)["id"]
        run = self.rules[allowlist].run(Thread(ada, ids["cause"]), ids=ids)
        while (shown := run.end())["status"] == "failed":
            run.steer("skip")
        assert shown["status"] == "completed", shown
        return shown["steps"]


@pytest.fixture(scope="module", params=["stored", "configured"])
def trial(request, tmp_path_factory):
    with (
        closing(Site(tmp_path_factory.mktemp("site"))) as site,
        closing(ScriptedModel()) as model,
        closing(Receiver()) as receiver,
        closing(Tracker()) as tracker,
    ):
        trial = Trial(site, request.param, model, receiver, tracker)
        assert {rule["origin"] for rule in trial.ada.list("rules")} == {request.param}
        yield trial


def who_may(trial, action):
    """An action that depends on what it is done to is asked about each such thing.

    A proposal's own author is left out, who withdraws it by superseding it.
    """
    ada = trial.ada
    answer = ada.send("GET", "access/who", action=action, limit=1000).json()
    if answer.get("code") != "needs_resource":
        return answer["items"]
    things = ada.list(DONE_TO.get(action, "members"), limit=1000)
    assert things, action
    return [
        member
        for thing in things
        for member in ada.list("access/who", action=action, resourceId=thing["id"], limit=1000)
        if member["id"] not in (thing.get("authorId"), thing.get("actingFor"))
    ]


def test_the_gate_allows_the_tables_actions_and_no_other(trial):
    schema = (ROOT / "crates/byline-access/policy/byline.cedarschema").read_text()
    declared = re.findall(r"^action\s+([\w\s,\"]+?)\s+(?:in\s|appliesTo)", schema, re.MULTILINE)
    actions = set(re.findall(r"\w+", " ".join(declared)))
    assert {"respond_to_proposal", "archive_artifact", "give_feedback", "manage_rules"} < actions
    held = {one.name: set() for one in ALLOWLISTS}
    asker = Rule.install(trial.ada, **definition(BY_HAND, step("approval", text="Go on?")))
    asker.run(Thread.create(trial.ada, "Approvals")).approval()
    trial.ada.delete(asker.path)

    for action in actions:
        for member in who_may(trial, action):
            if member["kind"] == "rule":
                held[member["name"]].add(action)

    for one, rule in trial.rules.items():
        # With no thread named, the question is about one that set the rule off.
        out_of_reach = set() if "cause" in one.reach else IN_THREADS
        assert held[one.name] == (one.actions - out_of_reach) | INCIDENTAL, one
        assert set(rule.show()["actions"]) == one.actions, one


def test_a_rules_steps_do_what_the_table_allows(trial):
    for one in ALLOWLISTS:
        steps = trial.steps[one]
        done = {record["name"]: verdict(record["error"], record["output"]) for record in steps}

        assert done == expected_of_both(one) | {
            **{
                f"{how}_{place}": allowed_if(place in one.reach)
                for how in POSTS
                for place in PLACES
            },
            **{f"{how}_private": "hidden" for how in POSTS},
            "turn": allowed_if("turns" in one.given),
            "http_named": allowed_if("destinations" in one.given),
            "http_unnamed": "refused",
            "get_named": allowed_if("destinations" in one.given),
            "get_unnamed": "refused",
            "tool_named": allowed_if("connectors" in one.given),
            "tool_unnamed": "refused",
            "thread": allowed_if("create_threads" in one.given),
            "post_made": "allowed",
        }, one
        assert (steps[-1]["status"] == "completed") == ("create_threads" in one.given), one

    sent = sorted((post.path, post.text) for post in trial.receiver.posts.queue)
    senders = [one.name for one in ALLOWLISTS if "destinations" in one.given]
    posts, gets = (
        [("/named", name) for name in senders],
        [(f"/named/{name}", "") for name in senders],
    )
    assert sent == sorted(posts + gets)
    callers = [{"issue": one.name} for one in ALLOWLISTS if "connectors" in one.given]
    assert trial.arguments_of("close_issue") == callers


def test_a_turn_does_what_the_table_allows_its_rule(trial):
    reads = {"read_other": "allowed", "read_private": "hidden"}

    def searches(one):
        return {"search_named": allowed_if("connectors" in one.given), "search_unnamed": "refused"}

    assert trial.turns == {
        one.name: reads | searches(one) | expected_of_both(one)
        for one in ALLOWLISTS
        if "turns" in one.given
    }
    searchers = [{"query": one.name} for one in ALLOWLISTS if "connectors" in one.given]
    assert trial.arguments_of("search_issues") == searchers
