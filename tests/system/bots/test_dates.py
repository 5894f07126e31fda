"""A bot knows when it is, and when each message was first written."""

from datetime import UTC, datetime, timedelta

import pytest

from stage.pages import pages
from stage.thread import Thread


def year(number):
    return f"{number}-03-01T12:00:00.000Z"


def imported(text, ts):
    return {
        "type": "chat",
        "text": text,
        "attribution": {"name": "Jo", "source": "slack", "ts": ts},
    }


def bring_in(thread, text, ts):
    return thread.member.post(f"{thread.path}/entries", **imported(text, ts))["items"][0]


def test_the_asking_line_has_the_time_and_the_system_prompt_only_the_date(
    grace, thread, scribe, model
):
    first = thread.say("@scribe what time is it?")
    thread.settlement(first)
    thread.by(grace).ask("@scribe and now?")

    lines = [request.lines[-1] for request in model.requests]
    assert [line["youActFor"] for line in lines] == ["ada", "grace"]
    began, ended = (datetime.fromisoformat(entry["ts"]) for entry in [first, thread.entries()[-1]])
    for line in lines:
        assert began - timedelta(minutes=1) < datetime.fromisoformat(line["now"]) <= ended
    assert not {"now", "youActFor"} & model.requests[1].lines[0].keys()
    days = {str(began.date()), str(ended.date())}
    assert all(any(day in request.system for day in days) for request in model.requests)
    assert len({request.system for request in model.requests}) <= len(days)


def test_an_import_has_its_own_date_but_never_one_in_the_future(ada, thread, scribe, model):
    old = bring_in(thread, "We chose Postgres.", year(2019))
    early = bring_in(thread, "We will choose MySQL.", year(2999))

    thread.ask("@scribe when did we choose?", replyTo=old["id"])

    lines = model.requests[0].lines
    for first, second, asking, *_ in [
        lines,
        ada.post("tools/read_thread", threadId=thread.id)["items"],
    ]:
        assert (first["ts"], first["importedAt"]) == (year(2019), old["ts"])
        assert (second["ts"], second["importedAt"]) == (early["ts"], early["ts"])
        assert (asking["replyTo"]["ts"], "importedAt" in asking) == (year(2019), False)
    assert [hit["ts"] for hit in ada.list("search", q="choose MySQL")] == [early["ts"]]


def all_hits(member, **query):
    hits, more = [], {}
    while (page := member.get("search", **query | more))["next"]:
        hits, more = hits + page["items"], {"after": page["next"]}
    return hits + page["items"]


@pytest.mark.both_databases
def test_search_goes_by_an_imports_own_date_on_every_page(ada, thread):
    """There are more than the index gives at once, in no order, and many share one time."""
    start = datetime(2019, 1, 1, tzinfo=UTC)
    entries = [thread.say("The zeppelin is here.")]
    for batch in range(2):
        days = (start + timedelta(days=(n * 37 + batch) % 100) for n in range(300))
        chats = [imported("A zeppelin.", day.isoformat()) for day in days]
        entries += ada.send("POST", f"{thread.path}/entries", chats).json()["items"]
        entries.append(thread.say("The zeppelin again."))

    def written(entry):
        return datetime.fromisoformat(entry["payload"].get("attribution", entry)["ts"])

    def check(hits, expected):
        assert sorted(hit["entryId"] for hit in hits) == sorted(entry["id"] for entry in expected)
        times = [datetime.fromisoformat(hit["ts"]) for hit in hits]
        assert times == sorted(map(written, expected), reverse=True)

    check(all_hits(ada, q="zeppelin", limit=101), entries)
    since, until = start + timedelta(days=10), start + timedelta(days=12)
    bounded = all_hits(ada, q="zeppelin", limit=1, since=since.isoformat(), until=until.isoformat())
    check(bounded, [entry for entry in entries if since <= written(entry) < until])
    live = [entry for entry in entries if "attribution" not in entry["payload"]]
    check(all_hits(ada, q="zeppelin", limit=1, since=year(2020)), live)


@pytest.mark.both_databases
def test_since_and_until_go_by_an_imports_own_date_in_every_tool(ada, thread):
    archive = Thread.create(ada, "Archive")
    thread.say("Ship today.")
    bring_in(thread, "Ship in 2021.", year(2021))
    bring_in(archive, "Ship in 2019.", year(2019))
    thread.say("Ship now.")

    def found(**span):
        def items(tool, field="items", **more):
            return [item for page in pages(ada, tool, **span | more) for item in page[field]]

        read = [line for one in [thread, archive] for line in items("read_thread", threadId=one.id)]
        texts = {line["text"] for line in read}
        assert {hit["snippet"] for hit in items("search", query="ship")} == texts
        if [*span] == ["since"]:
            recent = items("read_recent", "threads")
            assert {line["text"] for one in recent for line in one["items"]} == texts
        return texts, {one["title"] for one in items("list_threads")}

    assert found(until=year(2020)) == ({"Ship in 2019."}, {"Archive"})
    assert found(since=year(2021), until=year(2022)) == ({"Ship in 2021."}, {"Launch"})
    assert found(since=year(2020), until=year(2021)) == (set(), set())
    assert found(since=year(2022))[0] == {"Ship today.", "Ship now."}
    assert found(since=year(2020))[0] == {"Ship today.", "Ship now.", "Ship in 2021."}
