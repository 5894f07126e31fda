"""What is too long for a model's window comes in pages, and none of it is lost between them."""

import pytest

from stage.pages import PageReader, pages, size
from stage.script import Answer, Call
from stage.thread import Thread

WINDOW = 8000
MANUAL = "".join(f'{n:03}. Set "größe" to {n * 7:04} and then restart.\n' for n in range(596))


@pytest.fixture
def read_all(ada, thread, scribe, model):
    """Has a bot with a small window read every page, and gives its reader."""
    ada.patch("models/scripted", contextTokens=WINDOW)

    def read(tool, **arguments):
        reader = model.otherwise = PageReader(tool, **arguments)
        assert thread.ask("@scribe read it").status == "completed"
        assert thread.said_by(scribe)[-1] == "Read it all."
        assert max(map(size, model.requests)) < 3 * WINDOW
        return reader

    return read


def test_a_bot_sees_every_line_of_a_long_document(ada, read_all):
    reader = read_all("read_artifact", artifactId=ada.document(MANUAL))

    assert reader.joined("contentPart") == MANUAL


def test_it_does_so_where_the_conversation_leaves_little_room(ada, thread, read_all):
    thread.say_together(*(f"Point {n}. {'So on. ' * 20}" for n in range(30)))

    reader = read_all("read_artifact", artifactId=ada.document(MANUAL))

    assert reader.joined("contentPart") == MANUAL


def test_text_that_grows_when_it_is_escaped_still_fits(ada, read_all):
    text = '"\\\n\x1b' * 3000

    assert read_all("read_artifact", artifactId=ada.document(text)).joined("contentPart") == text


def test_calls_in_one_step_share_the_room(ada, thread, scribe, model):
    ada.patch("models/scripted", contextTokens=WINDOW)
    model.script(Answer(*[Call("read_artifact", artifactId=ada.document(MANUAL))] * 3))

    thread.ask("@scribe compare them")

    request = model.requests[1]
    assert size(request) < 3 * WINDOW
    for result in request.results:
        assert result["contentPart"].encode() == MANUAL.encode()[: result["nextOffset"]]
        assert result["nextOffset"] > 0


def test_an_offset_is_honoured_in_a_short_document_too(ada):
    result = ada.post("tools/read_artifact", artifactId=ada.document("one two"), offset=4)

    assert (result["contentPart"], result["nextOffset"]) == ("two", None)
    assert "content" not in result


def test_a_bot_sees_every_message_of_a_long_thread(ada, read_all):
    other, texts = Thread.create(ada, "Other"), [f"Point {n}. {'So on. ' * 60}" for n in range(60)]
    other.say_together(*texts)

    reader = read_all("read_thread", threadId=other.id)

    assert [line["text"] for page in reader.pages[::-1] for line in page["items"]] == texts


def test_a_bot_sees_all_of_one_long_message(ada, thread, scribe, model):
    ada.patch("models/scripted", contextTokens=WINDOW)
    other, parts = Thread.create(ada, "Other"), []
    message = other.say(MANUAL)

    def read_on(request):
        if not request.results:
            return Call("read_thread", threadId=other.id)
        [line] = request.results[-1]["items"]
        parts.append(line["text"].removesuffix("… [cut short]"))
        more = {"messageId": line["id"], "offset": line.get("nextOffset")}
        return Call("read_thread", threadId=other.id, **more) if more["offset"] else "Done."

    model.otherwise = read_on

    assert thread.ask("@scribe read it").status == "completed"

    assert "".join(parts) == message["payload"]["text"]


def test_a_message_is_found_only_in_its_own_thread(ada, thread):
    hidden = Thread.private(ada).say("For us alone.")
    asked = {"threadId": thread.id, "messageId": hidden["id"]}

    refused = ada.scoped(threadIds=[thread.id]).send("POST", "tools/read_thread", asked)

    assert refused.status_code == 404


def test_a_bot_sees_every_item_of_a_long_list_and_every_hit(ada, read_all):
    names = [f"Zeppelin {n} {'of the fleet ' * 14}".strip() for n in range(45)]
    for name in names:
        ada.document("It flies. " * 40, name)

    listed = read_all("list_artifacts").pages
    found = read_all("search", query="flies").pages

    assert len(listed) > len([*pages(ada, "list_artifacts")])
    assert [item["name"] for page in listed for item in page["items"]] == names
    assert [hit["title"] for page in found for hit in page["items"]] == names[::-1]
