import json
import subprocess
from urllib.parse import unquote

import pytest

from stage.binary import BINARY
from stage.member import accepted
from stage.thread import Thread

PNG = b"\x89PNG\r\n\x1a\n" + bytes(range(256))
LIMIT = 8 * 1024 * 1024
OPAQUE = "application/octet-stream"


def attach(thread, name="plan.png", content=PNG, **headers):
    return accepted(thread.attach(name, content, **headers))["id"]


def download(member, file):
    return member.send("GET", f"attachments/{file}/content")


@pytest.mark.both_databases
def test_a_file_comes_back_as_it_was_sent(ada, grace, thread):
    file = attach(thread)
    entry = thread.say("The plan", attachments=[file])

    assert entry["payload"]["attachments"] == [file]
    assert download(grace, file).content == PNG
    assert grace.get(f"attachments/{file}") == {
        "id": file,
        "threadId": thread.id,
        "authorId": ada.id,
        "name": "plan.png",
        "mediaType": "image/png",
        "bytes": len(PNG),
    }


@pytest.mark.parametrize(
    ("name", "claimed", "content", "served"),
    [
        ("page.html", "text/html", b"<script>alert(1)</script>", OPAQUE),
        ("logo.svg", "image/svg+xml", b'<svg xmlns="http://www.w3.org/2000/svg"/>', OPAQUE),
        ("main.js", "text/javascript", b"alert(1)", OPAQUE),
        ("false.png", "image/png", b"<html>", OPAQUE),
        ("both.html", "text/html", b"GIF89a<script>alert(1)</script>", "image/gif"),
    ],
)
def test_no_file_is_served_as_active_content(ada, thread, name, claimed, content, served):
    headers = download(ada, attach(thread, name, content, **{"Content-Type": claimed})).headers

    assert headers["content-type"] == served
    assert headers["content-disposition"].startswith("attachment" if served == OPAQUE else "inline")
    assert headers["x-content-type-options"] == "nosniff"
    assert headers["content-security-policy"] == "default-src 'none'; sandbox"
    assert "private" in headers["cache-control"]


def test_a_name_stays_a_name(ada, thread):
    name = 'résumé "1"; filename=a+b*.txt'

    disposition = download(ada, attach(thread, name, b"text")).headers["content-disposition"]

    _, parameter = disposition.split("; ")
    assert unquote(parameter) == f"filename*=UTF-8''{name}"
    assert thread.attach("a\r\nSet-Cookie: b=c", b"text").status_code == 400


def test_a_file_is_as_private_as_its_thread(ada, grace):
    hiring = Thread.create(grace, "Hiring", private=True)
    file = attach(hiring)

    def statuses():
        return ada.send("GET", f"attachments/{file}").status_code, download(ada, file).status_code

    assert statuses() == (404, 404)
    assert hiring.by(ada).attach("a", b"a").status_code == 404

    grant = grace.grant(hiring.id, ada, "viewer")
    assert statuses() == (200, 200)
    assert hiring.by(ada).attach("a", b"a").status_code == 403

    grace.delete(f"grants/{grant}")
    assert statuses() == (404, 404)


def test_a_keys_scope_binds_its_files(ada, thread):
    file, other = attach(thread), Thread.create(ada, "Other")

    assert download(ada.scoped(threadIds=[other.id]), file).status_code == 404
    assert thread.by(ada.scoped(readOnly=True)).attach("a", b"a").status_code == 403
    assert download(ada.with_token("byl_unknown"), file).status_code == 401


def test_a_message_carries_only_its_authors_files_from_its_own_thread(ada, grace, thread):
    chat = {"type": "chat", "text": "Mine", "attachments": [attach(thread)]}

    for place in [thread.by(grace), Thread.create(ada, "Other")]:
        for route in ["entries", "stream"]:
            assert place.member.send("POST", f"{place.path}/{route}", chat).status_code == 400
    assert thread.entries("chat") == []


def test_a_file_has_at_most_eight_mebibytes(ada, thread):
    assert len(download(ada, attach(thread, "full", bytes(LIMIT))).content) == LIMIT
    assert thread.attach("over", bytes(LIMIT + 1)).status_code == 413


def test_a_repeated_upload_is_stored_once(thread):
    once = {"Idempotency-Key": "upload-1"}

    assert attach(thread, **once) == attach(thread, **once)
    assert thread.attach("plan.png", b"other", **once).status_code == 409
    assert len(thread.entries("signal.attachment")) == 1


def test_a_file_that_holds_the_writers_secret_is_refused(ada, thread):
    ada.post("secrets", name="TOKEN", value="hunter2-hunter2")

    refused = thread.attach(".env", b"TOKEN=hunter2-hunter2\n")

    assert (refused.status_code, "hunter2" in refused.text) == (400, False)


@pytest.mark.both_databases
def test_redaction_erases_a_file_whether_or_not_it_was_posted(node, ada, thread):
    unposted, posted = attach(thread), attach(thread)
    upload, _ = thread.entries("signal.attachment")
    message = thread.say("The plan", attachments=[posted])

    ada.post(f"entries/{message['id']}/redact")
    assert [download(ada, file).status_code for file in [posted, unposted]] == [404, 200]

    ada.post(f"entries/{upload['id']}/redact")
    assert download(ada, unposted).status_code == 404
    assert node.site.heads()


def test_the_command_line_attaches_and_fetches(ada, grace, thread, tmp_path):
    path = tmp_path / "plan.png"
    path.write_bytes(PNG)

    posted = ada.printed("thread", "post", "Launch", "The plan", "--attach", str(path), "--json")

    (file,) = json.loads(posted)["payload"]["attachments"]
    assert f"[attached: {file}]" in grace.printed("thread", "read", "Launch")
    fetch = [BINARY, "thread", "attachment", file]
    assert subprocess.check_output(fetch, env=grace.environment) == PNG
    missing = ada.cli("thread", "post", "Launch", "Lost", "--attach", str(tmp_path / "gone"))
    assert (missing.returncode, "gone" in missing.stderr) == (2, True)
