"""`admin verify` holds revisions, grants and roles against the log."""

import json
import shutil
from contextlib import closing

import pytest

from stage.site import Site
from stage.thread import Thread
from stage.workspace import Workspace

LINES = "".join(f"Line {number} stays as it is.\n" for number in range(20))
GRACE = "(SELECT id FROM principals WHERE name = 'grace')"
OF_GRACE = f"principal_id = {GRACE} AND level = 'viewer'"
TEXT = "UPDATE revision_texts SET body = replace(body, '{}', '{}') WHERE version = {}"
RELEASE = """
name = "release"
when = { manual = true }
allow = { create_threads = true }
steps = [{ do = "create_thread", title = "Release" }]
"""

# Each alteration, and the words with which it is reported.
ALTERATIONS = {
    "a snapshot": (TEXT.format("Line 3", "Line 4", 1), "the text of version 1"),
    "a delta": (TEXT.format("Friday", "Monday", 2), "the text of version 2"),
    "a text and its salt": (
        f"{TEXT.format('Friday', 'Monday', 2)}; UPDATE revisions SET salt = NULL WHERE version = 2",
        "the text of version 2",
    ),
    "the last revision": ("DELETE FROM revisions WHERE version = 3", "missing version 3"),
    "an author": (f"UPDATE revisions SET author_id = {GRACE} WHERE version = 2", "authorship"),
    "an accepter": (f"UPDATE revisions SET accepted_by = {GRACE} WHERE version = 3", "authorship"),
    "a grant's level": (f"UPDATE grants SET level = 'editor' WHERE {OF_GRACE}", "the grant to"),
    "a grant's end": (f"UPDATE grants SET expires_at = NULL WHERE {OF_GRACE}", "the grant to"),
    "a lost grant": (f"DELETE FROM grants WHERE {OF_GRACE}", "the grant to"),
    "a grant's holder": (
        "UPDATE grants SET principal_id = (SELECT id FROM principals WHERE name = 'former') "
        f"WHERE {OF_GRACE}",
        "the grant to",
    ),
    "a thread's privacy": ("UPDATE threads SET private = 0 WHERE title = 'Board'", "the privacy"),
    "the thread whose grants apply": (
        "UPDATE threads SET ancestors = (SELECT '[\"' || id || '\"]' FROM threads "
        "WHERE title = 'Notes') WHERE title = 'Payroll'",
        "thr_",
    ),
    "a rule's grant": (
        "UPDATE rules SET granted = replace(granted, ']', ',\"create_thread\"]')",
        "release",
    ),
    "a role": ("UPDATE principals SET role = 'owner' WHERE name = 'grace'", "role of grace"),
    "a removal": ("UPDATE principals SET removed_at = NULL", "role of former"),
    "a keeper": (f"UPDATE principals SET keeper_id = {GRACE} WHERE name = 'counter'", "counter"),
}


def furnish(workspace):
    ada, grace = workspace.ada, workspace.person("grace", "viewer")
    ada.patch(f"members/{grace.id}", role="member")
    ada.delete(f"members/{workspace.person('former').id}")
    workspace.outside_bot("counter")
    ada.post("rules", source=RELEASE)
    ada.patch("rules/release/grant", actions=["open"])
    board = Thread.private(ada)
    until = {"level": "viewer", "expiresAt": "2999-01-01T00:00:00Z"}
    ada.post("grants", resourceId=board.id, principalId=grace.id, **until)
    Thread.private(ada, title="Payroll")
    Thread.private(grace, title="Notes")
    notes = ada.document(LINES)
    ada.post(f"artifacts/{notes}/edits", baseVersion=1, content=f"{LINES}Ship on Friday.\n")
    edit = {"artifactId": notes, "baseVersion": 2, "edits": [{"old": "Ship", "new": "Deploy"}]}
    ada.post(f"proposals/{grace.post('proposals', **edit)['id']}/accept")
    return grace, notes


def alter(site, statements):
    for statement in statements.split("; "):
        site.sql(statement)


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """A data folder at rest, which verifies."""
    with closing(Site(tmp_path_factory.mktemp("sound"), database=None)) as site:
        node = site.node()
        furnish(Workspace(node, "sound"))
        node.stop()
        assert site.heads()
        return site.data


@pytest.mark.parametrize(("statements", "words"), ALTERATIONS.values(), ids=ALTERATIONS)
def test_an_alteration_is_named(sound, new_site, statements, words):
    site = new_site(database=None)
    shutil.copytree(sound, site.data)
    alter(site, statements)

    refused = site.run("admin", "verify")

    assert refused.returncode == 1, refused.stdout
    assert "workspace sound has been altered" in refused.stderr
    assert words in refused.stderr


def test_an_altered_backup_is_not_restored(sound, new_site):
    altered, copy = new_site(database=None), new_site()
    shutil.copytree(sound, altered.data)
    alter(altered, ALTERATIONS["a role"][0])

    refused = copy.run("admin", "restore", altered.data / "byline.db")

    assert (refused.returncode, "role of grace" in refused.stderr) == (1, True)


@pytest.mark.both_databases
def test_what_members_do_is_no_alteration_and_hides_none(site, workspace, ada):
    grace, notes = furnish(workspace)
    leaver = workspace.person("leaver", "admin")
    leaver.post("bots", name="orphan")
    Thread.private(leaver, grace, title="Left behind")
    Thread.direct(leaver, grace.id).say("Goodbye.")
    leaver.document("Mine\n", "Left", private=True)
    ada.delete(f"members/{leaver.id}")
    ada.post(f"artifacts/{notes}/restore", version=1, baseVersion=3)
    ada.post(f"artifacts/{notes}/redact", text="Line 7 stays")

    rows = json.loads(site.admin("verify", "--json"))["items"]

    assert {(row["textsUnchecked"], row["recordsRedacted"]) for row in rows} == {(0, 0)}
    site.sql(TEXT.format("Line 3", "Line 4", 1))
    assert "the text of version 1" in site.run("admin", "verify").stderr


def test_a_redacted_fact_excuses_only_the_check_that_needs_it(site, ada, grace):
    board = Thread.private(ada, grace)

    def unchecked_after_redacting(kind):
        fact = next(one for one in ada.list("audit", resourceId=board.id) if one["kind"] == kind)
        ada.post(f"entries/{fact['entryId']}/redact")
        return sum(
            row["recordsRedacted"] for row in json.loads(site.admin("verify", "--json"))["items"]
        )

    assert unchecked_after_redacting("signal.thread.created") == 0
    site.sql(f"UPDATE grants SET suspended = 1 WHERE principal_id = '{grace.id}'")
    assert "the grant to" in site.run("admin", "verify").stderr
    assert unchecked_after_redacting("signal.access.granted") == 1
