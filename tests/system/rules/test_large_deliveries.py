"""A condition is charged for what it ranges over, so it takes any push that GitHub sends."""

import json
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest

from rules.installed import WEBHOOK, WITH_VALUE, approve, notice, step
from rules.senders import commit, github_event, push
from stage.wait import eventually

TOUCHES_SOURCE = 'webhook.body.commits.exists(c, c.modified.exists(f, f.startsWith("src/")))'
NOTHING = {"runId": None, "dropped": None}
MIB = 2**20


@pytest.fixture
def watch(thread, install):
    """Installs a rule that says each head commit's message, after any other steps."""

    def make(condition, *earlier):
        told = notice("{{ webhook.body.head_commit.message }}", thread="Launch")
        return install(WEBHOOK | {"if": condition}, *earlier, told, threads=["Launch"])

    return make


def deliver(rule, *commits):
    return rule.deliver(push(*commits), github_event("push")).json()


def test_a_push_of_one_commit_fires_by_its_paths(thread, watch):
    rule = watch(TOUCHES_SOURCE)

    assert deliver(rule, commit("docs/src/index.md")) == NOTHING
    deliver(rule, commit("README.md", "src/main.rs"))

    rule.firing().outputs()
    assert (thread.said(), rule.dropped()) == (["Mend it"], {})


@pytest.mark.both_databases
@pytest.mark.own_server
@pytest.mark.timeout(120)
def test_the_largest_push_is_read_to_its_last_path_and_outlives_a_crash(node, ada, thread, watch):
    rule = watch(TOUCHES_SOURCE, step("approval", text="Go on?", thread="Launch"))
    paths = [f"vendor/{'deeply/nested/' * 7}file-{number}.go" for number in range(95)]
    commits = [commit(*paths)] * 2047 + [commit(*paths, "src/main.rs", message="The last\0")]
    body = json.dumps(push(*commits)).encode()
    assert 24_000_000 < len(body) < 25 * MIB

    assert rule.deliver(body, github_event("push")).json()["runId"]
    approval = rule.firing().approval()
    node.restart()
    approve(ada, approval)

    rule.firing().outputs()
    assert thread.said() == ["The last\N{REPLACEMENT CHARACTER}"]


def test_a_pattern_is_matched_against_every_path(thread, watch):
    rule = watch(TOUCHES_SOURCE.replace('startsWith("src/")', r'matches("^src/\\w+\\.rs$")'))
    others = [commit(*(f"src/page-{number}.js" for number in range(100)))] * 200

    assert deliver(rule, *others) == NOTHING
    assert deliver(rule, *others, commit("src/main.rs"))["runId"]


def test_a_loop_over_a_long_list_inside_a_loop_over_it_is_dropped(ada, watch):
    rule = watch("webhook.body.ids.all(a, webhook.body.ids.all(b, a == b))")

    assert rule.deliver(push(commit()) | {"ids": [7] * 5}).json()["runId"]
    assert rule.deliver({"ids": [7] * 5000}).json() == {"runId": None, "dropped": "fault"}

    [row] = ada.list(f"{rule.path}/dropped")
    assert "too long" in row["detail"]


@pytest.mark.parametrize(("how", "said"), [("retry", ["Mend it"]), ("cancel", [])])
def test_a_large_delivery_is_kept_only_while_its_run_can_go_on(node, ada, thread, watch, how, said):
    rule = watch("true", step("read", artifact="notes", if_="size(webhook.body.commits) == 2"))
    deliver(rule, commit(message="x" * 2 * MIB), commit())
    run = rule.firing()
    run.failure()
    kept = f"rule_values WHERE run_id = '{run.id}'"
    assert node.site.count(kept) == 1
    ada.document("Now it is here.")

    run.steer(how).end()

    assert (thread.said(), node.site.count(kept)) == (said, 0)


def test_a_delivery_of_too_many_values_is_refused(watch):
    rule = watch("true")

    refusal = rule.deliver(b"[" + b"0," * 2_500_000 + b"0]")

    assert (refusal.status_code, rule.runs()) == (413, [])


def test_what_no_step_reads_of_a_large_delivery_is_not_stored(node, thread, watch):
    rule = watch(TOUCHES_SOURCE.replace("src/", ""), step("sleep", for_="1h"))

    run_id = deliver(rule, commit("a.md", message="x" * 2 * MIB), commit())["runId"]

    assert node.site.count(f"rule_values WHERE run_id = '{run_id}'") == 0
    assert node.site.count(f"rule_runs WHERE id = '{run_id}' AND length(firing) < 1000") == 1


@pytest.mark.both_databases
def test_only_the_last_hundred_failed_runs_keep_their_large_values(node, install):
    reading = step("read", artifact="notes", if_="size(webhook.body.log) > 0")
    rule = install(WEBHOOK | {"throttle": {"max": 200, "per": "1m"}}, reading)
    for number in range(1, 102):
        rule.deliver({"log": f"{number}" + "x" * 66_000})
    eventually(lambda: rule.show()["failedRuns"] == 101)

    assert node.site.count(f"rule_values WHERE rule_id = '{rule.id}'") == 100
    assert "no longer kept" in rule.firing().steer("retry").failure()


def test_a_filter_takes_a_text_of_any_delivery(thread, install):
    rule = install(
        WEBHOOK, notice("{{ webhook.body.log | truncate(3) }}", thread="Launch"), threads="any"
    )

    rule.deliver({"log": "x" * 8 * MIB})

    rule.firing().outputs()
    assert thread.said() == ["xxx…"]


def test_a_long_loop_is_refused_in_a_write_and_runs_in_a_step(ada, thread, install):
    loop, numbers = "inputs.value.all(a, a >= 0 && a < 10)", [1] * 60_000
    install(WITH_VALUE | {"if": loop}, notice(), name="early")

    refusal = ada.send("POST", "rules/early/runs", {"inputs": {"value": numbers}})

    assert "too long" in refusal.json()["detail"]
    install(WITH_VALUE, notice(if_=loop)).run(thread, value=numbers).outputs()
    assert thread.said() == ["Noted."]


@pytest.mark.own_server
def test_one_senders_unfinished_uploads_keep_out_nobody_elses(node, ada, install):
    node.flags = ("--trusted-proxy", "127.0.0.1")
    node.restart()
    rule = install(WEBHOOK, step("sleep", for_="1s"))
    url = urlsplit(ada.url(f"{rule.path}/webhook"))
    head = f"POST {url.path} HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: {20 * MIB}\r\n\r\n"

    with ExitStack() as stack:
        was_read = 0
        for _ in range(3):
            upload = stack.enter_context(socket.create_connection((url.hostname, url.port)))
            upload.settimeout(2)
            with suppress(TimeoutError):
                upload.sendall(head.encode() + b" " * 17 * MIB)
                was_read += 1

        answer = rule.deliver({"log": "x" * MIB}, {"X-Forwarded-For": "192.0.2.7"})

    assert (was_read <= 2, answer.status_code) == (True, 202)
