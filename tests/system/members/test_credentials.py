"""What ends with a key or an invite's maker, and an owner's way out of a guardrail."""

import pytest

from stage.member import accepted, cookie_of, from_browser
from stage.workspace import PASSWORD


def test_a_demoted_makers_invite_is_not_listed_and_stays_dead(workspace, ada):
    alan = workspace.person("alan", "admin")
    code = alan.post("invites", role="member")["code"]

    ada.patch(f"members/{alan.id}", role="member")

    assert ada.list("invites") == []
    ada.patch(f"members/{alan.id}", role="admin")
    joining = {"code": code, "name": "eve", "password": PASSWORD}
    assert not from_browser("POST", ada.url("join"), joining).is_success


@pytest.mark.both_databases
def test_an_invite_whose_key_has_expired_is_not_listed(node, ada):
    key = ada.post("keys", name="brief")
    ada.with_token(key["key"]).post("invites", role="member")
    living = ada.post("invites", role="viewer")["id"]

    node.site.sql(f"UPDATE credentials SET expires_at = 1 WHERE id = '{key['id']}'")

    assert [invite["id"] for invite in ada.list("invites")] == [living]


@pytest.mark.both_databases
def test_revoking_a_key_first_lists_what_ends_with_it(ada, thread):
    key = ada.post("keys", name="laptop")
    laptop = ada.with_token(key["key"])
    child = laptop.post("keys", name="script")
    invite = ada.with_token(child["key"]).post("invites", role="member")
    run = laptop.post("runs", kind="local", parentThreadId=thread.id, title="Work")
    ending = [child["id"], invite["id"], run["id"]]

    listed = ada.printed("key", "revoke", "laptop", "--dry-run")

    assert [one for one in ending if one in listed] == ending
    assert laptop.send("GET", "me").is_success
    revoked = ada.cli("key", "revoke", "laptop")
    assert revoked.stderr.strip() == listed.strip()
    assert ada.with_token(child["key"]).send("GET", "me").status_code == 401
    assert (ada.list("invites"), ada.get(f"runs/{run['id']}")["status"]) == ([], "cancelled")


def test_under_a_guardrail_that_forbids_everything_an_owners_browser_can_remove_it(workspace, node):
    olive = workspace.person("olive", "owner")
    olive.post("guardrails", name="all", policy="forbid (principal, action, resource);")
    headers = {"Cookie": cookie_of(olive.sign_in("olive", PASSWORD)), "Origin": node.url}

    def browse(method, path):
        return from_browser(method, olive.url(path), **headers)

    assert [browse("GET", path).status_code for path in ["me", "members"]] == [200, 200]
    assert not browse("GET", "audit").is_success
    [guardrail] = accepted(browse("GET", "guardrails"))["items"]
    accepted(browse("DELETE", f"guardrails/{guardrail['id']}"))
    assert browse("GET", "audit").is_success
