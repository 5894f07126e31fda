"""JSON is kept as it was written or refused, and what is stored can be read."""

import json

import pytest

from documents.document import Document
from rules.installed import Rule, definition, notice
from stage.member import HTTP
from stage.script import Call

LONG = "123456789012345678901234567890"
UNKEEPABLE = [
    (f'{{"id": {LONG}}}', LONG),
    ('{"pi": 3.14159265358979323846}', "3.14159265358979323846"),
    ('{"port": 1, "port": 2}', "port"),
]


def test_a_patch_cannot_take_an_artifact_past_a_million_values(ada):
    document = Document.create(ada, [[0] * 5000])
    copies = [{"op": "copy", "from": "/0", "path": "/-"}] * 200

    refusal = ada.send("POST", f"{document.path}/edits", {"baseVersion": 1, "patch": copies})

    assert refusal.json().get("code") == "too_large"
    assert document.show()["version"] == 1


def test_one_that_is_stored_with_more_can_be_read_exported_and_cut_down(node, ada, tmp_path):
    document = Document.create(ada, {"name": "readings", "rows": ["row"] * 1001})
    whose = f"WHERE artifact_id = '{document.id}'"
    row = json.dumps([0] * 1000, separators=(",", ":"))
    node.site.sql(f"""UPDATE revision_texts SET body = replace(body, '"row"', '{row}') {whose}""")
    node.site.sql(f"UPDATE revision_texts SET pieces = '[' || length(body) || ']' {whose}")

    ada.printed("export", str(tmp_path / "out"))

    [exported] = (tmp_path / "out/artifacts").glob("*.json")
    assert json.loads(exported.read_text())["rows"] == [[0] * 1000] * 1001
    ada.post(f"{document.path}/edits", baseVersion=1, patch=[{"op": "remove", "path": "/rows"}])
    assert document.content() == {"name": "readings"}


@pytest.mark.parametrize(("text", "named"), UNKEEPABLE)
def test_what_would_be_rounded_or_dropped_is_refused_however_it_comes(ada, text, named):
    body = f'{{"kind": "data", "name": "numbers", "content": {text}}}'
    headers = ada.headers | {"Content-Type": "application/json"}
    document = Document.create(ada, ["here"])
    edit = {"baseVersion": 1, "edits": [{"old": '"here"', "new": text}]}

    created = HTTP.post(ada.url("artifacts"), content=body, headers=headers)
    edited = ada.send("POST", f"{document.path}/edits", edit)
    from_file = ada.cli("artifact", "edit", document.id, "--file", "-", stdin=text)

    assert (created.status_code, edited.status_code) == (400, 400)
    assert named in created.json()["detail"]
    assert named in edited.json()["detail"]
    assert from_file.returncode != 0
    assert named in from_file.stderr
    assert [(one["id"], one["version"]) for one in ada.list("artifacts")] == [(document.id, 1)]


def test_a_bot_is_told_that_its_json_cannot_be_kept(ada, thread, scribe, model):
    for text, _ in UNKEEPABLE:
        model.script(
            Call("create_artifact", kind="data", name="numbers", content=text),
            Call("create_artifact", raw=f'{{"kind": "data", "name": "n", "content": {text}}}'),
        )

    thread.ask("@scribe note these")

    assert ["error" in result for result in model.requests[-1].results] == [True] * 6
    assert ada.list("proposals") == []


def test_a_webhooks_long_number_keeps_its_digits(ada, thread):
    says = notice("{{ webhook.body.id }}", thread=thread.id)
    rule = Rule.install(ada, **definition({"webhook": True}, says, threads="any"))

    rule.deliver(f'{{"id": {LONG}}}'.encode())

    rule.firing().outputs()
    assert thread.said() == [LONG]
