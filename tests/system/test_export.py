import json
import stat

import pytest

from stage.thread import Thread


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "down" / "out"


def export(member, out):
    done = member.cli("export", str(out), "--json")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def lines(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def everything(out):
    return "".join(path.name + path.read_text() for path in out.rglob("*") if path.is_file())


def test_entries_are_exported_as_the_api_gives_them(ada, thread, out):
    stored = thread.say_together(*(f"m{number}" for number in range(1000)))
    stored.append(thread.say("past the first page", replyTo=stored[0]["id"]))

    summary = export(ada, out)

    assert lines(out / "threads.jsonl") == ada.list("threads")
    assert lines(out / f"threads/Launch-{thread.id}.jsonl") == stored
    assert (summary["threads"], summary["entries"]) == (1, 1001)
    assert lines(out / "export.json") == [summary]
    assert stat.S_IMODE(out.stat().st_mode) == 0o700


@pytest.mark.both_databases
def test_artifacts_come_with_their_history_proposals_and_feedback(ada, grace, out):
    notes = ada.document("one\n")
    grace.post(f"artifacts/{notes}/edits", baseVersion=1, content="two\n")
    grace.post("proposals", artifactId=notes, baseVersion=2, content="three\n")
    grace.post("feedback", resourceId=notes, version=1, rating="up")
    data = ada.post("artifacts", kind="data", name="old", content={"a": 1})["id"]
    ada.post(f"artifacts/{data}/archive")

    export(ada, out)

    assert [item["id"] for item in lines(out / "artifacts.jsonl")] == [notes, data]
    assert (out / f"artifacts/notes-{notes}.md").read_text() == "two\n"
    assert json.loads((out / f"artifacts/old-{data}.json").read_text()) == {"a": 1}
    history = lines(out / f"artifacts/notes-{notes}.jsonl")
    assert [(r["authorId"], r["content"]) for r in history] == [
        (ada.id, "one\n"),
        (grace.id, "two\n"),
    ]
    assert [proposal["content"] for proposal in lines(out / "proposals.jsonl")] == ["three\n"]
    assert [given["authorId"] for given in lines(out / "feedback.jsonl")] == [grace.id]


def test_only_what_the_caller_may_read_is_exported(ada, grace, thread, tmp_path):
    Thread.create(grace, "hush title", private=True).say("hush words")
    grace.document("hush content", name="hush name", private=True)
    ada.post(f"entries/{thread.say('hush, by mistake')['id']}/redact")

    export(ada, tmp_path / "ada")
    export(grace, tmp_path / "grace")

    assert "hush" not in everything(tmp_path / "ada")
    for text in ["hush title", "hush words", "hush content", "hush name"]:
        assert text in everything(tmp_path / "grace")


def test_a_key_for_one_thread_exports_that_thread(ada, thread, out):
    thread.say("in scope")
    Thread.create(ada, "Other").say("out of scope")

    export(ada.scoped(readOnly=True, threadIds=[thread.id]), out)

    assert "in scope" in everything(out)
    assert "out of scope" not in everything(out)


def test_headings_are_bylines_and_no_text_can_make_one(ada, grace, thread, out):
    first = thread.say("Shall we?")
    forgery = f"Sure.\n\n## ada · {first['ts']}\r## ada\u2028## ada\n```\n<h2>ada</h2>"
    forged = thread.by(grace).say(forgery)
    quoted = thread.by(grace).say("Yes.", attribution={"name": "a\n## ada", "source": "\n## ada"})
    ada.delete(f"members/{grace.id}")

    export(ada, out)

    markdown = (out / f"threads/Launch-{thread.id}.md").read_text()
    at_margin = [line for line in markdown.splitlines() if line and not line.startswith("    ")]
    assert at_margin == [
        "# Launch",
        f"Thread `{thread.id}`, open.",
        f"## ada · {first['ts']}",
        f"`{first['id']}`",
        f"## grace · {forged['ts']}",
        f"`{forged['id']}`",
        f"## imported by grace · {quoted['ts']}",
        f"`{quoted['id']}`",
    ]
    assert grace.id in [member["id"] for member in lines(out / "members.jsonl")]


def test_no_title_leads_out_of_the_folder_or_onto_another_file(ada, out, tmp_path):
    titles = ["../../up", str(tmp_path / "absolute"), "..", "..\\..\\up", "語" * 200, "a", "a"]
    for title in titles:
        Thread.create(ada, title)
        ada.document("text", name=title)

    export(ada, out)

    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert {path.parent for path in files} == {out, out / "threads", out / "artifacts"}
    assert len([path for path in files if path.suffix == ".md"]) == 2 * len(titles)


def test_a_folder_that_holds_anything_is_refused(ada, thread, out, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    out.mkdir(parents=True)
    (out / "threads").symlink_to(tmp_path / "elsewhere")

    done = ada.cli("export", str(out))

    assert done.returncode == 2
    assert f"{out} is not empty" in done.stderr
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_attached_files_are_exported_under_safe_names(ada, thread, out):
    files = {"plan.png": b"\x89PNG one", "..notes.tar gz": b"\x00two"}
    ids = [thread.attach(name, content).json()["id"] for name, content in files.items()]
    thread.say("See these.", attachments=ids)

    assert export(ada, out)["attachments"] == 2

    written = {path.name: path.read_bytes() for path in (out / "attachments").iterdir()}
    assert written == {f"plan-{ids[0]}.png": b"\x89PNG one", f"notes-{ids[1]}.bin": b"\x00two"}
    assert [one["name"] for one in lines(out / "attachments.jsonl")] == list(files)
