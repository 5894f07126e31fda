"""The server opens a pull request for a thread's branch, with a credential that stays outside."""

import pytest

from stage.forge import PATHS, PullRequest
from stage.repository import git
from stage.sandbox import HOLD, Run

MEND = "echo hello >greeting.txt; git commit --quiet --all -m 'Spell hello' -m /merge"

every_forge = pytest.mark.parametrize("repository", PATHS, indirect=True)


@pytest.fixture(autouse=True)
def environment(ada, repository, origin):
    flags = ["--repository", repository.url, "--credential", "GIT_LOGIN"]
    flags += ["--pull-request", repository.kind]
    added = ada.cli("environment", "add", "shell", *flags, "--", "sh")
    assert added.returncode == 0, added.stderr


def page(run):
    run.report()
    return run.show()["patch"]["pullRequest"]


@every_forge
def test_one_is_opened_and_then_found_among_others(grace, thread, repository):
    first = Run.start(thread, f"{HOLD}; {MEND}; env")
    repository.pulls.append(PullRequest(first.branch, from_fork=True))
    first.release()

    assert page(first) == repository.page(2)
    pull = repository.pulls[1]
    assert (pull.head, pull.base, pull.title) == (first.branch, "main", "Spell hello")
    assert pull.body.startswith("> /merge\n")
    assert f"/threads/{first.child.id}" in pull.body
    assert "GIT_LOGIN" not in first.output()

    repository.pulls += [PullRequest(f"other-{number}") for number in range(60)]
    assert page(first.follow_up(grace, "echo 1 >one")) == repository.page(2)
    assert len(repository.pulls) == 62


@every_forge
def test_a_lost_answer_opens_no_second(ada, thread, repository):
    repository.loses_answers = True

    printed = ada.printed("run", "--thread", thread.id, "--environment", "shell", "--task", MEND)

    assert f"Its pull request: {repository.page(1)}" in printed
    assert len(repository.pulls) == 1


def test_a_refusal_is_told_and_the_next_run_opens_it(ada, thread, repository):
    repository.may_open = False
    first = Run.start(thread, MEND)

    message = first.failure()["message"]

    assert f"{first.branch} was pushed, but got no pull request" in message
    assert "Resource not accessible" in message
    repository.may_open = True
    assert page(first.follow_up(ada, "true")) == repository.page(1)
    assert repository.pulls[0].title == "Work"


def test_work_on_a_closed_one_gets_a_new_one(ada, thread, repository):
    first = Run.start(thread, MEND)
    first.report()
    repository.pulls[0].is_open = False

    assert page(first.follow_up(ada, "echo 1 >one")) == repository.page(2)


def test_it_goes_to_the_branch_that_the_work_began_from(thread, repository):
    repository.commit("notes", "1\n", branch="release")
    git(repository.bare, "tag", "v1", "main")

    for ref in ["release", "v1"]:
        Run.start(thread, MEND, ref=ref).report()

    assert [pull.base for pull in repository.pulls] == ["release", "main"]


def test_an_unknown_hosts_forge_has_to_be_named(ada, repository):
    flags = ["--repository", repository.url, "--credential", "GIT_LOGIN", "--pull-request"]

    refused = ada.cli("environment", "add", "other", *flags, "--", "sh")

    assert "--pull-request github, gitlab or forgejo" in refused.stderr
