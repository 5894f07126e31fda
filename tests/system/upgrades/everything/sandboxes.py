"""Runs in sandboxes: pushed, followed up, corrected, cancelled and redacted."""

from connectors.calls import Turn
from stage.binary import ROOT
from stage.sandbox import Run, define
from stage.script import Call
from stage.thread import Thread
from upgrades.everything.scene import Scene

AGENT = (ROOT / "tests/system/sandboxes/scripted_acp.py").read_text()


def add(scene: Scene) -> None:
    add_pull_request(scene)
    add_agents_runs(scene)
    add_bots_command(scene)
    define(scene.ada, "retired")
    scene.ada.delete("environments/retired")


def add_pull_request(scene: Scene) -> None:
    ada, forge = scene.ada, scene.forge
    ada.post("secrets", name="GIT", value=f"deploy:{forge.password}", shared=True)
    origin = {"url": forge.url, "credential": "GIT", "push": True, "pullRequest": forge.kind}
    define(ada, repository=origin, secrets=["OWN"], limits={"diskMib": 512})
    (own,) = [secret for secret in ada.list("secrets") if secret["name"] == "OWN"]
    ada.post(f"secrets/{own['id']}/approvals", environment="shell")
    typos = Thread.create(ada, "Typos")
    run = Run.start(typos, "echo hello >greeting.txt; echo Mended.", ref="main")
    run.report()
    run.follow_up(ada, "echo bye >farewell.txt; echo Added.").report()


def add_agents_runs(scene: Scene) -> None:
    ada = scene.ada
    define(ada, "acp", agent={"protocol": "acp", "command": ["python3", "-c", AGENT]})
    thread = Thread.create(ada, "Agents")
    run = Run.start(thread, "wait", "acp")
    run.wait_until_it_prints("held")
    run.steer("end_turn")
    run.report()

    run = Run.start(thread, "wait", "acp")
    run.wait_until_it_prints("held")
    queued = run.follow_up(scene.grace, "end_turn")
    run.cancel()
    assert (run.end(), queued.end()) == ("cancelled", "cancelled")

    Run.start(thread, "ask", "acp").report()
    Run.start(thread, "crash", "acp").failure()
    redacted = Run.start(thread, "end_turn", "acp")
    redacted.report()
    ada.post(f"runs/{redacted.id}/redact", reason="Indiscreet")


def add_bots_command(scene: Scene) -> None:
    """It waits for approval, since its thread is private and its environment pushes."""
    ada = scene.ada
    # This forbids it.
    (guardrail,) = ada.list("guardrails")
    ada.delete(f"guardrails/{guardrail['id']}")
    thread = Thread.private(ada, title="Commands")
    scene.model.script(Call("run_command", environment="shell", command="cat greeting.txt"))
    Turn(thread, thread.say("@helper greet")).approve().end()
    Run.under(thread).end()
    ada.post("guardrails", name=guardrail["name"], policy=guardrail["policy"])
