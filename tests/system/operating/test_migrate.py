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

    assert site.heads() == heads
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
