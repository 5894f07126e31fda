import pytest

from operating import sample
from operating.survey import read, survey
from stage.thread import Thread

pytestmark = pytest.mark.postgres


@pytest.fixture
def site(new_site):
    return new_site(database=None)


def test_ids_offsets_and_chains_are_the_same_on_postgres(site, node, furnished, new_site):
    before, heads, target = survey(furnished), site.heads(), new_site()
    stream = f"{Thread.titled(furnished, 'Launch').path}/stream"
    node.stop()

    site.admin("migrate", "--to", target.url)

    (site.data / "byline.db").unlink()
    site.flags += ["--database", target.url]
    assert site.heads() == heads
    node.start()
    assert survey(furnished) == before

    entry = Thread.titled(furnished, "Launch").say("Moved.")
    assert read(furnished, f"{stream}?offset={before[stream]['offset']}")["ids"] == [entry["id"]]
    sample.check_it_works(furnished)
    site.found("another", "ada")
    site.admin("verify", *(f"--head={head}" for head in heads))


def test_the_file_that_was_moved_is_refused_by_every_command(site, new_site, tmp_path):
    site.found("main", "ada")
    target, backup = new_site(), tmp_path / "backup.db"

    site.admin("migrate", "--to", target.url)

    for command in [
        ["admin", "backup", backup],
        ["admin", "verify"],
        ["admin", "reindex"],
        ["admin", "rotate-key"],
        ["admin", "workspace", "create", "other", "--owner", "ada"],
        ["admin", "migrate", "--to", new_site().url],
        ["doctor"],
        ["serve", "--listen", "127.0.0.1:0"],
    ]:
        refused = site.run(*command)
        assert refused.returncode != 0, command
        assert "moved to PostgreSQL" in refused.stdout + refused.stderr, command
    assert not backup.exists()


def test_the_file_that_was_moved_can_still_be_restored(site, node, ada, thread, new_site):
    thread.say("Before the move")
    node.stop()
    site.admin("migrate", "--to", new_site().url)

    copy = new_site(database=None)
    copy.admin("restore", site.data / "byline.db", "--key", site.data / "secret.key")

    assert thread.by(ada.on(copy.node())).said() == ["Before the move"]
    assert site.run("admin", "verify").returncode != 0


def test_a_running_server_is_not_migrated(site, ada, new_site):
    target = new_site()

    refused = site.run("admin", "migrate", "--to", target.url)

    assert (refused.returncode, "stop it first" in refused.stderr) == (1, True)
    assert target.psql("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()") == ""


def test_a_database_that_is_in_use_is_not_overwritten(site, new_site):
    target = new_site()
    site.found("ours", "ada")
    target.found("theirs", "grace")
    heads = target.heads()

    refused = site.run("admin", "migrate", "--to", target.url)

    assert (refused.returncode, "never overwritten" in refused.stderr) == (6, True)
    assert target.heads() == heads
    assert site.heads(), "a file that was not moved is still in use"
