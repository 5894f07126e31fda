"""Saving one setting leaves the others, and what is shown of a setting is true."""

import re

import pytest

from rules.installed import BY_HAND, SECRET, Rule, definition, step
from stage.sandbox import define
from stage.script import Answer, Refusal

PROXY_PAGE = (
    "<html>\r\n<head><title>502 Bad Gateway</title></head>\r\n"
    "<body><center><h1>502 Bad Gateway</h1></center><hr><center>nginx</center></body></html>"
)
RUST_WORDS = re.compile(r"\b([iuf](8|16|32|64)|usize|struct|enum|sequence|invalid digit)\b")


def caps(member):
    return [(budget["tokens"], budget["cost"]) for budget in member.list("budgets")]


def test_setting_one_cap_of_a_budget_keeps_the_other_until_it_is_lifted(ada):
    budget = ada.post("budgets", period="day", tokens=5000)["id"]

    ada.printed("budget", "set", "day", "--cost", "2.5")

    assert caps(ada) == [(5000, 2.5)]
    ada.printed("budget", "remove", budget, "--only", "tokens")
    assert caps(ada) == [(None, 2.5)]
    assert ada.send("PATCH", f"budgets/{budget}", {"clear": ["cost"]}).status_code == 400


@pytest.mark.both_databases
def test_a_member_sees_the_budgets_that_can_block_them_and_nobody_elses(ada, grace, scribe):
    for tokens, whose in enumerate([None, grace.id, scribe, ada.id]):
        ada.post("budgets", period="day", principalId=whose, tokens=tokens)

    assert {one["principalId"] for one in grace.list("budgets")} == {None, grace.id, scribe}


def test_a_small_cost_is_shown_with_the_digits_that_tell_it_from_its_cap(
    ada, thread, scribe, model
):
    ada.patch("models/scripted", inputPrice=1, outputPrice=1)
    ada.post("budgets", period="month", cost=0.012)
    model.script(Answer("Done.", usage=(13_000, 500)))
    thread.ask("@scribe go")

    assert {"0.012", "0.0135"} <= set(ada.printed("budget", "list").split())
    assert "0.0135" in ada.printed("usage")


def test_adding_an_environment_does_not_wipe_one_of_that_name(ada):
    define(ada, setup="make tools")
    add = ["environment", "add", "shell"]

    refused = ada.cli(*add, "--", "bash")

    assert ada.get("environments/shell")["setup"] == "make tools"
    assert refused.returncode != 0
    assert "--replace" in refused.stderr
    ada.printed(*add, "--replace", "--", "bash")
    assert ada.get("environments/shell")["agent"]["command"] == ["bash"]


def test_an_environment_is_saved_only_over_the_revision_that_it_was_made_from(ada):
    def save(base, setup):
        settings = {
            "name": "ci",
            "agent": {"protocol": "command", "command": ["sh"]},
            "setup": setup,
        }
        body = {"settings": settings, "baseRevision": base}
        return ada.send("POST", "environments/ci/revisions", body).json().get("code")

    outcomes = [save(0, "first"), save(0, "again"), save(1, "second"), save(1, "stale")]

    assert outcomes == [None, "name_taken", None, "edited"]
    assert ada.get("environments/ci")["setup"] == "second"


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("secrets", {"name": "TOKEN", "value": SECRET, "shared": True}),
        ("destinations", {"name": "pager", "url": "http://127.0.0.1/hook", "secret": SECRET}),
    ],
)
def test_adding_only_a_new_one_leaves_one_of_that_name(ada, path, body):
    ada.post(path, onlyNew=True, **body)
    before = ada.list(path)

    refusal = ada.send("POST", path, body | {"onlyNew": True})

    assert (refusal.status_code, refusal.json()["code"]) == (409, "name_taken")
    assert ada.list(path) == before


def test_a_destination_keeps_its_secret_at_a_new_path_and_takes_it_to_no_new_host(ada, receiver):
    ada.post("destinations", name="pager", url=f"{receiver.url}/old", secret=SECRET, header="X-Key")
    send = step("http", destination="pager", body="Wake up.")
    rule = Rule.install(ada, **definition(BY_HAND, send, destinations=["pager"]))
    elsewhere = f"http://localhost:{receiver.server_port}/new"

    ada.printed("destination", "set", "pager", f"{receiver.url}/new")
    moved = ada.cli("destination", "set", "pager", elsewhere)

    rule.run()
    post = receiver.take()
    assert (post.path, post.headers.get("x-key")) == ("/new", SECRET)
    assert moved.returncode != 0
    ada.printed("destination", "set", "pager", f"{receiver.url}/new", "--no-secret")
    rule.run()
    assert SECRET not in str(receiver.take().headers)


def test_emptied_prices_are_gone(workspace, ada, model):
    workspace.add_model(model, inputPrice=2, outputPrice=10)

    def prices():
        return [(one["inputPrice"], one["outputPrice"]) for one in ada.list("models")]

    ada.patch("models/scripted", clear=["inputPrice"])
    assert prices() == [(None, 10)]
    ada.printed("model", "set", "scripted", "--no-prices")
    assert prices() == [(None, None)]


@pytest.mark.both_databases
def test_a_model_keeps_its_last_test_until_it_becomes_another(workspace, ada, model):
    def last_test():
        return ada.list("models")[0]["lastTest"]

    workspace.add_model(model)
    assert last_test() is None
    model.script(Refusal(401, f"{model.key} is not a key"))

    ada.post("models/scripted/test")

    assert not last_test()["ok"]
    assert model.key not in last_test()["detail"]
    ada.post("models/scripted/test")
    ada.patch("models/scripted", inputPrice=1)
    assert last_test()["ok"]
    ada.patch("models/scripted", model="other")
    assert last_test() is None


def test_a_proxys_error_page_is_cut_to_its_title(workspace, ada, thread, receiver):
    ada.post("models", name="proxied", api="openai", baseUrl=receiver.url, model="tiny")
    workspace.hosted_bot("scribe", "proxied")
    page = Refusal(502, PROXY_PAGE, {"Content-Type": "text/html", "Retry-After": "0"})
    receiver.script(*[page] * 20)

    for told in [ada.post("models/proxied/test")["detail"], thread.ask("@scribe go").reason]:
        assert "502 Bad Gateway" in told
        assert "<" not in told


def test_a_destinations_error_page_is_cut_to_its_title(ada, receiver):
    ada.post("destinations", name="pager", url=receiver.url)
    receiver.script(Refusal(403, PROXY_PAGE.replace("502 Bad Gateway", "No entry")))
    send = step("http", destination="pager", body="Wake up.")

    cause = Rule.install(ada, **definition(BY_HAND, send, destinations=["pager"])).run().failure()

    assert "No entry" in cause
    assert "<" not in cause


def test_a_wrong_type_is_named_in_plain_words(ada):
    rule = 'name = "a"\nwhen = { on = "chat", count = "x", within = "1m" }\nsteps = []'
    environment = {"name": "ci", "agent": {"protocol": "command", "command": ["sh"]}}
    refusals = [
        ada.send("POST", "budgets", {"period": "day", "tokens": 1.5}),
        ada.send("POST", "budgets", {"period": "day", "cost": "a lot"}),
        ada.send("POST", "budgets", "everything"),
        ada.send("POST", "environments", environment | {"limits": {"seconds": -1}}),
        ada.send("POST", "environments", environment | {"mounts": "/opt"}),
        ada.send("POST", "environments", environment | {"agent": 3}),
        ada.send("POST", "rules", {"source": rule}),
        ada.send("GET", "threads", limit="many"),
    ]

    assert [refusal.status_code for refusal in refusals] == [400] * len(refusals)
    details = [refusal.json()["detail"] for refusal in refusals]
    assert [detail for detail in details if RUST_WORDS.search(detail)] == []


def test_a_flag_that_takes_a_number_says_so_in_plain_words(ada):
    refused = ada.cli("budget", "set", "day", "--tokens", "1.5")

    assert refused.returncode != 0
    assert not RUST_WORDS.search(refused.stderr)
