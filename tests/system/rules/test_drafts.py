"""Rules from chat: a bot drafts one, and a person who may install rules accepts it."""

import hashlib

import pytest

from rules.installed import Rule
from stage.script import Call

SOURCE = """\
name = "watcher"
when = { on = "chat", if = 'entry.payload.text == "outage"' }
allow = { direct = ["doc"] }
steps = [{ do = "notice", text = "Noted." }]
"""
WIDER = SOURCE.replace('direct = ["doc"]', 'direct = ["doc"], threads = "any"')


def digest(text):
    return hashlib.sha256(text.encode()).hexdigest()


@pytest.fixture
def draft(workspace, ada, thread, model):
    """The path of a proposal that a bot made for the owner. The bot may write directly."""
    workspace.add_model(model)
    workspace.hosted_bot("scribe", writePolicy="direct")
    model.script(Call("draft_rule", source=SOURCE))
    thread.ask("@scribe note each outage")
    [proposal] = ada.list("proposals")
    return f"proposals/{proposal['id']}"


def install_draft(ada, draft):
    """Gives the path of the artifact that holds the rule's text."""
    return f"artifacts/{ada.post(f'{draft}/accept', digest=digest(SOURCE))['artifactId']}"


def test_the_text_that_was_shown_is_installed_on_acceptance(ada, thread, draft):
    assert ada.list("rules") == []
    shown = ada.printed("proposal", "show", draft.removeprefix("proposals/"))
    assert 'create and edit artifacts with no review, of the kinds "doc"' in shown

    command = shown.rpartition("To install exactly this: byline ")[2].split()
    ada.printed(*command)

    rule = Rule.named(ada)
    assert rule.show()["source"] == SOURCE
    thread.say("outage")
    rule.firing().outputs()


def test_accepting_needs_the_digest_and_the_right_to_install(ada, grace, draft):
    def accept(member, **body):
        return member.send("POST", f"{draft}/accept", body).status_code

    assert accept(ada) == 400
    assert accept(ada, digest=digest(WIDER)) == 409
    assert accept(ada, digest=digest(SOURCE), content=WIDER) == 409
    assert accept(grace, digest=digest(SOURCE)) == 403
    assert not grace.get(draft)["mayAccept"]

    assert ada.list("rules") == ada.list("artifacts") == []
    assert ada.get(draft)["status"] == "pending"


def test_editing_or_creating_the_artifact_installs_nothing(ada, draft):
    artifact = install_draft(ada, draft)

    ada.post(f"{artifact}/edits", baseVersion=1, content=WIDER)
    ada.post("artifacts", kind="rule", name="other", content=SOURCE.replace("watcher", "other"))

    assert [(rule["version"], rule["source"]) for rule in ada.list("rules")] == [(1, SOURCE)]


def test_an_edit_made_since_is_not_merged_into_what_is_installed(ada, grace, draft):
    artifact = install_draft(ada, draft)
    reworded = SOURCE.replace('name = "watcher"', '# Notes outages.\nname = "watcher"')
    change = {"artifactId": artifact.removeprefix("artifacts/"), "baseVersion": 1}
    proposal = grace.post("proposals", content=reworded, **change)["id"]
    grace.post(f"{artifact}/edits", baseVersion=1, content=WIDER)

    seen = ada.get(f"proposals/{proposal}")
    ada.post(f"proposals/{proposal}/accept", digest=seen["digest"])

    assert seen["rule"]["replaces"]
    assert seen["digest"] == digest(reworded)
    assert Rule.named(ada).show()["source"] == reworded


def test_a_mistake_goes_back_to_the_model(ada, thread, scribe, model):
    model.script(Call("draft_rule", source=SOURCE.replace("notice", "shout")))

    thread.ask("@scribe note each outage")

    assert "line 4" in model.requests[-1].results[0]["error"]
    assert ada.list("proposals") == []
