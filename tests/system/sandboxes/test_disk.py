"""A run stays within its disk limit, and out of the room that the database needs."""

from contextlib import closing

import pytest

from stage.member import HTTP
from stage.sandbox import HOLD, Run, define
from stage.site import Site
from stage.small_disk import SmallDisk
from stage.wait import eventually


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path, database=None)) as site:
        yield site


@pytest.fixture
def disk_mib():
    return 64


@pytest.fixture
def disk(site, disk_mib):
    """A tenth of it is the database's reserve."""
    with closing(SmallDisk(site, disk_mib)) as disk:
        yield disk


@pytest.fixture
def node(site, disk):
    return site.node()


def write(mib, name="big"):
    return f"head -c {mib}M /dev/zero >{name}"


def readiness(node):
    return HTTP.get(f"{node.url}/readyz").status_code


def wait_for_room(disk):
    """A removed file takes room until the killed process that has it open is gone."""
    eventually(lambda: disk.free_mib > 50)


def test_a_run_over_its_limit_fails_and_its_files_go(ada, thread):
    ada.printed("environment", "add", "shell", "--disk-mib", "8", "--", "sh")

    assert Run.start(thread, f"{write(4)}; echo Fits.").report() == "Fits."
    for script in [write(12), f"{write(6)}; {write(6, '~/big')}; {HOLD}"]:
        run = Run.start(thread, script)
        assert "over its limit of 8 MiB of disk" in run.failure()["message"]
        assert not run.folder.exists()


@pytest.mark.parametrize(
    "setup",
    [write(2, "/tools/big"), f"{write(20, '/tools/big')}; sleep 25"],
    ids=["and ends at once", "and stays"],
)
def test_a_set_up_over_the_limit_fails_and_is_not_kept(site, disk, ada, thread, setup):
    define(ada, limits={"diskMib": 1}, setup=setup)

    assert "over its limit of 1 MiB" in Run.start(thread, "true").failure()["message"]
    assert not list((site.data / "setups").iterdir())
    wait_for_room(disk)


@pytest.mark.parametrize("then", ["true", "sleep 25"], ids=["and ends", "and stays"])
def test_a_run_that_fills_the_disk_fails_and_writes_go_on(disk, node, shell, thread, then):
    run = Run.start(thread, f"{write(80)}; {then}")

    assert "disk" in run.failure()["message"]
    assert not run.folder.exists()
    assert readiness(node) == 200
    wait_for_room(disk)
    assert Run.start(thread, "echo Again.").report() == "Again."


def test_a_run_that_fills_the_disk_leaves_a_small_one_alone(shell, thread):
    small = Run.start(thread, f"{write(1)}; {HOLD}")
    small.wait_until_it_prints("held")

    assert "disk" in Run.start(thread, f"{write(80)}; sleep 25").failure()["message"]

    small.release()
    assert small.end() == "completed"


def test_an_idle_folder_gives_way_to_a_run_that_needs_its_room(shell, thread):
    idle = Run.start(thread, write(38))
    assert idle.end() == "completed"
    steadily = f"for part in $(seq 20); do {write(1, '$part')} || exit; sleep 0.03; done"

    assert Run.start(thread, f"{steadily}; echo Fits.").report() == "Fits."
    assert not idle.folder.exists()


@pytest.mark.parametrize("disk_mib", [600])
def test_a_run_that_ends_while_an_idle_folder_goes_is_not_blamed(shell, thread):
    """So large a file's room comes back a while after its name has gone."""
    idle = Run.start(thread, write(468))
    assert (idle.end(), (idle.folder / "work/big").exists()) == ("completed", True)
    run = Run.start(thread, f"{write(75)}; until [ -e ~/go ]; do sleep 0.002; done; echo Fits.")

    eventually(lambda: not (idle.folder / "work/big").exists(), pause=0.001)
    (run.folder / "home/go").touch()

    assert run.report() == "Fits."
    assert not idle.folder.exists()


def test_a_restart_frees_the_disk_that_a_run_left_full(disk, node, shell, thread):
    run = Run.start(thread, HOLD)
    run.wait_until_it_prints("held")
    node.kill()
    disk.fill(run.folder / "work/big")

    node.start()

    assert disk.free_mib > 50
    assert readiness(node) == 200
    thread.say("x" * 50_000)


def test_readiness_follows_a_disk_that_something_else_fills(site, disk, node, ada, thread):
    chat = {"type": "chat", "text": "x" * 50_000}
    # While main has no owner, each start has a new link to store.
    site.found("main", "olive")
    ballast = disk.fill(site.data / "ballast")

    assert readiness(node) == 503
    assert ada.send("POST", f"{thread.path}/entries", chat).is_server_error
    assert HTTP.get(f"{node.url}/healthz").status_code == 200
    node.restart()
    assert readiness(node) == 503

    ballast.unlink()
    eventually(lambda: readiness(node) == 200)
    thread.say("There is room again.")
    assert thread.said() == ["There is room again."]


def test_no_run_begins_in_the_databases_reserve(site, disk, node, shell, thread):
    disk.fill(site.data / "ballast", spare_mib=4)

    failure = Run.start(thread, "true").failure()

    assert (failure["class"], "kept for the database" in failure["message"]) == ("setup", True)
    assert readiness(node) == 200
