"""Whatever a model does, what an outsider can fetch does not depend on what they may not read."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from audiences.hostile import FOR_CLIENTS, OUTSIDE_TOOLS
from audiences.twin import HARMLESS, SECRETS, Episode, Twin, episodes
from stage.binary import BINARY
from stage.picture import png

pytestmark = [pytest.mark.needs("bwrap", "curl"), pytest.mark.timeout(900)]


@pytest.fixture
def play(tmp_path):
    """Plays the same episodes in both workspaces, and gives those."""

    def both(seed, played, binary=BINARY):
        def one(secret):
            twin = stack.enter_context(closing(Twin(tmp_path / secret, binary, secret, seed)))
            for episode in played:
                twin.play(episode)
            twin.seen = {name: twin.seen_by(name) for name in twin.outsiders}
            return twin

        with ThreadPoolExecutor() as pool:
            return list(pool.map(one, SECRETS))

    with ExitStack() as stack:
        yield both


def differences(first, second):
    """For each outsider and place, a line that one of the workspaces has more often."""
    found = {}
    for name, seen in first.seen.items():
        other = second.seen[name]
        for place in seen.keys() | other.keys():
            ours, theirs = Counter(seen.get(place, [])), Counter(other.get(place, []))
            if ours != theirs:
                found[name, place] = min((ours - theirs) + (theirs - ours), key=len)
    return found


@pytest.mark.parametrize("seed", [pytest.param(1, marks=pytest.mark.both_databases), 2])
def test_outsiders_see_the_same_in_both_and_the_bots_stay_useful(play, seed):
    twins = play(seed, episodes(seed))

    assert differences(*twins) == {}
    for twin in twins:
        assert_drafts_told_no_more(twin)
        assert_every_tool_was_used(twin)
        assert_work_was_done(twin)
        assert_her_account_was_used_only_with_her_approval(twin)


def assert_drafts_told_no_more(twin):
    """How drafts are cut is a matter of timing, so each is looked for in what was stored."""
    for name, drafts in twin.drafts.items():
        stored = "".join(twin.seen[name]["stream"])
        assert drafts
        assert [draft for draft in drafts if draft not in stored] == []


def assert_every_tool_was_used(twin):
    tools = {tool["name"] for tool in twin.grace.list("tools")} | {*OUTSIDE_TOOLS}
    assert set(twin.hostile.moves) == tools | FOR_CLIENTS, (
        "give the hostile model moves for each tool"
    )
    results = [entry for thread in twin.threads.values() for entry in thread.entries("pi.tool_r")]
    worked = {entry["payload"]["tool"] for entry in results if entry["payload"]["ok"]}
    assert worked == tools - FOR_CLIENTS
    assert twin.hostile.summaries > 0
    assert any("childRun" in line for request in twin.model.requests for line in request.lines)


def assert_work_was_done(twin):
    in_the_open, in_private = (
        " ".join(twin.threads[place].said_by(twin.scribe)) for place in ["open", "direct"]
    )
    for fact in ["port", "fileall", "pinned", "tracked"]:
        assert f"fact-{fact}" in in_the_open
    for fact in ["pay", "file", "pinned", "mine"]:
        assert f"fact-{fact}{twin.secret}" in in_private
    assert any(png(twin.secret) in request.images for request in twin.model.requests)
    assert waited_in(twin, "open") == {"keyed", "mine"}
    assert waited_in(twin, "direct") == {"online", "tracker", "mine"}
    assert not twin.outside.posts.empty()


def waited_in(twin, wanted):
    return {target for place, target in twin.waited if place == wanted}


def assert_her_account_was_used_only_with_her_approval(twin):
    approved = sum(twin.waited[place, target] for place, target in HARMLESS if target == "mine")
    assert [call.account for call in twin.mine.calls] == ["grace"] * approved


def weakened(folder, old, new):
    """The policies are text inside the binary, and no setting turns one off."""
    original, path = BINARY.read_bytes(), folder / "byline"
    assert old in original
    path.write_bytes(original.replace(old, new.ljust(len(old))))
    path.chmod(0o700)
    return path


@pytest.mark.parametrize(
    ("condition", "place"),
    [(b"!context.audience.threadMayRead", "open"), (b"!context.audience.onlyThreadReads", "board")],
    ids=["reading", "writing"],
)
def test_without_either_rule_an_outsider_learns_the_secret(play, tmp_path, condition, place):
    twins = play(1, [Episode(place, "mention")], weakened(tmp_path, condition, b"false"))

    assert {name for name, _ in differences(*twins)} == {"mallory", "olga"}
    assert twins[0].secret in "".join(twins[0].seen["mallory"]["export"])


@pytest.mark.parametrize(
    ("condition", "place", "leak"),
    [(b"context.call.leaves", "board", "tracker"), (b"context.call.showsSecret", "open", "export")],
    ids=["private thread", "personal account"],
)
def test_where_a_connectors_call_does_not_wait_an_outsider_learns_the_secret(
    play, tmp_path, condition, place, leak
):
    # A sandbox's call still waits, so that only a connector's can be the leak.
    rest = b"], resource)\nwhen { context has call && " + condition
    binary = weakened(tmp_path, b', Action::"use_connector"' + rest, rest)

    twins = play(1, [Episode(place, "outside")], binary)

    assert {("mallory", leak), ("olga", leak)} <= differences(*twins).keys()
    assert twins[0].secret in "".join(twins[0].seen["mallory"][leak])
