"""Which secrets enter a sandbox, and that none comes out."""

import json
import secrets

import pytest

from stage.sandbox import Run, api_call, curl, define
from stage.script import Call


@pytest.fixture
def secret(ada):
    value = f"deploy-{secrets.token_hex(12)}"
    ada.post("secrets", name="TOKEN", value=value, shared=True)
    return value


def test_a_printed_secret_is_in_no_entry_log_audit_row_or_model_request(
    workspace, node, ada, thread, scribe, model, coder, secret
):
    define(ada, secrets=["TOKEN"], model="coder")
    ada.patch(f"bots/{scribe}", tools=["delegate_task"])

    def filled(line):
        return line.replace("THE_SECRET", """'"$TOKEN"'""")

    ask = {"stream": True, "messages": [{"role": "user", "content": "It is THE_SECRET."}]}
    script = [
        'echo "whole $TOKEN"',
        'printf "split %.9s" "$TOKEN"; sleep 0.3; echo "$TOKEN" | cut -c10-',
        filled(api_call("threads/$BYLINE_THREAD/entries", {"type": "chat", "text": "THE_SECRET"})),
        filled(curl("$OPENAI_BASE_URL/chat/completions", ask)),
        'echo "$BYLINE_TOKEN"',
        'echo "last $TOKEN" >&2; exit 1',
    ]
    model.script(Call("delegate_task", task="\n".join(script)))

    thread.say("@scribe go")

    run = Run.under(thread)
    assert run.failure()["message"].endswith("last [secret]")
    (handover,) = run.handovers()
    assert handover["payload"]["text"] == "whole [secret]\nsplit [secret]\n201\n200\n[secret]"
    workspace.come_to_rest(thread)
    assert "split [secret]" in model.requests[-1].text
    assert coder.requests[0].texts("user") == ["It is [secret]."]
    assert all(secret not in request.text for request in model.requests)
    assert secret not in json.dumps(ada.list("audit", limit=1000))
    assert not node.site.holds(secret)


def test_a_missing_secret_is_named_before_any_launch(ada, thread):
    define(ada, secrets=["NPM_TOKEN"])

    started = ada.cli("run", "--thread", thread.id, "--environment", "shell", "--task", "true")

    assert started.returncode != 0
    assert "needs the secret NPM_TOKEN" in started.stderr
    assert ada.list("runs") == []


@pytest.mark.both_databases
def test_a_personal_secret_enters_only_what_its_owner_approved_until_that_is_edited(
    ada, grace, thread, secret
):
    own = "her own, which is longer than the shared one"
    grace.post("secrets", name="TOKEN", value=own)
    define(ada, secrets=["TOKEN"], setup="echo ${#TOKEN} >/tools/length")

    def lengths(member):
        report = Run.start(thread.by(member), "echo ${#TOKEN}; cat /tools/length").report()
        return [*map(int, report.split())]

    assert grace.cli("secret", "approve", "TOKEN", "shell").returncode == 0
    assert lengths(grace) == [len(own), len(secret)]
    assert lengths(ada) == [len(secret), len(secret)]

    define(ada, secrets=["TOKEN"], setup="echo ${#TOKEN} >/tools/length; true")
    assert lengths(grace) == [len(secret), len(secret)]


@pytest.mark.parametrize(
    "value",
    [
        "one-line-0123456789",
        "-----BEGIN KEY-----\nfirst0123456789\nsecond0123456789\n-----END KEY-----",
    ],
    ids=["one line", "several lines"],
)
def test_a_change_that_holds_a_secret_is_masked_and_not_pushed(
    ada, thread, repository, origin, value
):
    ada.post("secrets", name="TOKEN", value=value, shared=True)
    define(ada, secrets=["TOKEN"], repository=origin)

    run = Run.start(thread, 'echo "$TOKEN" >settings.txt')

    assert "holds a secret" in run.failure()["message"]
    assert repository.branches() == ["main"]
    patch = ada.cli("run", "patch", run.id).stdout
    assert "+[secret]" in patch
    assert "0123456789" not in patch


KEY = "-----BEGIN KEY-----\nfirst0123456789\nsecond0123456789\n-----END KEY-----"
AS_UTF_16 = 'printf %s "$TOKEN" | iconv -f UTF-8 -t UTF-16 >settings.bin'
AMONG_BYTES = "printf '\\0\\377%s\\0' \"$TOKEN\" >settings.bin"


@pytest.mark.parametrize(
    ("value", "script"),
    [
        pytest.param("one-line-0123456789", AMONG_BYTES, id="among bytes"),
        pytest.param(KEY, AMONG_BYTES, id="several lines"),
        pytest.param("one-line-0123456789", AS_UTF_16, id="UTF-16"),
        pytest.param("pässwörd-0123456789", AS_UTF_16, id="UTF-16 beyond ASCII"),
        pytest.param(
            "one-line-0123456789",
            "echo '*.bin binary' >.gitattributes; echo \"$TOKEN\" >settings.bin",
            id="text that is marked as binary",
        ),
    ],
)
def test_a_secret_in_a_binary_file_is_neither_pushed_nor_kept(
    ada, thread, repository, origin, value, script
):
    ada.post("secrets", name="TOKEN", value=value, shared=True)
    define(ada, secrets=["TOKEN"], repository=origin)

    run = Run.start(thread, f"{script}; echo hello >greeting.txt; echo Last. >the-end.txt")

    assert "holds a secret" in run.failure()["message"]
    assert repository.branches() == ["main"]
    patch = ada.printed("run", "patch", run.id)
    assert ("+hello" in patch, "+Last." in patch) == (True, True)
    assert "GIT binary patch" not in patch


def test_a_patch_that_is_not_for_pushing_keeps_no_binary_secret_either(ada, thread, origin, secret):
    define(ada, secrets=["TOKEN"], repository=origin | {"push": False})

    run = Run.start(thread, AMONG_BYTES)

    assert "holds a secret" in run.failure()["message"]
    assert "GIT binary patch" not in ada.printed("run", "patch", run.id)


def test_a_binary_file_with_no_secret_is_pushed_whole(ada, thread, repository, origin, secret):
    define(ada, secrets=["TOKEN"], repository=origin)

    run = Run.start(thread, "printf 'a\\0b' >image.bin")

    assert run.end() == "completed"
    assert repository.read(f"byline/{run.id}", "image.bin") == "a\0b"
    assert "GIT binary patch" in ada.printed("run", "patch", run.id)


def test_a_key_that_replaces_a_placeholder_is_not_pushed(ada, thread, repository, origin):
    repository.commit("key.pem", "-----BEGIN KEY-----\nyours goes here\n-----END KEY-----\n")
    ada.post("secrets", name="TOKEN", value=KEY, shared=True)
    define(ada, secrets=["TOKEN"], repository=origin)

    run = Run.start(thread, 'echo "$TOKEN" >key.pem')

    assert (run.end(), repository.branches()) == ("failed", ["main"])
    assert "0123456789" not in ada.printed("run", "patch", run.id)
