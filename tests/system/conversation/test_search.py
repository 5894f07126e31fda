"""Search, on the text that people write, in both databases."""

import pytest

from stage.thread import Thread

pytestmark = pytest.mark.both_databases


def found(member, words="", **more):
    return [hit["snippet"] for hit in member.list("search", q=words, **more)]


def test_it_finds_what_was_asked_for_and_nothing_like_it(ada, thread):
    alike = {"10.0.4.12": "10.4.12.0", "上海": "海上风电", "パス": "バス", "किताब": "कुतुब"}
    same = {"1.2.3": "v1.2.3", "テスト": "ﾃｽﾄ", "οδος": "ΟΔΟΣ", "lodzi": "Łodzi"}
    thread.say_together(*alike.values(), *alike, *same.values())
    thread.say("", attachments=[thread.upload("invoice-acme.pdf", b"%PDF")])

    expected = {words: words for words in alike} | same | {"invoice": "invoice-acme.pdf"}
    assert {words: found(ada, words) for words in expected} == {
        words: [text] for words, text in expected.items()
    }


def test_it_takes_an_author_a_place_a_date_and_a_phrase(ada, grace, thread):
    other = Thread.create(ada, "On call")
    thread.beside(thread.say("roll back now")).by(grace).say("back to roll call")
    other.by(grace).say("roll back later")
    other.say("roll, 2020", attribution={"name": "Jo", "ts": "2020-03-01T23:30:00Z"})

    assert found(ada, '"roll back"') == ["roll back later", "roll back now"]
    hers = ["roll back later", "back to roll call"]
    assert found(ada, "from:@Grace") == found(ada, "roll", authorId=grace.id) == hers
    assert found(grace, "from:me in:#launch") == ["back to roll call"]
    assert found(ada, "roll", threadId=thread.id) == ["back to roll call", "roll back now"]
    assert found(ada, 'in:"on call" before:2021-01-01') == ["roll, 2020"]
    assert found(ada, "roll on:2020-03-02") == []
    assert found(ada, "roll on:2020-03-02", timeZone="Europe/Berlin") == ["roll, 2020"]


def test_a_filter_that_names_nothing_says_so_and_tells_of_nothing_private(ada, grace):
    board = Thread.private(ada)

    def refusal(words):
        answer = grace.send("GET", "search", q=words)
        return answer.status_code, answer.json()["detail"]

    assert refusal("from:nobody") == (400, 'from: nobody here is called "nobody"')
    assert refusal("in:Board")[1].replace("Board", "Nothing") == refusal("in:Nothing")[1]
    assert "add a word" in refusal("after:2020-01-01")[1]
    assert "2026-03-31" in refusal("after:friday")[1]
    assert grace.send("GET", "search", q="a", threadId=board.id).status_code == 404


def test_links_between_documents_lead_only_to_what_the_reader_may_open(ada, grace):
    paging, on_call = ada.document("", "ops/Paging"), ada.document("", "ops/On call")
    hidden = ada.document("", "Pay", private=True)
    text = "[a](Paging.md) [b](./On%20call.md#rota) [[paging]] [[Pay]]"

    def links(member):
        (html,) = member.post("render", texts=[text], artifactId=paging)["items"]
        prefix = f'href="/w/{member.slug}/documents/'
        return [part.partition('"')[0] for part in html.split(prefix)[1:]]

    assert links(grace) == [paging, f"{on_call}#rota", paging]
    assert links(ada)[3:] == [hidden]
