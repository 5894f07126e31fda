"""The `read` step."""

import json

import pytest

from rules.installed import ALWAYS, BY_HAND, WITH_VALUE, approve, notice, step

READ = step("read", id="got", artifact="notes")


def test_it_gives_a_text_as_it_stands_at_each_run(ada, thread, install):
    notes = ada.document("One {{ now }}.")
    rule = install(BY_HAND, READ, notice("v{{ steps.got.version }}: {{ steps.got.content }}"))

    first, _ = rule.run(thread).outputs()
    ada.post(f"artifacts/{notes}/edits", baseVersion=1, content="Two.")
    rule.run(thread).outputs()

    assert first == {"content": "One {{ now }}.", "version": 1, "artifactId": notes}
    assert thread.said() == ["v1: One {{ now }}.", "v2: Two."]


def test_it_gives_data_as_a_value_to_templates_and_conditions(ada, thread, install):
    ada.post("artifacts", kind="data", name="notes", content={"week": ["ada", "grace"], "n": 2})
    steps = [
        notice("{{ steps.got.content.week | last }}", if_="steps.got.content.n == 2"),
        notice("Linus is on.", if_="'linus' in steps.got.content.week"),
    ]

    install(BY_HAND, READ, *steps).run(thread).outputs()

    assert thread.said() == ["grace"]


def test_a_template_may_give_the_name_or_the_id(ada, install):
    notes = ada.document("Noted.")
    rule = install(WITH_VALUE, step("read", artifact="{{ inputs.value }}"))

    for value in ["notes", notes]:
        assert rule.run(value=value).outputs()[0]["artifactId"] == notes
    assert "absent" in rule.run(value="absent").failure()


def test_it_needs_read_artifacts_in_the_grant(ada, install):
    rule = install(BY_HAND, step("read", artifact=ada.document("The zeppelin.")))
    rule.run().outputs()

    ada.patch(f"{rule.path}/grant", actions=[one for one in ALWAYS if one != "read_artifacts"])

    ended = rule.run().end()
    assert ended["status"] == "failed"
    assert "zeppelin" not in json.dumps(ended)


def test_a_mention_in_what_was_read_wakes_no_bot(workspace, ada, thread, model, install):
    workspace.add_model(model)
    asked, named = workspace.hosted_bot("scribe"), workspace.hosted_bot("relay")
    ada.document("@relay wake up")
    message = step("message", to="scribe", text="{{ steps.got.content }}")

    install(BY_HAND, READ, message, turns=True).run(thread).outputs()

    workspace.come_to_rest(thread)
    assert (thread.said_by(asked), thread.said_by(named)) == (["Done."], [])


@pytest.mark.both_databases
@pytest.mark.own_server
def test_a_long_document_is_cut_in_the_record_and_whole_for_later_steps_after_a_crash(
    node, ada, thread, install
):
    text = "é and more.\n" * 150_000 + "zeppelin"
    notes = ada.document(text)
    measure = notice(
        "{{ steps.got.content | length }}", if_="steps.got.content.endsWith('zeppelin')"
    )
    run = install(BY_HAND, READ, step("approval", text="Go on?"), measure).run(thread)
    approval = run.approval()

    ada.post(f"artifacts/{notes}/edits", baseVersion=1, content="Since replaced.")
    node.restart()
    approve(ada, approval)

    record, *_ = run.outputs()
    assert thread.said() == [str(len(text))]
    assert record["cut"] is True
    assert text.startswith(record["content"][:50_000])
    assert 60_000 < len(record["content"].encode()) < 66_000


def test_what_was_read_may_name_a_person_and_never_calls_a_whole_thread(
    workspace, ada, grace, thread, install
):
    linus = workspace.person("linus")
    thread.by(linus).mark(joined=True)
    ada.document("@grace @here @channel @everyone")
    rule = install(BY_HAND, READ, notice("{{ steps.got.content }}"), notice("@here Look."))

    _, from_the_value, from_the_rule = rule.run(thread).outputs()

    assert [item["id"] for item in linus.list("inbox")] == [from_the_rule["entryId"]]
    assert from_the_value["entryId"] in [item["id"] for item in grace.list("inbox")]
