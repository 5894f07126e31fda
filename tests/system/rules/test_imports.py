"""An import is history, so none of it fires a rule."""

import json

from rules.installed import notice

KINDS = ["chat", "signal.thread.created", "signal.artifact.created", "signal.artifact.edited"]


def listen(install):
    return [install({"on": kind}, notice(), name=f"ear{n}") for n, kind in enumerate(KINDS)]


def test_a_slack_import_fires_nothing(ada, install, catch_up, tmp_path):
    rules = listen(install)
    message = {"type": "message", "ts": "1700000000.000001", "user": "U1", "text": "An outage."}
    files = {
        "users.json": [{"id": "U1", "name": "jo"}],
        "channels.json": [{"id": "C1", "name": "general"}],
        "general/2023-11-14.json": [message],
    }
    (tmp_path / "export/general").mkdir(parents=True)
    for name, content in files.items():
        (tmp_path / "export" / name).write_text(json.dumps(content))

    ada.printed("import", "slack", str(tmp_path / "export"))

    catch_up()
    assert any("general" in thread["title"] for thread in ada.list("threads"))
    assert [rule.runs() for rule in rules] == [[]] * len(rules)


def test_importing_documents_fires_nothing(ada, install, catch_up, tmp_path):
    rules = listen(install)
    (tmp_path / "docs").mkdir()

    for text in ["One.\n", "Two.\n"]:
        (tmp_path / "docs/guide.md").write_text(text)
        ada.printed("import", "docs", str(tmp_path / "docs"))

    catch_up()
    assert [artifact["version"] for artifact in ada.list("artifacts")] == [2]
    assert [rule.runs() for rule in rules] == [[]] * len(rules)
