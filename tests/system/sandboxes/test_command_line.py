"""`byline run`, with a sandbox, and with an agent on this machine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stage.agents import PI
from stage.binary import BINARY, ENVIRONMENT
from stage.sandbox import HOLD, Run
from stage.script import Refusal
from stage.wait import PATIENCE

SCRIPTED_ACP = [sys.executable, str(Path(__file__).with_name("scripted_acp.py"))]


def test_it_prints_a_sandboxs_transcript_and_exits_as_the_run_did(ada, shell, thread):
    command = ["run", "--thread", "Launch", "--environment", "shell", "--task", "-"]

    completed = ada.cli(*command, stdin="echo It is $((6 * 7)).")
    failed = ada.cli(*command, "--json", stdin="echo 'No disk.' >&2; exit 7")

    assert completed.returncode == 0
    assert "It is 42." in completed.stdout
    assert failed.returncode == 1
    assert json.loads(failed.stdout)["status"] == "failed"
    assert "No disk." in failed.stderr


def test_it_can_leave_a_sandbox_running(ada, shell, thread):
    started = ada.cli(
        "run", "--thread", "Launch", "--environment", "shell", "--task", HOLD, "--detach"
    )

    run = Run.under(thread)
    assert started.stdout.strip() == run.id
    run.release()
    assert run.report() == "held"


def test_a_viewer_starts_none_and_an_unknown_environment_is_named(workspace, ada, shell, thread):
    command = ["run", "--thread", thread.id, "--task", "true", "--environment"]

    assert workspace.person("vera", "viewer").cli(*command, "shell").returncode != 0
    assert "only shell" in ada.cli(*command, "shel").stderr
    assert ada.list("runs") == []


@pytest.mark.parametrize("agent", [PI], ids=["pi"], indirect=True)
def test_it_drives_pi_here_and_sees_the_failure_that_pi_exits_0_on(
    ada, thread, agent, coder, tmp_path, monkeypatch
):
    provider = {"baseUrl": coder.url, "api": "openai-completions", "apiKey": coder.key}
    providers = {"local": provider | {"models": [{"id": "tiny"}]}}
    (tmp_path / "models.json").write_text(json.dumps({"providers": providers}))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(ENVIRONMENT, "PI_CODING_AGENT_DIR", str(tmp_path))
    monkeypatch.setitem(ENVIRONMENT, "HOME", str(tmp_path))
    command = ["run", "--thread", "Launch", "--protocol", "pi", "--task", "Leave a note.", "--"]
    command += [f"{agent.links}/node/bin/node", str(agent.path), "--offline"]
    command += ["--provider", "local", "--model", "tiny"]
    coder.script(agent.shell("touch note"), "It is there.", Refusal(401, "Wrong key"))

    assert ada.printed(*command) == "It is there.\n"
    assert Run.under(thread).report() == "It is there."
    assert (tmp_path / "note").exists()
    assert ada.get("usage")["reported"] == {"inputTokens": 200, "outputTokens": 20}

    refused = ada.cli(*command)
    assert refused.returncode == 1
    assert "401" in refused.stderr
    assert ada.list("runs")[-1]["status"] == "failed"


def run_scripted_acp(member, ending):
    flags = ["--thread", "Launch", "--protocol", "acp", "--task", ending]
    return member.cli("run", *flags, "--", *SCRIPTED_ACP)


@pytest.mark.parametrize(
    ("typed", "flags", "chosen"),
    [("y", [], "allow_once"), ("", [], "reject_once"), ("", ["--allow-all"], "allow_once")],
)
def test_at_a_terminal_a_person_decides_what_a_local_agent_may_do(
    ada, thread, typed, flags, chosen
):
    command = ["run", "--thread", "Launch", "--protocol", "acp", "--task", "ask", *flags]
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{typed}\n".encode())

    done = subprocess.run(
        [BINARY, *command, "--", *SCRIPTED_ACP],
        stdin=terminal,
        env=ada.environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )

    os.close(keyboard)
    os.close(terminal)
    assert Run.under(thread).report() == chosen
    assert ("The agent asks to: Delete the folder" in done.stderr) == (not flags)


def test_an_acp_agents_pieces_are_joined_into_its_messages(ada, thread):
    assert run_scripted_acp(ada, "end_turn").returncode == 0

    run = Run.under(thread)
    assert [said["text"] for said in run.payloads("pi.assistant")] == ["Looking.", "Half done."]
    assert run.report() == "Half done."


@pytest.mark.parametrize(
    ("ending", "expected", "cause"),
    [
        ("max_tokens", "exit", "max_tokens"),
        ("error", "auth", "Authentication required"),
        ("crash", "exit", "Out of cheese."),
    ],
)
def test_an_acp_agent_that_does_not_finish_fails_with_the_cause(
    ada, thread, ending, expected, cause
):
    assert run_scripted_acp(ada, ending).returncode == 1

    run = Run.under(thread)
    assert run.failure()["class"] == expected
    assert cause in run.failure()["message"]
    assert run.handovers()[0]["payload"]["text"].endswith("Half done.")
