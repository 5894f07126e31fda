"""Whatever is looked up in the log's index, filed or not, is what reading the whole log gives."""

import signal
from contextlib import closing
from itertools import combinations, zip_longest

import pytest

from fairness.company import BATCH_ENTRIES, Company
from fairness.paging import caught_up, end_of, every
from stage.site import Site
from stage.thread import kind

pytestmark = pytest.mark.timeout(180)

MOST_UNREAD = 100


@pytest.fixture(scope="module")
def company(shared_node):
    site = shared_node.site
    return Company(shared_node, *([site.node()] if site.database else []))


@pytest.fixture(scope="module")
def log(company):
    """The workspace's stream uses no index. A test that adds to the log adds to this too."""
    return caught_up(company.ada)


@pytest.fixture(scope="module")
def audit(company):
    """Nor does the audit view with no filter. The tests that add to the log come last."""
    return every(company.ada, "audit", order="oldest")


def check_same(found, expected, what=None):
    """Names the first difference, since a diff of such long lists takes minutes."""
    for place, (one, other) in enumerate(zip_longest(found, expected)):
        assert one == other, (what, place)


def entries_in(log, thread_id):
    return [entry for entry in log if entry.get("threadId") == thread_id]


def check_threads(company, log, node):
    ada = company.ada.on(node)
    for thread in [*company.threads, company.dormant]:
        path, expected = f"{thread.path}/entries", entries_in(log, thread.id)
        check_same(every(ada, path, limit=97), expected)
        check_same(every(ada, path, limit=97, order="newest"), expected[::-1])
        check_same(caught_up(ada, f"{thread.path}/stream"), expected)


def by_activity(log):
    """The ids of the threads but those of runs, from the one with the latest entry in or on it."""
    latest = {entry.get("threadId") or entry.get("resourceId"): entry["seq"] for entry in log}
    of_runs = {entry["payload"].get("childThreadId") for entry in log}
    made = {entry["resourceId"] for entry in log if kind(entry) == "signal.thread.created"}
    return sorted(made - of_runs, key=latest.get, reverse=True)


def ids(recent):
    return [item["thread"]["id"] for item in recent]


FITS = {
    "principalId": lambda item, wanted: wanted in (item["authorId"], item.get("actingFor")),
    "resourceId": lambda item, wanted: wanted in (item["resourceId"], item["threadId"]),
    "action": lambda item, wanted: item["action"] == wanted,
    "outcome": lambda item, wanted: item["outcome"] == wanted,
    # A refusal that was repeated lasts from its first time to its last.
    "since": lambda item, time: item["lastAt"] >= time,
    "until": lambda item, time: item["ts"] < time,
}


def selected(items, query):
    for name, wanted in query.items():
        items = [item for item in items if FITS[name](item, wanted)]
    return items


def check_audit(member, audit, query):
    """Reads it each way in two pages, which so begin and end in different places."""
    expected = selected(audit, query)
    limit = min(len(expected) * 2 // 3 + 1, 1000)
    check_same(every(member, "audit", limit, order="oldest", **query), expected, query)
    check_same(every(member, "audit", limit, order="newest", **query), expected[::-1], query)
    return expected


def check_a_sample(company, log, audit, node):
    ada = company.ada.on(node)
    check_threads(company, log, node)
    check_same(ids(ada.list("recent-threads", limit=100)), by_activity(log)[:100])
    assert check_audit(ada, audit, {"principalId": company.grace.id})
    assert check_audit(ada, audit, {"action": "edit_artifact", "since": company.pauses[1][1]})


@pytest.mark.both_databases
def test_the_index_is_filed_after_many_entries_and_sooner_after_many_threads(company, log, audit):
    first, second = company.filings

    assert BATCH_ENTRIES <= first < second < first + BATCH_ENTRIES
    assert company.filed() < len(log)
    writes = [item["entryId"] for item in audit if item["outcome"] == "allowed"]
    check_same(writes, [entry["id"] for entry in log])


@pytest.mark.both_databases
def test_a_threads_pages_in_both_orders_and_its_stream_hold_its_entries(company, log):
    for node in company.nodes:
        check_threads(company, log, node)


def test_a_long_threads_stream_is_whole(company, log):
    check_same(
        caught_up(company.ada, f"{company.logs.path}/stream"), entries_in(log, company.logs.id)
    )


@pytest.mark.both_databases
def test_a_threads_stream_catches_up_from_any_offset(company, log):
    for offset, _ in company.pauses:
        rest = [entry for entry in log if entry["seq"] > int(offset)]
        stream = caught_up(company.ada, f"{company.lunch.path}/stream", offset)
        check_same(stream, entries_in(rest, company.lunch.id))


@pytest.mark.both_databases
def test_unread_counts_the_chats_of_others_past_the_mark(company, log):
    grace, thread = company.grace, company.lunch
    entries = entries_in(log, thread.id)

    for read in [*entries[::23], entries[-1]]:
        mark = grace.patch(f"{thread.path}/mark", readSeq=read["seq"])

        later = [entry for entry in entries if entry["seq"] > read["seq"]]
        unread = [one for one in later if kind(one) == "chat" and one["authorId"] != grace.id]
        assert mark["unread"] == min(len(unread), MOST_UNREAD)
        assert mark["lastSeq"] == entries[-1]["seq"]
    assert grace.get(f"{company.dormant.path}/mark")["unread"] == len(company.first_words)


@pytest.mark.both_databases
def test_recent_threads_come_once_each_in_the_order_of_their_latest_entries(company, log):
    hidden = {company.board.id, *(thread.id for thread in company.hidden)}

    recent = every(company.grace.on(company.nodes[-1]), "recent-threads", limit=190)

    check_same(ids(recent), [thread for thread in by_activity(log) if thread not in hidden])


@pytest.mark.both_databases
@pytest.mark.parametrize("about", ["messages", "refused edits"])
def test_every_combination_of_audit_filters_selects_what_fits_it(company, audit, about):
    member, action, resource_id, outcome = {
        "messages": (company.grace, "post_message", company.launch.id, "allowed"),
        "refused edits": (company.robot, "edit_artifact", company.notes, "refused"),
    }[about]
    filters = {"principalId": member.id, "action": action, "resourceId": resource_id}
    filters["outcome"] = outcome
    # Both filings are within it.
    period = {"since": company.pauses[3][1], "until": company.pauses[7][1]}
    ada = company.ada.on(company.nodes[-1])

    for count in range(1, len(filters) + 1):
        for query in map(dict, combinations(filters.items(), count)):
            # That one selects nearly all of the log.
            if query != {"outcome": "allowed"}:
                assert check_audit(ada, audit, query)
                assert check_audit(ada, audit, query | period)


@pytest.mark.both_databases
def test_the_audit_view_of_a_thread_has_its_refusals_among_its_writes(company, audit):
    items = check_audit(company.ada, audit, {"resourceId": company.board.id})

    outcomes = [item["outcome"] for item in items]
    assert outcomes[0] == outcomes[-1] == "allowed"
    assert "refused" in outcomes


@pytest.mark.both_databases
def test_since_and_until_cut_the_audit_view_at_their_times(company, audit):
    for filed in company.filings:
        since, until = (audit[filed + step]["ts"] for step in [-20, 300])
        check_audit(company.ada, audit, {"since": since, "until": until})
    assert check_audit(company.ada, audit, {"until": company.pauses[1][1]})
    assert not check_audit(company.ada, audit, {"since": "2999-01-01T00:00:00Z"})


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stop", "kill"])
def test_a_restart_loses_nothing_of_what_was_not_yet_filed(company, log, audit, how):
    node = company.nodes[0]
    log.append(company.dormant.say("Still here."))

    node.restart(how)

    log.append(company.board.say("And here."))
    check_a_sample(company, log, audit, node)


def test_a_restored_backup_has_the_same_index(company, log, audit, tmp_path):
    company.site.admin("backup", tmp_path / "monday.db")

    with closing(Site(tmp_path / "copy")) as copy:
        copy.admin("restore", tmp_path / "monday.db", "--key", company.site.data / "secret.key")
        node = copy.node()

        # This entry comes after the jump that a restore makes in the log's numbers.
        later = company.lunch.by(company.ada.on(node)).say("We are back.")
        check_a_sample(company, [*log, later], audit, node)
        copy.admin("verify")


@pytest.mark.both_databases
def test_a_filed_entry_that_is_redacted_keeps_its_place(company, log, audit):
    ada, entry = company.ada, company.first_words[1]
    offset = end_of(ada)

    erased = ada.post(f"entries/{entry['id']}/redact")

    assert erased == entry | {"payload": {"type": "redacted"}}
    log[log.index(entry)] = erased
    log += caught_up(ada, offset=offset)
    check_a_sample(company, log, audit, company.nodes[-1])
    assert company.grace.get(f"{company.dormant.path}/mark")["lastSeq"] == log[-1]["seq"]


@pytest.mark.both_databases
def test_an_index_that_was_filed_rightly_verifies(company):
    company.site.admin("verify")


@pytest.mark.parametrize(
    ("alter", "mend"),
    [
        ("seqs = replace(seqs, ']', ',1]')", "seqs = replace(seqs, ',1]', ']')"),
        ("workspace = -workspace", "workspace = -workspace"),
    ],
    ids=["an entry is added", "a row is lost"],
)
def test_verify_fails_when_the_filed_index_is_altered(company, alter, mend):
    site, row = company.site, f"term = '{company.dormant.id}'"
    site.sql(f"UPDATE postings SET {alter} WHERE {row}")
    try:
        verified = site.run("admin", "verify")
    finally:
        site.sql(f"UPDATE postings SET {mend} WHERE {row}")

    assert verified.returncode != 0
    assert "the index of entries" in verified.stderr
