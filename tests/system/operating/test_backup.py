import json
import shutil
import sqlite3
import stat
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from operating import sample
from operating.survey import survey
from stage.thread import Thread
from stage.wait import eventually

pytestmark = pytest.mark.both_databases


@pytest.fixture
def file(tmp_path):
    return tmp_path / "monday.db"


@pytest.fixture
def key(site):
    return site.data / "secret.key"


def is_empty(site):
    return site.run("admin", "verify").returncode != 0


def test_a_restored_site_is_the_same_site(site, furnished, new_site, file, key):
    before, heads = survey(furnished), site.heads()

    assert json.loads(site.admin("backup", file, "--json"))["alsoKeep"] == [str(key)]
    copy = new_site()
    copy.admin("restore", file, "--key", key)

    copy.admin("verify", *(f"--head={head}" for head in heads))
    ada = furnished.on(copy.node(*sample.PUBLIC_URL))
    after = survey(ada)
    assert after["audit?limit=1000"]["items"].pop(0)["kind"] == "signal.workspace.restored"
    assert after == before
    sample.check_it_works(ada)
    for path in [file, *copy.data.glob("*.db"), copy.data / "secret.key"]:
        assert stat.S_IMODE(path.stat().st_mode) == 0o600, path


def test_a_backup_under_load_is_one_moment_of_the_site(site, ada, new_site, file, key):
    threads = [Thread.create(ada, f"Load {number}") for number in range(3)]
    notes = ada.document("1")
    acknowledged, stop = [], threading.Event()

    def post(thread):
        while not stop.is_set():
            acknowledged.append(thread.say("x" * 2000)["seq"])

    def edit():
        version = 1
        while not stop.is_set():
            change = {"baseVersion": version, "content": str(version + 1)}
            version = ada.post(f"artifacts/{notes}/edits", **change)["version"]

    with ThreadPoolExecutor(4) as pool:
        try:
            writers = [pool.submit(edit), *(pool.submit(post, thread) for thread in threads)]
            eventually(lambda: len(acknowledged) > 100)
            newest_before = max(acknowledged)
            site.admin("backup", file)
            seen = len(acknowledged)
            eventually(lambda: len(acknowledged) > seen + 10)
        finally:
            stop.set()
    for writer in writers:
        writer.result()

    copy = new_site()
    copy.admin("restore", file, "--key", key)

    backed_up = new_site(database=None)
    backed_up.data.mkdir()
    shutil.copy(file, backed_up.data / "byline.db")
    (head,) = [head for head in backed_up.heads() if head.startswith(f"{ada.slug}:")]
    assert newest_before <= int(head.split(":")[1]) < max(acknowledged)
    for holder in [site, copy]:
        holder.admin("verify", "--head", head)
    restored = ada.on(copy.node())
    (last_edit,) = restored.list("audit", action="edit_artifact", limit=1)
    assert restored.get(f"artifacts/{notes}")["content"] == str(last_edit["fact"]["version"])


def test_a_backup_holds_neither_the_key_nor_the_index(site, ada, thread, file, key):
    ada.post("secrets", name="OWN", value=sample.SECRET)
    thread.say("The ZEPPELIN is booked.")
    eventually(lambda: ada.list("search", q="zeppelin"))

    assert str(key) in site.admin("backup", file)

    held = file.read_bytes()
    assert b"ZEPPELIN" in held
    for absent in [key.read_text().strip(), sample.SECRET, "zeppelin"]:
        assert absent.encode() not in held


def test_a_backup_never_overwrites_a_file(site, ada, file):
    file.write_text("Sunday's")

    assert site.run("admin", "backup", file).returncode == 6
    assert file.read_text() == "Sunday's"


def test_a_backup_of_nothing_is_an_error_and_no_file(site, file):
    assert site.run("admin", "backup", file).returncode != 0
    assert [path for path in file.parent.iterdir() if path != site.folder] == []


def test_restore_refuses_to_overwrite_a_database(site, thread, file, key):
    site.admin("backup", file)
    thread.say("Since the backup")
    heads = site.heads()

    refused = site.run("admin", "restore", file, "--key", key)

    assert (refused.returncode, "never overwritten" in refused.stderr) == (6, True)
    assert site.heads() == heads


def test_restore_refuses_to_overwrite_another_key(site, ada, new_site, file, key):
    site.admin("backup", file)
    copy = new_site()
    copy.data.mkdir()
    (copy.data / "secret.key").write_text("ab" * 32)

    assert copy.run("admin", "restore", file, "--key", key).returncode == 6
    assert (copy.data / "secret.key").read_text() == "ab" * 32
    assert is_empty(copy)


def test_a_key_that_is_found_later_opens_the_secrets(site, ada, thread, new_site, file, key):
    ada.post("secrets", name="OWN", value=sample.SECRET)
    site.admin("backup", file)
    copy = new_site()

    restored = copy.run("admin", "restore", file)
    assert (restored.returncode, "secret.key is missing" in restored.stderr) == (0, True)
    assert not (copy.data / "secret.key").exists()

    (copy.data / "secret.key").write_text(key.read_text())
    assert thread.by(ada.on(copy.node())).say(sample.SECRET)["payload"]["text"] == "[secret]"


def test_restore_says_when_its_key_opens_nothing(site, ada, new_site, file, tmp_path):
    ada.post("secrets", name="OWN", value=sample.SECRET)
    site.admin("backup", file)
    (tmp_path / "other.key").write_text("ab" * 32)

    restored = new_site().run("admin", "restore", file, "--key", tmp_path / "other.key")

    assert "does not open" in restored.stderr


@pytest.mark.parametrize("damage", ["empty", "text", "cut short", "altered", "newer"])
def test_a_damaged_backup_is_refused_and_restores_nothing(site, thread, new_site, file, damage):
    thread.say("We ship on Friday.")
    site.admin("backup", file)
    whole = file.read_bytes()
    if damage == "newer":
        with closing(sqlite3.connect(file)) as database, database:
            database.execute("INSERT INTO byline_format VALUES (1000000)")
    else:
        forms = {
            "empty": b"",
            "text": b"These are not the rows that you are looking for.",
            "cut short": whole[: len(whole) // 2],
            "altered": whole.replace(b"Friday", b"Monday"),
        }
        file.write_bytes(forms[damage])
    copy = new_site()

    refused = copy.run("admin", "restore", file)

    assert (refused.returncode, file.name in refused.stderr) == (1, True), refused.stderr
    file.write_bytes(whole)
    copy.admin("restore", file)
