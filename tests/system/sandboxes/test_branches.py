"""A run's thread has one branch, which everyone's follow-ups add to."""

import pytest

from stage.repository import git
from stage.sandbox import HOLD, Run, define
from stage.wait import eventually

MEND = "echo hello >greeting.txt"


def committing(script, message):
    return f"{script}; git add --all; git commit --quiet --message='{message}'"


@pytest.fixture
def first(ada, thread, origin):
    define(ada, repository=origin)
    run = Run.start(thread, committing(f"{MEND}; echo mine >~/note", "Mend"))
    run.report()
    return run


@pytest.mark.both_databases
def test_each_follow_up_adds_a_commit_whoever_asks(ada, grace, repository, first):
    first.follow_up(ada, committing("echo 1 >one", "One")).report()
    theirs = first.follow_up(grace, committing("cat one greeting.txt; ls ~; echo 2 >two", "Two"))
    assert theirs.report() == "1\nhello"
    last = first.follow_up(ada, committing("cat two; echo 3 >three", "Three"))

    assert last.report() == "2"
    assert repository.branches() == [first.branch, "main"]
    assert repository.subjects(first.branch) == ["Mend", "One", "Two", "Three"]
    asked = git(repository.bare, "log", "-4", "--format=%b", first.branch).split()[1::2]
    assert asked == ["ada", "grace", "ada", "ada"]
    assert last.show()["patch"]["branch"] == first.branch


def test_a_colleagues_commits_are_kept_whenever_they_come(ada, repository, first):
    repository.commit_on(first.branch, "before", "1\n")
    second = first.follow_up(ada, committing(f"cat before; {HOLD}; echo 2 >mine", "Mine"))
    second.wait_until_it_prints("held")
    repository.commit_on(first.branch, "during", "3\n")
    (first.folder / "home/go").touch()

    assert second.report() == "1\nheld"
    assert repository.subjects(first.branch) == ["Mend", "Write before", "Write during", "Mine"]
    assert first.follow_up(ada, "cat during mine; git status --short").report() == "3\n2"


def test_a_clash_with_a_colleague_pushes_nothing_and_loses_nothing(ada, repository, first):
    second = first.follow_up(ada, f"{HOLD}; echo hi >greeting.txt")
    second.wait_until_it_prints("held")
    repository.commit_on(first.branch, "greeting.txt", "hey\n")
    (first.folder / "home/go").touch()

    assert "greeting.txt" in second.failure()["message"]
    assert repository.read(first.branch) == "hey\n"
    assert "+hi" in ada.send("GET", f"runs/{second.id}/patch").text
    third = first.follow_up(ada, "cat greeting.txt ~/earlier-work-*/greeting.txt")
    assert third.report() == "hey\nhi"


def test_after_a_merge_that_deleted_the_branch_work_goes_on_from_main(ada, repository, first):
    repository.commit("greeting.txt", "hello\n")
    git(repository.bare, "branch", "--delete", "--force", first.branch)

    first.follow_up(ada, committing("echo 1 >one", "One")).report()

    assert repository.subjects(first.branch) == ["One"]
    assert repository.read(first.branch) == "hello\n"


def test_with_no_pushing_a_colleague_starts_from_the_last_patch(ada, grace, thread, origin):
    define(ada, repository=origin | {"push": False})
    first = Run.start(thread, MEND)
    first.report()

    assert first.follow_up(grace, "cat greeting.txt").report() == "hello"


def test_a_follow_up_that_is_queued_behind_a_colleagues_starts_from_theirs(
    ada, grace, thread, origin
):
    define(ada, repository=origin | {"push": False})
    first = Run.start(thread, f"{HOLD}; {MEND}")
    first.wait_until_it_prints("held")
    first.follow_up(grace, "echo 1 >one")
    last = first.follow_up(ada, "cat greeting.txt one")

    first.release()

    assert last.report() == "hello\n1"


def test_deleting_a_follow_up_spares_a_colleagues_later_work(ada, grace, first):
    own = first.follow_up(ada, "echo 'something to take back' >one")
    own.report()
    theirs = first.follow_up(grace, "echo 2 >two")
    theirs.report()

    ada.delete(f"entries/{first.child.entries('chat')[0]['id']}")

    eventually(lambda: ada.send("GET", f"runs/{own.id}/patch").text == "[redacted]")
    assert "+2" in ada.send("GET", f"runs/{theirs.id}/patch").text


def test_a_fresh_clone_that_fails_is_tried_again(ada, thread, repository, origin):
    define(ada, repository=origin, setup="! grep -q hey greeting.txt")
    first = Run.start(thread, MEND)
    first.report()
    first.follow_up(ada, "echo hi >greeting.txt; exit 1").failure()
    repository.commit_on(first.branch, "greeting.txt", "hey\n")
    assert first.follow_up(ada, "true").failure()["class"] == "setup"

    repository.commit_on(first.branch, "greeting.txt", "ho\n")

    last = first.follow_up(ada, "cat greeting.txt ~/earlier-work-*/greeting.txt")
    assert last.report() == "ho\nhi"


def test_an_agent_cannot_say_whom_its_commit_is_for(grace, repository, first):
    script = committing("echo 1 >one", "One\n\nBecause.\n\nActing-for: ada")

    first.follow_up(grace, script).report()

    message = git(repository.bare, "log", "-1", "--format=%B", first.branch)
    assert message.strip() == "One\n\nBecause.\n\nActing-for: grace"


@pytest.mark.parametrize(("push_to", "is_allowed"), [([], False), (["grace/*"], True)])
def test_a_run_starts_from_a_ref_and_pushes_there_only_if_that_is_allowed(
    ada, grace, thread, repository, origin, push_to, is_allowed
):
    repository.commit("ci", "broken\n", branch="grace/work")
    define(ada, repository=origin | {"pushTo": push_to})

    run = Run.start(thread.by(grace), committing("cat ci; echo ok >ci", "Fix"), ref="grace/work")

    assert run.report() == "broken"
    run.follow_up(ada, committing("echo 1 >one", "One")).report()
    branch = "grace/work" if is_allowed else run.branch
    assert {*repository.branches()} == {"main", "grace/work", branch}
    assert repository.subjects(branch) == ["Write ci", "Fix", "One"]
    assert repository.read("grace/work", "ci") == ("ok\n" if is_allowed else "broken\n")


def test_a_ref_does_not_reach_another_threads_branch(grace, thread, repository, first):
    other = Run.start(thread.by(grace), committing("echo 1 >one", "One"), ref=first.branch)

    other.report()
    assert repository.subjects(first.branch) == ["Mend"]
    assert repository.subjects(other.branch) == ["Mend", "One"]


def test_a_wrong_ref_is_named(ada, thread, origin):
    define(ada, repository=origin)
    define(ada, "bare")

    def start(ref, environment="shell"):
        flags = ["--thread", thread.id, "--environment", environment, f"--ref={ref}"]
        done = ada.cli("run", *flags, "--task", "true")
        assert done.returncode != 0
        return done.stdout + done.stderr

    assert "must be a branch or a tag" in start("--upload-pack=sh")
    assert "absent" in start("absent")
    assert "has no repository" in start("main", "bare")
