"""Slow work is done beside the other writes, and is committed only if it still holds."""

import secrets
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Barrier

import pytest

from documents.document import Document
from fairness.slow_kinds import SCHEMAS, slow_artifact
from rules.installed import BY_HAND, Rule, definition, notice, on_chat, saying, step
from stage.binary import PATIENCE
from stage.member import HTTP, accepted


def at_once(*tasks):
    """Starts them together, and gives what each returns."""
    start = Barrier(len(tasks))

    def run(task):
        start.wait(PATIENCE)
        return task()

    with ThreadPoolExecutor(len(tasks)) as pool:
        return list(pool.map(run, tasks))


def keyed(member, path, key, **body):
    headers = member.headers | {"Idempotency-Key": key}
    return HTTP.post(member.url(path), json=body, headers=headers)


def sections(count, word):
    return "".join(f"Section {number} is {word}.\n\nNotes {number}.\n\n" for number in range(count))


def finishing(number):
    old = f"Section {number} is open."
    return {"baseVersion": 1, "edits": [{"old": old, "new": old.replace("open", "done")}]}


@pytest.mark.both_databases
def test_edits_of_one_document_in_different_places_all_land(ada, grace):
    count = 24
    notes = Document.create(ada, sections(count, "open"))
    editors = [ada, grace] * (count // 2)

    saved = at_once(
        *(
            partial(editor.post, f"{notes.path}/edits", **finishing(number))
            for number, editor in enumerate(editors)
        )
    )

    assert sorted(one["version"] for one in saved) == list(range(2, count + 2))
    assert notes.content() == sections(count, "done")
    assert notes.authors()[::4] == [editor.id for editor in editors]


@pytest.mark.both_databases
def test_of_edits_to_one_place_only_one_lands(ada):
    notes = Document.create(ada, "Friday\n")
    edits = [{"baseVersion": 1, "content": f"{day}\n"} for day in range(8)]

    answers = at_once(*(partial(ada.send, "POST", f"{notes.path}/edits", one) for one in edits))

    [winner] = [edit for edit, answer in zip(edits, answers, strict=True) if answer.is_success]
    assert {one.json()["code"] for one in answers if one.is_error} == {"edit_conflict"}
    assert (notes.content(), len(notes.revisions())) == (winner["content"], 2)


@pytest.mark.both_databases
def test_a_double_click_makes_one_revision(ada):
    notes = Document.create(ada, [])
    patch = [{"op": "add", "path": "/-", "value": "item"}]
    click = partial(keyed, ada, f"{notes.path}/edits", "click", baseVersion=1, patch=patch)

    first, *others = map(accepted, at_once(*[click] * 8))

    assert others == [first] * 7
    assert (notes.content(), len(notes.revisions())) == (["item"], 2)


@pytest.mark.both_databases
def test_a_key_that_comes_twice_in_a_burst_of_appends_stores_one_entry(ada, thread):
    keys = [f"key {number}" for number in range(16)]
    post = partial(keyed, ada, f"{thread.path}/entries", type="chat")

    answers = at_once(*(partial(post, key, text=key) for key in keys for _ in range(2)))

    entries = [accepted(answer)["items"] for answer in answers]
    assert entries[::2] == entries[1::2]
    assert sorted(thread.said()) == sorted(keys)


@pytest.mark.both_databases
def test_a_key_that_comes_with_several_bodies_in_a_burst_stores_one_of_them(ada, thread):
    post = partial(keyed, ada, f"{thread.path}/entries", "key", type="chat")

    answers = at_once(*(partial(post, text=str(number)) for number in range(16)))

    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 15
    assert len(thread.said()) == 1


@pytest.mark.both_databases
def test_rules_that_append_to_one_document_at_once_all_land(ada, thread):
    notes = Document.create(ada, "Log")
    names, texts = ["first", "second"], [f"report {number}" for number in range(10)]
    rules = []
    for name in names:
        append = step("edit", artifact=notes.id, append=name + ": {{ entry.payload.text }}")
        rules.append(Rule.install(ada, **definition(on_chat(), append, name=name, direct=["doc"])))

    thread.say_together(*texts)

    for rule in rules:
        for number in range(len(texts)):
            rule.firing(number + 1).outputs()
    appended = [f"{name}: {text}" for name in names for text in texts]
    assert sorted(notes.content().splitlines()) == ["Log", *appended]


@pytest.mark.both_databases
def test_a_redaction_among_edits_leaves_no_copy_and_loses_no_edit(node, ada, grace):
    count, secret = 12, f"sk{secrets.token_hex(8)}"
    notes = Document.create(ada, f"{sections(count, 'open')}The key is {secret}.\n")
    edits = [
        partial(keyed, grace, f"{notes.path}/edits", f"edit {number}", **finishing(number))
        for number in range(count)
    ]
    redact = partial(ada.send, "POST", f"{notes.path}/redact", {"text": secret})

    for answer in at_once(*edits[:6], redact, *edits[6:]):
        accepted(answer)

    assert notes.content() == f"{sections(count, 'done')}The key is [redacted].\n"
    for revision in notes.revisions():
        assert notes.content(version=revision["version"]).endswith("The key is [redacted].\n")
    assert not node.site.holds(secret)
    node.site.admin("verify")


@pytest.mark.both_databases
def test_a_rule_that_appends_during_a_redaction_does_not_bring_the_text_back(node, ada):
    count, secret = 12, f"sk{secrets.token_hex(8)}"
    notes = Document.create(ada, f"{sections(5000, 'open')}The key is {secret}.\n")
    append = step("edit", artifact=notes.id, append="More.")
    rule = Rule.install(ada, **definition(BY_HAND, append, direct=["doc"]))
    redact = partial(ada.post, f"{notes.path}/redact", text=secret)

    _, *runs = at_once(redact, *[rule.run] * count)

    for run in runs:
        run.outputs()
    assert notes.content().splitlines()[-count - 1 :] == [
        "The key is [redacted].",
        *["More."] * count,
    ]
    assert not node.site.holds(secret)


@pytest.mark.both_databases
def test_many_redactions_at_once_all_succeed(ada, thread):
    said = [thread.say(f"Secret number {number}.") for number in range(40)]

    at_once(*(partial(ada.post, f"entries/{entry['id']}/redact") for entry in said))

    assert thread.said() == []


def test_a_rules_slow_steps_hold_up_no_other_rule(ada, thread):
    create = step("create", **slow_artifact(ada, "alternatives", items=10_000))
    when = saying("Begin")
    slow = Rule.install(ada, **definition(when, create, name="slow", direct=["alternatives"]))
    quick = Rule.install(ada, **definition(BY_HAND, notice(), name="quick"))
    thread.say_together(*["Begin"] * 8)
    slow.firing(8)

    quick.run(thread).outputs()

    assert "running" in {run["status"] for run in slow.runs()}
    slow.firing(8).end()


@pytest.mark.both_databases
def test_a_redaction_among_keyed_writes_leaves_no_copy_for_their_retries(node, ada, thread):
    secret = f"sk{secrets.token_hex(8)}"
    post = partial(keyed, ada, f"{thread.path}/entries", type="chat")
    paste = partial(post, "paste", text=f"The key is {secret}.")
    [entry] = accepted(paste())["items"]
    read = partial(keyed, ada, "tools/read_thread", threadId=thread.id)
    traffic = [paste] * 4
    for number in range(8):
        traffic += [partial(post, f"chat {number}", text="Oops."), partial(read, f"read {number}")]

    redact = partial(ada.send, "POST", f"entries/{entry['id']}/redact", {})
    for answer in at_once(*traffic[:10], redact, *traffic[10:]):
        accepted(answer)

    assert [secret in repeat().text for repeat in traffic] == [False] * len(traffic)
    assert thread.said() == ["Oops."] * 8
    assert not node.site.holds(secret)


@pytest.mark.parametrize("kind", SCHEMAS)
def test_content_that_is_too_slow_to_check_against_its_schema_is_refused(ada, kind):
    long = slow_artifact(ada, kind, items=200_000)

    refused = ada.send("POST", "artifacts", long)

    assert (refused.status_code, refused.json()["code"]) == (400, "schema_too_slow")
    assert ada.list("artifacts") == []
    ada.post("artifacts", **long | {"content": long["content"][:3]})


def test_alternatives_that_refer_to_each_other_give_an_answer(ada):
    def level(depth):
        return {"$ref": f"#/$defs/{depth}"}

    levels = {str(depth): {"anyOf": [level(depth + 1)] * 2} for depth in range(60)}
    ada.post("kinds", name="maze", schema=level(0) | {"$defs": levels | {"60": {"type": "string"}}})

    refused = ada.send("POST", "artifacts", {"kind": "maze", "name": "lost", "content": 1})

    assert refused.json()["code"] in ["schema_mismatch", "schema_too_slow"]
    ada.post("artifacts", kind="maze", name="found", content="the way")
