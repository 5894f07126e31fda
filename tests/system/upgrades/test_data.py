"""Every build opens the data of every release, whole."""

import json
from contextlib import closing

import pytest

from operating import sample
from operating.survey import read
from stage.member import Member
from stage.script import Answer, Call
from stage.site import POSTGRES, Site
from stage.thread import Thread
from stage.tracker import Tracker
from stage.wait import eventually
from upgrades import still_works
from upgrades.release import RELEASES, Release, releases
from upgrades.switchboard import Switchboard

AUDIT = "audit?limit=1000"
# These depend on today's date, or are wording that a release may improve.
UNSTABLE = {"usedTokens", "usedCost", "may", "warnings", "nextRunAt"}


def losses(old, new, place=""):
    """Where `new` does not say what `old` did. It may have more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() - UNSTABLE:
            yield from losses(old[name], new.get(name, ...), f"{place}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for number, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, f"{place}[{number}]")
    elif old != new:
        yield f"{place} was {old!r}, and is {new!r}"


def drop_new_tools(old_bots, new_bots):
    """A bot that has every tool also gets those that a later release adds."""
    known = {tool for bot in old_bots for tool in bot["tools"]}
    for bot in new_bots:
        bot["tools"] = [tool for tool in bot["tools"] if tool in known]


def drop_new_bindings(old_audit, new_audit):
    """The first start binds the names in rules that were stored without bindings, and logs it."""
    while len(new_audit) > len(old_audit) and new_audit[0]["kind"] == "signal.rule.bound":
        new_audit.pop(0)


def check_is_whole(site, release, switchboard, is_restored=False):
    kept = release.survey
    site.prefix = switchboard.prefix
    node = site.node(*sample.PUBLIC_URL)
    ada = Member(node, "main", kept["id"], kept["key"])

    answers = {path: read(ada, path) for path in kept["answers"]}

    audit = answers[AUDIT]["items"]
    drop_new_bindings(kept["answers"][AUDIT]["items"], audit)
    if is_restored:
        assert audit.pop(0)["kind"] == "signal.workspace.restored"
    drop_new_tools(kept["answers"]["bots"]["items"], answers["bots"]["items"])
    assert list(losses(kept["answers"], answers)) == []
    sample.check_it_works(ada)
    assert switchboard.unconnected == []
    if release.version >= (0, 2, 0):
        still_works.check(ada, kept, switchboard)
    node.stop()
    assert switchboard.unconnected == []
    site.admin("verify", *(f"--head={head}" for head in kept["heads"]))
    assert json.loads(site.admin("rotate-key", "--json"))["unopened"] == 0


@pytest.fixture(params=releases(), ids=lambda release: release.folder.name)
def release(request):
    return request.param


@pytest.fixture
def switchboard():
    with closing(Switchboard()) as switchboard:
        yield switchboard


def test_a_releases_data_folder_opens(release, switchboard, tmp_path):
    with closing(Site(tmp_path, database=None)) as site:
        release.unpack_data(site.data)
        check_is_whole(site, release, switchboard)


@pytest.mark.postgres
def test_a_releases_data_restores_into_postgres(release, switchboard, tmp_path):
    old = tmp_path / "old"
    release.unpack_data(old)
    with closing(Site(tmp_path, POSTGRES)) as site:
        site.admin("restore", old / "byline.db", "--key", old / "secret.key")
        check_is_whole(site, release, switchboard, is_restored=True)


@pytest.fixture
def first_release(tmp_path):
    """A site on the data of 0.1.0, whose log holds no digest of a revision."""
    with closing(Site(tmp_path, database=None)) as site:
        Release(RELEASES / "0.1.0").unpack_data(site.data)
        yield site


def verified(site):
    done = site.run("admin", "verify", "--json")
    assert done.returncode == 0, done.stderr
    return next(row for row in json.loads(done.stdout)["items"] if row["workspace"] == "main")


def test_verify_says_which_texts_of_the_first_release_it_cannot_check(first_release):
    assert verified(first_release)["textsUnchecked"] == 4
    assert "4 revision(s) cannot be checked" in first_release.run("admin", "verify").stderr


@pytest.fixture
def ada(first_release):
    kept = Release(RELEASES / "0.1.0").survey
    ada = Member(first_release.node(), "main", kept["id"], kept["key"])
    # Her inbox is forwarded to a port that may now be anyone's.
    ada.delete("forwarding")
    return ada


def test_no_bot_of_the_first_release_gains_a_connectors_tools(ada, model):
    ada.patch("models/scripted", baseUrl=model.url, apiKey=model.key)
    with closing(Tracker()) as tracker:
        tracker.add_to(ada)

    assert Thread.create(ada, "Issues").ask("@scribe close it").status == "completed"

    assert [bot["name"] for bot in ada.list("bots") if bot["connectors"]] == []
    assert [name for name in model.requests[-1].tools if name.startswith("tracker")] == []


def test_the_first_releases_bots_and_models_work_on_with_what_is_new(ada, model):
    bots = {bot["name"]: bot for bot in ada.list("bots")}
    assert (bots["scribe"]["maxSteps"], bots["scribe"]["artifactIds"]) == (16, [])
    assert bots["ping"]["tools"] == []
    scripted, small = ada.list("models")
    assert (scripted["images"], small["chosen"]) == (False, ["contextTokens"])
    ada.patch("models/scripted", baseUrl=model.url, apiKey=model.key)
    thread = Thread.titled(ada, "Launch")
    [imported] = [chat for chat in thread.entries("chat") if "attribution" in chat["payload"]]
    [plan] = [chat for chat in thread.entries("chat") if "attachments" in chat["payload"]]
    before = {"until": imported["ts"]}
    model.script(
        Answer(
            Call("read_thread", threadId=thread.id, messageId=plan["id"]),
            Call("read_thread", threadId=thread.id, **before),
            Call("search", query="Hello", **before),
        )
    )

    assert thread.ask("@scribe what was the plan?").status == "completed"

    one, read, found = model.requests[1].results
    assert one["items"][0]["attachments"][0]["name"] == "plan.png"
    assert imported["id"] in [line["id"] for line in read["items"]]
    assert [hit["ts"] for hit in found["items"]] == [imported["payload"]["attribution"]["ts"]]


def test_a_text_that_is_saved_after_the_upgrade_is_checked(first_release, ada):
    (hit,) = eventually(
        lambda: [one for one in ada.list("search", q="9090") if "artifactId" in one]
    )
    ada.post(f"artifacts/{hit['artifactId']}/edits", baseVersion=3, content="Ship on Friday.")
    assert verified(first_release)["textsUnchecked"] == 4

    first_release.sql("UPDATE revision_texts SET body = 'Ship on Monday.' WHERE version = 4")

    assert "the text of version 4" in first_release.run("admin", "verify").stderr


@pytest.mark.parametrize(
    "alteration",
    [
        "UPDATE revisions SET author_id = accepted_by WHERE version = 3",
        "UPDATE grants SET level = 'editor' WHERE level = 'viewer'",
        "UPDATE principals SET role = 'owner' WHERE name = 'grace'",
    ],
    ids=["author", "grant", "role"],
)
def test_verify_notices_an_alteration_of_the_first_releases_data(first_release, alteration):
    first_release.sql(alteration)

    refused = first_release.run("admin", "verify")

    assert (refused.returncode, "main has been altered" in refused.stderr) == (1, True)


def test_a_lost_item_field_or_value_is_a_loss_and_a_new_field_is_not():
    old = {"items": [{"id": 1, "next": None}]}

    for new in [[], [{"id": 1}], [{"id": 2, "next": None}]]:
        assert len(list(losses(old, {"items": new}))) == 1
    assert list(losses(old, {"items": [{"id": 1, "next": None, "more": 3}]})) == []
