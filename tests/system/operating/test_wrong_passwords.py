"""Guessing is slow and audited, and keeps nobody else out. Each test is its visitors' proxy."""

import pytest

from stage.member import accepted, from_browser
from stage.workspace import PASSWORD, Workspace

WRONG = "a wrong password"
FIVE_THEN_NONE = [401] * 5 + [429]


def attempt(member, forwarded_for, password=WRONG, name="grace", **headers):
    return member.sign_in(name, password, **{"X-Forwarded-For": forwarded_for}, **headers)


def statuses(member, addresses, **more):
    return [attempt(member, address, **more).status_code for address in addresses]


def cookies(response):
    """Each cookie that it sets, by name, as a browser would send it."""
    accepted(response)
    pairs = [line.partition(";")[0] for line in response.headers.get_list("set-cookie")]
    return {pair.partition("=")[0]: pair for pair in pairs}


@pytest.mark.both_databases
def test_a_guesser_is_stopped_and_audited_and_the_real_person_signs_in(ada, grace):
    # All but the last address are the visitor's own word.
    claims = [f"198.51.100.{host}, 203.0.113.7" for host in range(6)]

    assert statuses(grace, claims) == FIVE_THEN_NONE

    stopped = attempt(grace, "203.0.113.7", PASSWORD)
    assert (stopped.status_code, int(stopped.headers["retry-after"]) > 0) == (429, True)
    assert attempt(grace, "203.0.113.8", PASSWORD).status_code == 201
    rows = [row for row in ada.list("audit", action="sign_in") if row["policy"] == "wrong_password"]
    assert {(row["resourceId"], row["reason"]) for row in rows} == {
        (grace.id, "someone at 203.0.113.7 gave a wrong name or password")
    }
    assert sum(row["count"] for row in rows) == 5
    assert not ada.node.site.holds(WRONG)


def test_a_name_that_nobody_has_is_answered_alike_and_not_recorded(ada):
    typed = "a-password-in-the-name-field"

    assert statuses(ada, ["203.0.113.7"] * 6, name=typed) == FIVE_THEN_NONE

    assert "wrong_password" in [row["policy"] for row in ada.list("audit", action="sign_in")]
    assert not ada.node.site.holds(typed)


def test_a_crowd_gets_one_guess_each_and_locks_nobody_out(grace):
    crowd = [f"203.0.113.{host}" for host in range(21)]

    assert statuses(grace, crowd) == [401] * len(crowd)

    assert statuses(grace, ["2001:db8::1", "2001:db8::2"]) == [401, 429]
    assert statuses(grace, ["198.51.100.1"] * 2, password=PASSWORD) == [201, 201]


def test_a_known_browser_signs_in_beside_a_guesser_and_guesses_slowly_too(workspace, grace):
    office = "203.0.113.7"
    jar = cookies(attempt(grace, office, PASSWORD))
    known = jar.pop("byline_browser")
    signed_out = from_browser(
        "DELETE", grace.url("session"), Origin=grace.node.url, Cookie="; ".join(jar.values())
    )
    assert "byline_browser" not in cookies(signed_out)
    workspace.person("mallory")
    anothers = cookies(attempt(grace, office, PASSWORD, "mallory"))["byline_browser"]
    assert statuses(grace, [office] * 6) == FIVE_THEN_NONE

    assert attempt(grace, office, PASSWORD, Cookie=known).status_code == 201

    for cookie in [anothers, "byline_browser=00"]:
        assert attempt(grace, office, PASSWORD, Cookie=cookie).status_code == 429
    assert from_browser("GET", grace.url("me"), Cookie=known).status_code == 401
    elsewhere = [f"198.51.100.{host}" for host in range(6)]
    assert statuses(grace, elsewhere, Cookie=known) == FIVE_THEN_NONE


@pytest.mark.parametrize("trusted", ["none", "192.0.2.0/24"])
def test_a_peer_that_is_not_trusted_cannot_name_its_own_address(site, trusted):
    ada = Workspace(site.node("--trusted-proxy", trusted)).ada

    assert statuses(ada, [f"203.0.113.{host}" for host in range(6)]) == FIVE_THEN_NONE

    reasons = {row["reason"] for row in ada.list("audit", action="sign_in")}
    assert reasons == {"someone at 127.0.0.1 gave a wrong name or password"}


def test_the_visitor_is_the_last_address_before_the_trusted_proxies(site):
    site.prefix = ["env", "BYLINE_TRUSTED_PROXY=127.0.0.1,192.0.2.0/24"]
    ada = Workspace(site.node()).ada

    attempt(ada, "198.51.100.1, 203.0.113.7:4711, 192.0.2.9")

    (row,) = ada.list("audit", action="sign_in")
    assert "203.0.113.7 " in row["reason"]
