"""Cloning outside the sandbox, the patch from inside it, and the branch that is pushed."""

import os
import socket
import subprocess

import pytest

from stage.binary import BINARY
from stage.repository import git
from stage.sandbox import HOLD, Run, define
from stage.thread import Thread

MEND = "echo hello >greeting.txt"


@pytest.mark.both_databases
def test_a_patch_holds_every_kind_of_change_and_applies(ada, grace, thread, repository, origin):
    repository.commit("old.txt", "Going.\n")
    repository.commit(".gitignore", "built\n")
    define(ada, repository=origin | {"push": False})
    script = f"""
        {MEND}; git commit --quiet --all --message=Mend || exit 1
        rm old.txt; touch built; printf '\\0\\377' >picture; printf 'caf\\351\\r\\n' >'a menu'
        echo true >tool; chmod +x tool
    """

    done = ada.cli("run", "--thread", thread.id, "--environment", "shell", "--task", script)

    run, checkout = Run.under(thread), repository.checkout
    assert f"byline run patch {run.id}" in done.stdout
    pipeline = ["sh", "-c", '"$0" run patch "$1" | git apply', BINARY, run.id]
    subprocess.run(pipeline, cwd=checkout, env=grace.environment, check=True)
    changes = git(checkout, "status", "--porcelain", "--ignored").splitlines()
    assert changes == [" M greeting.txt", " D old.txt", '?? "a menu"', "?? picture", "?? tool"]
    assert (checkout / "picture").read_bytes() == b"\0\xff"
    assert (checkout / "a menu").read_bytes() == b"caf\xe9\r\n"
    assert os.access(checkout / "tool", os.X_OK)
    assert repository.branches() == ["main"]


def test_a_patch_is_as_private_as_its_thread(ada, grace, origin):
    define(ada, repository=origin)
    run = Run.start(Thread.create(ada, private=True), MEND)
    run.report()

    assert "+hello" in ada.send("GET", f"runs/{run.id}/patch").text
    assert grace.send("GET", f"runs/{run.id}/patch").status_code == 404


def test_a_redacted_runs_patch_goes_with_the_later_ones_that_include_it(ada, thread, origin):
    define(ada, repository=origin | {"push": False})
    runs = [Run.start(thread, MEND)]
    for script in ["echo KEY=hunter2 >settings", "echo bye >parting.txt"]:
        runs[-1].report()
        runs.append(runs[0].follow_up(ada, script))
    runs[-1].report()
    assert "+KEY=hunter2" in ada.send("GET", f"runs/{runs[2].id}/patch").text

    ada.post(f"runs/{runs[1].id}/redact")

    earlier, *patches = [ada.send("GET", f"runs/{run.id}/patch").text for run in runs]
    assert ("+hello" in earlier, patches) == (True, ["[redacted]"] * 2)


def test_the_branch_starts_where_the_run_did_though_the_ref_has_moved(
    ada, thread, repository, origin
):
    repository.commit("notes.txt", "First.\n", branch="release")
    base = git(repository.bare, "rev-parse", "release")
    define(ada, repository=origin | {"ref": "release"})
    run = Run.start(thread, f"{HOLD}; {MEND}")
    run.wait_until_it_prints("held")

    repository.commit("greeting.txt", "hi\n", branch="release")
    run.release()

    run.report()
    assert git(repository.bare, "rev-parse", f"byline/{run.id}^") == base
    assert repository.read(f"byline/{run.id}") == "hello\n"


def test_the_repositorys_own_settings_and_hooks_never_run_outside(
    ada, thread, repository, origin, tmp_path
):
    define(ada, repository=origin)
    mark = tmp_path / "ran-outside"
    script = f"""
        printf '#!/bin/sh\\ntouch {mark} ~/ran-inside; cat\\n' >.git/hooks/pre-push
        chmod +x .git/hooks/pre-push; cp .git/hooks/pre-push .git/hooks/pre-commit
        git config filter.mine.clean .git/hooks/pre-push; echo '* filter=mine' >.gitattributes
        {MEND}
    """

    run = Run.start(thread, script)

    run.report()
    assert repository.read(f"byline/{run.id}") == "hello\n"
    assert (run.folder / "home/ran-inside").exists()
    assert not mark.exists()


def test_a_failed_run_keeps_its_patch_and_pushes_nothing(ada, thread, repository, origin):
    define(ada, repository=origin)

    run = Run.start(thread, f"{MEND}; exit 1")

    assert run.end() == "failed"
    assert "+hello" in ada.cli("run", "patch", run.id).stdout
    assert repository.branches() == ["main"]


@pytest.mark.parametrize("setup", [None, "echo made >lock; echo more >>greeting.txt"])
def test_an_agent_that_changes_nothing_leaves_no_patch_or_branch(
    ada, thread, repository, origin, setup
):
    define(ada, repository=origin, setup=setup)

    run = Run.start(thread, "head -1 greeting.txt")

    assert run.report() == "helo"
    assert repository.branches() == ["main"]
    assert "changed no repository" in ada.cli("run", "patch", run.id).stderr


def test_a_branch_leaves_out_the_files_that_only_the_set_up_changed(
    ada, thread, repository, origin
):
    define(ada, repository=origin, setup="echo made | tee lock menu")

    run = Run.start(thread, f"{MEND}; echo more >>menu")

    run.report()
    branch = f"byline/{run.id}"
    changed = git(repository.bare, "diff", "--name-only", "main", branch)
    assert changed.split() == ["greeting.txt", "menu"]
    assert repository.read(branch, "menu") == "made\nmore\n"


def test_a_push_that_is_refused_fails_the_run_and_keeps_the_patch(ada, thread, repository, origin):
    define(ada, repository=origin)
    git(repository.bare, "config", "http.receivepack", "false")

    run = Run.start(thread, MEND)

    assert "the branch cannot be pushed" in run.failure()["message"]
    assert run.show()["patch"]["branch"] is None
    assert "+hello" in ada.cli("run", "patch", run.id).stdout


def test_a_clone_that_fails_is_classed_by_its_cause(ada, thread, repository, origin):
    def failure(**changes):
        define(ada, repository=origin | changes)
        failure = Run.start(thread, "true").failure()
        assert "the repository cannot be cloned" in failure["message"]
        return failure["class"]

    assert failure(ref="absent") == "setup"
    assert failure(credential=None) == "auth"
    repository.password = "another"
    assert failure() == "auth"
    repository.close()
    assert failure() == "network"


def test_a_nested_repository_gives_its_files(ada, thread, repository, origin):
    define(ada, repository=origin)
    script = """
        git init --quiet empty; git init --quiet scratch; echo 1 >scratch/note
        git init --quiet lib; git init --quiet lib/deep; cd lib
        echo 2 >code; echo 3 >deep/more; git add code; git commit --quiet --message=Begin
    """

    run = Run.start(thread, script)

    run.report()
    files = ["greeting.txt", "lib/code", "lib/deep/more", "scratch/note"]
    assert repository.files(run.branch) == files


def test_a_patch_names_files_as_they_are_spelt(ada, thread, origin):
    define(ada, repository=origin)
    run = Run.start(thread, "echo tea >café.txt")
    run.report()

    assert "+++ b/café.txt" in ada.send("GET", f"runs/{run.id}/patch").text


def test_a_runs_task_is_shown_while_it_clones(ada, thread):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        define(ada, repository={"url": f"http://127.0.0.1:{silent.getsockname()[1]}/app.git"})

        run = Run.start(thread, MEND)

        with silent.accept()[0]:
            run.child.wait_for(lambda entry: MEND in entry["payload"].values())
            run.cancel()
            assert run.end() == "cancelled"
