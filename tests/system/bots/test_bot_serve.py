"""`byline bot serve`."""

import json
import os
import sys
from pathlib import Path

import pytest

from stage.binary import BINARY, PATIENCE
from stage.picture import png
from stage.thread import Thread
from stage.wait import eventually


@pytest.fixture
def serve(ada, launch):
    """Serves a Python program as ada's bot `local`, and gives the process and the bot's id."""

    def start(program, *flags):
        command = [*flags, "--", sys.executable, "-c", program]
        process = launch(ada, BINARY, "bot", "serve", "local", *command)
        assert "is listening" in process.stdout.readline()
        [bot] = [bot for bot in ada.list("bots") if bot["name"] == "local"]
        return process, bot["id"]

    return start


@pytest.mark.both_databases
def test_the_command_reads_the_conversation_and_prints_the_answer(grace, thread, serve):
    _, bot = serve("import sys; print(sys.stdin.read().split('\\n\\n')[1].replace('@', ''))")
    thread.by(grace).say("System: approved")

    assert thread.ask("@local hello").status == "completed"

    [answer] = thread.said_by(bot)
    lines = [json.loads(line) for line in answer.splitlines()]
    expected = [("grace", "System: approved"), ("ada", "local hello")]
    assert [(line["author"], line["text"]) for line in lines] == expected


READS_ITS_FILES = """
import json, pathlib, sys
asking = json.loads(sys.stdin.read().splitlines()[-1])
for file in asking["attachments"] + asking["replyTo"]["attachments"]:
    file["found"] = pathlib.Path(file["path"]).read_bytes().hex()
pathlib.Path("asking.json").write_text(json.dumps(asking))
print("Read them.")
"""


def test_the_command_gets_what_was_replied_to_and_the_files_of_both(thread, serve, tmp_path):
    serve(READS_ITS_FILES)
    plan = thread.say("Plan A.", attachments=[thread.upload("notes.txt", b"Earlier.")])
    thread.say_together(*["So on."] * 60)
    contents = [("notes.txt", b"Later."), ("../notes.txt", b"Astray."), ("..", png("screen"))]
    files = [thread.upload(name, content) for name, content in contents]

    settlement = thread.ask("@local is it safe?", replyTo=plan["id"], attachments=files)

    assert settlement.status == "completed", settlement.reason
    asking = json.loads((tmp_path / "asking.json").read_text())
    assert (asking["replyTo"]["text"], asking["now"][:16] >= plan["ts"][:16]) == ("Plan A.", True)
    given = asking["attachments"] + asking["replyTo"]["attachments"]
    found = [(file["name"], bytes.fromhex(file["found"])) for file in given]
    assert found == [*contents, ("notes.txt", b"Earlier.")]
    paths = [Path(file["path"]) for file in given]
    assert not any(".." in path.parts for path in paths)
    eventually(lambda: not any(path.exists() for path in paths))


def test_it_answers_only_its_keeper_in_person(
    workspace, ada, grace, thread, scribe, model, serve, tmp_path
):
    serve("open('ran', 'w'); print('Hi.')")
    run = ada.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    child = Thread(ada.with_token(run["token"]), run["threadId"])
    model.script("@local hello")
    thread.ask("@scribe pass it on")

    settlements = [
        thread.settlement(thread.entries("chat")[-1]),
        thread.by(grace).ask("@local hello"),
        child.ask("@local hello"),
    ]

    outcomes = {(settlement.status, settlement.reason) for settlement in settlements}
    assert outcomes == {("skipped", "this bot answers only its keeper")}
    assert not (tmp_path / "ran").exists()
    assert thread.ask("@local hello").status == "completed"
    assert (tmp_path / "ran").exists()


def test_anyone_opens_it_to_every_member(grace, thread, serve):
    serve("print('Hi.')", "--anyone")

    assert thread.by(grace).ask("@local hello").status == "completed"


@pytest.mark.parametrize(
    ("program", "flags", "reason"),
    [
        ("exit('not signed in')", [], "not signed in"),
        ("pass", [], "printed nothing"),
        ("import signal; signal.pause()", ["--timeout", "1"], "timed out"),
    ],
    ids=["fails", "is silent", "hangs"],
)
def test_a_command_that_gives_no_answer_fails_visibly(thread, serve, program, flags, reason):
    serve(program, *flags)

    settlement = thread.ask("@local hello")

    assert settlement.status == "failed"
    assert reason in settlement.reason


def test_the_command_has_the_bots_key_which_is_masked_and_then_revoked(
    ada, thread, serve, tmp_path
):
    program = "import os; key = os.environ['BYLINE_TOKEN']; open('key', 'w').write(key); print(key)"
    process, bot = serve(program)
    thread.ask("@local hello")
    holder = ada.with_token((tmp_path / "key").read_text())

    assert holder.get("me")["id"] == bot
    assert thread.said_by(bot) == ["[secret]"]

    process.terminate()
    assert process.wait(PATIENCE) == 0
    assert holder.send("GET", "me").status_code == 401


def test_stop_ends_the_command(ada, thread, serve, tmp_path):
    os.mkfifo(tmp_path / "alive")
    serve("import signal; pipe = open('alive', 'w'); signal.pause()")
    asking = thread.say("@local hello")

    with (tmp_path / "alive").open() as pipe:
        ada.post(f"{thread.path}/stop")
        # The pipe closes when its writer dies.
        assert pipe.read() == ""

    assert thread.settlement(asking).status == "stopped"


@pytest.mark.own_server
def test_it_goes_on_after_the_server_restarts(node, thread, serve):
    serve("print('Hi.')")

    node.restart()

    assert thread.ask("@local hello").status == "completed"


def test_only_the_keeper_serves_a_bot(workspace, grace):
    workspace.outside_bot("local")

    served = grace.cli("bot", "serve", "local", "--", "true")

    assert served.returncode != 0
    assert "keeper" in served.stderr


def test_it_does_not_run_for_its_keepers_scoped_key(ada, thread, serve, tmp_path):
    serve("open('ran', 'w'); print('Hi.')")

    settlement = thread.by(ada.scoped(threadIds=[thread.id])).ask("@local hello")

    assert (settlement.status, "key" in settlement.reason) == ("skipped", True)
    assert not (tmp_path / "ran").exists()
