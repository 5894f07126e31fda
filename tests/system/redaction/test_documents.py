"""Erasing a text from an artifact's versions and proposals, with its copies."""

import pytest

from documents.document import Document
from stage.script import Call

GONE = "[redacted]"


def redact(admin, path, text):
    return admin.post(f"{path}/redact", text=text)


@pytest.mark.both_databases
def test_it_goes_from_every_version_and_proposal_and_the_rest_stays(
    ada, grace, secret, check_erased
):
    padding = "".join(f"Step {number} of the runbook.\n" for number in range(400))
    texts = [
        padding,
        f"key: {secret}\n{padding}",
        f"key: {secret}\n{padding}Then rest.\n",
        f"{padding}Then rest.\n",
    ]
    document = Document.create(ada, texts[0])
    for member, text in zip([grace, ada, grace], texts[1:], strict=True):
        document.by(member).edit(text)
    proposed = {1: f"{padding}One.\n", 2: f"{texts[1]}Two.\n", 3: f"Three.\n{padding}"}
    proposals = {base: document.by(grace).propose(text, base) for base, text in proposed.items()}
    blame, other = document.blame(), Document.create(ada, "Unrelated.\n", name="other")
    assert ada.list("search", q="runbook")

    erasure = redact(ada, document.path, secret)

    assert erasure["versions"] == [2, 3]
    assert [f"proposals/{one}" for one in erasure["proposalIds"]] == [proposals[2]]
    check_erased()
    for version, text in enumerate(texts, 1):
        assert document.content(version=version) == text.replace(secret, GONE)
    for base, text in proposed.items():
        assert ada.get(proposals[base])["content"] == text.replace(secret, GONE)
    assert [one["redacted"] for one in document.revisions()] == [False, True, True, False]
    assert (document.blame(), other.content()) == (blame, "Unrelated.\n")
    ada.post(f"{proposals[2]}/accept", baseVersion=4, content=f"{texts[3]}Two.\n")
    check_erased()


@pytest.mark.both_databases
def test_the_latest_version_stays_searchable_without_it(ada, secret, check_erased):
    document = Document.create(ada, f"The runbook's key is {secret} today.")
    assert ada.list("search", q=secret)

    printed = ada.printed("audit", "redact", document.id, "--reason", secret, stdin=f"{secret}\n")

    assert "1 version(s)" in printed
    check_erased()
    assert len(ada.list("search", q="today")) == 1


def test_json_stays_json(ada, secret, check_erased):
    document = Document.create(ada, {"key": f'"{secret}"', "pin": 987654321, "port": 1})

    redact(ada, document.path, f'"{secret}"')
    redact(ada, document.path, "987654321")

    assert document.content() == {"key": GONE, "pin": GONE, "port": 1}
    check_erased()


def test_erasing_two_keys_of_one_object_drops_neither_value(ada):
    document = Document.create(ada, {"first-token": "staging", "second-token": "production"})

    redact(ada, document.path, "first-token")
    ada.send("POST", f"{document.path}/redact", {"text": "second-token"})

    assert list(document.content().values()) == ["staging", "production"]


@pytest.mark.both_databases
def test_it_goes_from_a_bots_proposal_its_remarks_and_the_call_that_made_it(
    ada, thread, scribe, model, secret, check_erased
):
    written = {"content": f"key: {secret}\n", "rationale": f"Found {secret} in the logs."}
    model.script(Call("create_artifact", kind="doc", name="keys", **written))
    thread.ask("@scribe write it down")
    path = f"proposals/{ada.list('proposals')[0]['id']}"
    ada.post(f"{path}/reject", reason=f"Never paste {secret}.")

    redact(ada, path, secret)

    proposal = ada.get(path)
    assert (proposal["content"], proposal["reason"]) == (f"key: {GONE}\n", f"Never paste {GONE}.")
    check_erased()


@pytest.mark.both_databases
def test_it_goes_from_what_a_bot_read(ada, thread, scribe, model, secret, check_erased):
    document = Document.create(ada, f"The runbook.\nkey: {secret}\n")
    assert ada.list("search", q="runbook")
    model.script(Call("read_artifact", artifactId=document.id), Call("search", query="runbook"))
    turn = thread.ask("@scribe read it").turn_id

    redact(ada, document.path, secret)

    assert f"key: {GONE}" in str(ada.list(f"turns/{turn}/calls")[0])
    check_erased()


def test_only_an_admin_who_can_see_it_redacts_and_only_a_text_that_is_there(ada, grace, secret):
    shared = Document.create(grace, f"key: {secret}")
    hidden = Document.create(grace, f"key: {secret}", private=True)

    def refusal(member, document, text):
        answer = member.send("POST", f"{document.path}/redact", {"text": text})
        return answer.status_code, answer.json()["code"]

    assert refusal(grace, shared, secret)[0] == 403
    assert refusal(ada, hidden, secret) == refusal(ada, hidden, "a wrong guess")
    assert refusal(ada, shared, "a wrong guess") == (400, "text_not_found")
    assert refusal(ada, shared, "key")[0] == 400
    assert shared.content() == hidden.content() == f"key: {secret}"
