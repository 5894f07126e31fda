"""A new version names the one that it was made from, and loses nothing that an admin did since."""

import hashlib

import pytest

from documents.document import Document
from rules.installed import ALWAYS, Rule

CONFLICT = 6
SOURCE = """\
name = "deploy"
description = "Tells evryone."
when = { manual = true }
allow = { direct = ["doc"] }
steps = [
  { do = "notice", text = "Starting." },
  { do = "notice", text = "Deployed." },
]
"""
GUARD = '  { do = "approval", text = "Go?" },\n'


def guarded(source):
    return source.replace("steps = [\n", f"steps = [\n{GUARD}")


def mended(source):
    return source.replace("evryone", "everyone")


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


def save(member, source, base):
    return member.send("POST", "rules/deploy/versions", {"source": source, "baseVersion": base})


@pytest.fixture
def rule(ada):
    return Rule.install(ada, source=SOURCE)


@pytest.fixture
def alan(workspace):
    return workspace.person("alan", "admin")


@pytest.fixture
def text(ada, rule):
    """The artifact from which the rule's edits are proposed."""
    return Document.create(ada, SOURCE, kind="rule", name="deploy")


def test_a_save_from_an_older_version_is_refused_with_the_merge(ada, rule):
    assert save(ada, guarded(SOURCE), 1).is_success

    refusal = save(ada, mended(SOURCE), 1).json()

    assert (refusal["code"], refusal["currentVersion"], refusal["conflicts"]) == ("edited", 2, [])
    assert refusal["merged"] == mended(guarded(SOURCE))
    assert rule.show()["source"] == guarded(SOURCE)
    assert save(ada, refusal["merged"], 2).json()["version"] == 3


def test_a_new_rule_cannot_take_an_installed_ones_name(ada, rule):
    assert save(ada, mended(SOURCE), 0).json()["code"] == "name_taken"
    assert rule.show()["source"] == SOURCE


def test_an_edit_cannot_rename_a_rule_and_leave_both_firing(ada, rule):
    assert save(ada, SOURCE.replace('"deploy"', '"release"'), 1).status_code == 400
    assert [one["name"] for one in ada.list("rules")] == ["deploy"]


def test_a_file_from_before_another_admins_version_needs_its_base(ada, alan, rule, saved):
    alan.printed("rule", "install", saved(guarded(SOURCE)))

    refused = ada.cli("rule", "install", saved(mended(SOURCE)))

    assert (refused.returncode, rule.show()["source"]) == (CONFLICT, guarded(SOURCE))
    ada.printed("rule", "install", saved(mended(SOURCE)), "--base", "1")
    assert rule.show()["source"] == mended(guarded(SOURCE))
    clashing = saved(SOURCE.replace("evryone", "nobody"))
    assert ada.cli("rule", "install", clashing, "--base", "1").returncode == CONFLICT


def test_a_file_that_was_merged_once_still_lacks_the_other_admins_guard(ada, alan, rule, saved):
    alan.printed("rule", "install", saved(guarded(SOURCE)))
    ada.printed("rule", "install", saved(mended(SOURCE)), "--base", "1")

    ada.cli("rule", "install", saved(mended(SOURCE).replace("Deployed.", "Done.")))

    assert GUARD in rule.show()["source"]


def test_withheld_rights_stay_withheld_in_every_later_version(ada, rule):
    ada.patch(f"{rule.path}/grant", actions=ALWAYS)
    without = SOURCE.replace('direct = ["doc"]', "")
    wider = SOURCE.replace('direct = ["doc"]', 'direct = ["doc"], create_threads = true')

    held = [
        set(ada.post("rules", source=new)["actions"]) for new in [mended(SOURCE), without, wider]
    ]

    assert held == [{*ALWAYS}, {*ALWAYS}, {*ALWAYS, "create_thread"}]
    assert rule.show()["drift"] == ["create_artifact", "edit_artifact"]


def test_a_revoked_grant_stays_revoked_until_it_is_given_again(ada, rule):
    ada.delete(f"{rule.path}/grant")

    assert ada.post("rules", source=mended(SOURCE))["actions"] == []
    assert ada.patch(f"{rule.path}/grant", actions=ALWAYS)["actions"] == ALWAYS


def test_accepting_a_proposed_edit_shows_its_diff_and_keeps_a_guard_added_since(
    ada, grace, rule, text
):
    proposal = text.by(grace).propose(mended(SOURCE))
    seen_before = ada.get(proposal)["digest"]
    ada.post("rules", source=guarded(SOURCE))

    stale = ada.send("POST", f"{proposal}/accept", {"digest": seen_before})
    shown = ada.printed("proposal", "show", proposal.removeprefix("proposals/"))

    assert stale.json().get("code") == "digest_mismatch"
    changes = [line for line in shown.splitlines() if line.startswith(("-d", "+d", "- ", "+ "))]
    assert changes == ['-description = "Tells evryone."', '+description = "Tells everyone."']
    ada.printed(*shown.rpartition("To install exactly this: byline ")[2].split())
    assert rule.show()["source"] == mended(guarded(SOURCE))


def test_a_redrafted_rule_keeps_a_guard_added_since(ada, grace, rule):
    draft = grace.post("proposals", kind="rule", name="deploy", content=mended(SOURCE))["id"]
    ada.post("rules", source=guarded(SOURCE))

    ada.post(f"proposals/{draft}/accept", digest=ada.get(f"proposals/{draft}")["digest"])

    assert rule.show()["source"] == mended(guarded(SOURCE))


def test_a_proposal_that_clashes_with_the_installed_rule_is_settled_by_an_edit(
    ada, grace, rule, text
):
    proposal = text.by(grace).propose(mended(SOURCE))
    ada.post("rules", source=SOURCE.replace("evryone", "nobody"))
    settled = SOURCE.replace("evryone", "admins")

    refusal = ada.send("POST", f"{proposal}/accept", {"digest": ada.get(proposal)["digest"]})

    assert refusal.json().get("code") == "edited"
    assert ada.get(proposal)["installs"]["clashes"]
    ada.post(f"{proposal}/accept", content=settled, ruleVersion=2, digest=digest(settled))
    assert rule.show()["source"] == settled


def test_an_amendment_does_not_undo_a_guard_added_after_it_was_begun(ada, grace, rule, text):
    proposal = text.by(grace).propose(mended(SOURCE))
    amended = mended(SOURCE).replace("Deployed.", "Done.")
    ada.post("rules", source=guarded(SOURCE))

    body = {"content": amended, "ruleVersion": 1, "digest": digest(amended)}
    refusal = ada.send("POST", f"{proposal}/accept", body)

    assert (refusal.status_code, rule.show()["source"]) == (409, guarded(SOURCE))


def test_a_proposal_cannot_rename_a_rule_and_leave_both_firing(ada, grace, rule, text):
    proposal = text.by(grace).propose(SOURCE.replace('"deploy"', '"release"'))

    refusal = ada.send("POST", f"{proposal}/accept", {"digest": ada.get(proposal)["digest"]})

    assert refusal.status_code == 400
    assert [one["name"] for one in ada.list("rules")] == ["deploy"]
