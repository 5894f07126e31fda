"""What a sandbox cannot read or reach. Every secret, file and server here is the test's own."""

import json
import secrets
from urllib.parse import urlsplit

import pytest

from stage.sandbox import HOLD, Run, api_call, curl, define
from stage.thread import Thread, handover_pair, kind

# Into a file, since the masking of output would hide a leak from the test.
GATHER = """
cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline >/tmp/all
find /work /home /run/byline /etc -type f -not -path '/etc/ssl/*' -exec cat {} + >>/tmp/all
mv /tmp/all ~/all
"""


def test_no_key_credential_or_handover_token_is_inside(
    node, ada, thread, coder, repository, origin
):
    given, withheld = secrets.token_hex(12), secrets.token_hex(12)
    ada.post("secrets", name="GIVEN", value=given, shared=True)
    ada.post("secrets", name="WITHHELD", value=withheld, shared=True)
    define(ada, model="coder", repository=origin, secrets=["GIVEN"])
    local = ada.post("runs", kind="local", parentThreadId=thread.id, title="For its tokens' look")

    run = Run.start(thread, GATHER)
    run.report()

    inside = (run.folder / "home/all").read_text(errors="replace")
    assert all(text in inside for text in [given, repository.url, local["token"][:4]])
    for text in [coder.key, repository.password, withheld, local["handoverToken"][:4], ada.token]:
        assert text not in inside
    assert node.site.flags[-1] not in inside


def test_it_has_no_capabilities_and_none_of_the_servers_variables(shell, thread):
    script = "grep -E '^(CapEff|CapBnd|NoNewPrivs)' /proc/self/status; env | cut -d= -f1 | sort"

    words = Run.start(thread, script).report().split()

    assert words[:6] == ["CapEff:", "0" * 16, "CapBnd:", "0" * 16, "NoNewPrivs:", "1"]
    assert set(words[6:]) - {"PWD", "SHLVL", "_"} == {
        *("BYLINE_THREAD", "BYLINE_TOKEN", "BYLINE_URL", "BYLINE_WORKSPACE"),
        *("HOME", "LANG", "PATH", "USER"),
    }


def test_the_data_folder_and_other_runs_are_out_of_sight(node, ada, shell, thread, tmp_path):
    (tmp_path / "note").touch()
    other = Run.start(thread, f"touch /work/mine ~/mine /tmp/mine; {HOLD}")
    other.wait_until_it_prints("held")
    outside = [node.site.data, tmp_path / "note", other.folder, f"/proc/{node.process.pid}/cmdline"]
    paths = " ".join(map(str, [*outside, "/work/mine", "~/mine", "/tmp/mine", "/work"]))

    seen = Run.start(thread, f'for path in {paths}; do [ -e "$path" ] && echo "$path"; done')

    assert seen.report() == "/work"
    other.release()
    other.report()


def test_the_data_folder_is_empty_in_a_mount_that_holds_it(node, ada, thread):
    define(ada, mounts=[str(node.site.folder)])

    run = Run.start(thread, f"cd {node.site.folder}; find . -type f")

    assert run.report() == f"./{node.log.name}"


@pytest.mark.parametrize("flags", [(), ("--proxytunnel",)], ids=["plain", "tunnel"])
def test_a_loopback_server_is_out_of_reach_until_it_is_allowed(ada, thread, model, coder, flags):
    def call(server, *flags):
        body = {"messages": [{"role": "user", "content": "Anyone there?"}]}
        return curl(f"{server.url}/chat/completions", body, *flags)

    proxy = ("--proxy", "http://127.0.0.1:7420", *flags)
    refused = "000" if flags else "403"
    tries = [call(model, "--noproxy", "*"), call(model, *proxy), call(coder, *proxy), "true"]
    define(ada)
    assert Run.start(thread, "\n".join(tries)).report().split() == ["000", refused, refused]
    assert model.requests == []

    define(ada, allowedHosts=[urlsplit(model.url).netloc])

    assert Run.start(thread, "\n".join(tries)).report().split() == ["000", "200", refused]
    assert Run.start(thread, call(model, *flags)).report() == "200"
    assert (len(model.requests), len(coder.requests)) == (2, 0)
    assert "authorization" not in model.requests[0].headers


def test_it_writes_in_its_own_thread_and_no_other_and_never_a_runtime_fact(ada, shell, thread):
    other, chat = Thread.create(ada, "Other"), {"type": "chat", "text": "From inside."}
    own = "threads/$BYLINE_THREAD/entries"
    script = [
        api_call(own, chat),
        api_call(f"{other.path}/entries", chat),
        api_call(f"{thread.path}/entries", chat),
        api_call(f"{other.path}/entries"),
        api_call("keys", {"name": "for later"}),
        api_call(own, {"type": "signal.dispatch.completed"}),
        "cat /tmp/answer",
    ]

    run = Run.start(thread, "\n".join(script))

    *statuses, problem = run.report().split("\n")
    assert statuses == ["201", "404", "404", "404", "403", "403"]
    assert json.loads(problem)["tier"] == "runtime_fact"
    (said,) = run.child.entries("chat")
    assert (said["authorId"], said["via"]) == (ada.id, {"kind": "run", "id": run.id})
    assert other.entries("chat") == []
    assert thread.entries("chat") == run.handovers()


def test_another_credential_gives_it_no_more(ada, shell, thread):
    address = f"$BYLINE_URL/api/v1/workspaces/{ada.slug}/{thread.path}/entries"
    ada.post("secrets", name="OWNERS_KEY", value=ada.token, shared=True)
    define(ada, secrets=["OWNERS_KEY"])

    call = curl(address, {"type": "chat", "text": "As the owner."})
    run = Run.start(thread, f'{call} --header "Authorization: Bearer $OWNERS_KEY"')

    assert run.report() == "404"


def test_its_own_word_neither_ends_its_run_nor_hands_it_over(ada, shell, thread):
    status = {"type": "signal.thread.status_changed", "status": "completed"}
    run = Run.start(thread, f"{api_call('threads/$BYLINE_THREAD/entries', status)}; {HOLD}; exit 1")
    run.wait_until_it_prints("held")
    assert run.show()["status"] == "running"

    pair = handover_pair(run.child.id, run.id)
    refused = ada.with_token(run.token()).send("POST", f"{thread.path}/entries", pair)

    assert refused.status_code in (403, 404)
    run.release()
    assert run.end() == "failed"
    assert [kind(entry) for entry in thread.entries()].count("signal.thread.child_finished") == 1


def test_it_makes_no_namespace_and_no_call_that_is_filtered(shell, thread):
    script = """
        unshare --user true 2>/dev/null || echo no namespace
        python3 -c 'import socket; socket.socket(socket.AF_VSOCK)' 2>&1 | tail -1
        python3 -c 'import threading; threading.Thread(target=print, args=["a thread"]).start()'
        grep Seccomp: /proc/self/status
    """

    assert Run.start(thread, script).report().splitlines() == [
        "no namespace",
        "PermissionError: [Errno 1] Operation not permitted",
        "a thread",
        "Seccomp:\t2",
    ]
