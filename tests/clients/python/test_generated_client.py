import signal
from datetime import UTC, datetime, timedelta
from importlib import import_module
from io import BytesIO

import httpx
import pytest

from generated import PACKAGE, generate, operations
from server import Server


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("data"))
    try:
        server.start()
        return httpx.get(f"{server.url}/api/v1/openapi.json").json()
    finally:
        server.stop(signal.SIGKILL)


@pytest.fixture(scope="module")
def package(document, tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    generate(document, folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        yield import_module(PACKAGE)


@pytest.fixture
def models(package):
    return import_module(f"{PACKAGE}.models")


@pytest.fixture
def call(package, server, ada):
    """Calls an operation in workspace `main` as Ada, and gives the parsed answer."""
    modules = operations()
    with package.AuthenticatedClient(server.url, ada.key) as client:

        def call(operation, *path, **options):
            return modules[operation].sync_detailed("main", *path, client=client, **options).parsed

        yield call


@pytest.mark.usefixtures("package")
def test_every_operation_has_a_module(document):
    described = [operation for path in document["paths"].values() for operation in path.values()]

    assert operations().keys() == {operation["operationId"] for operation in described}


def test_every_schema_has_a_class(document, models):
    schemas = document["components"]["schemas"]
    # A union is written out wherever it is used.
    named = [name for name, schema in schemas.items() if not schema.keys() & {"anyOf", "oneOf"}]

    assert {name.lower() for name in named} <= {name.lower() for name in models.__all__}


def test_entries_are_posted_to_a_new_thread_and_listed_a_page_at_a_time(call, models, ada):
    thread = call("create_thread", body=models.NewThread(title="Launch"))
    one, *more = [models.Payload.from_dict({"type": "chat", "text": text}) for text in "abc"]
    call("append", thread.id, body=one)
    call("append", thread.id, body=more)

    first = call("list_entries", thread.id, order=models.Order.NEWEST, limit=2)
    last = call("list_entries", thread.id, order=models.Order.NEWEST, after=first.next_)

    entries = first.items + last.items
    assert [entry.payload["text"] for entry in entries] == ["c", "b", "a"]
    assert {(entry.author_id, entry.via.kind) for entry in entries} == {(ada.id, "key")}
    assert last.next_ is None
    assert call("read_thread_stream", thread.id, offset="-1") == entries[::-1]


def test_a_text_artifact_is_made_edited_and_read(call, models):
    new = models.NewArtifact(kind="doc", name="Runbook", content="The port is 8080.")
    artifact = call("create_artifact", body=new)

    edits = [models.Replacement(old="8080", new="9090")]
    call("edit_artifact", artifact.id, body=models.NewEdit(base_version=1, edits=edits))

    assert call("get_artifact", artifact.id).content == "The port is 9090."
    assert call("get_artifact", artifact.id, version=1).content == "The port is 8080."


def test_a_json_artifact_is_made_patched_and_read(call, models):
    new = models.NewArtifact(kind="data", name="Ports", content={"ports": [80], "owner": None})
    artifact = call("create_artifact", body=new)

    patch = [{"op": "add", "path": "/ports/-", "value": 443}]
    call("edit_artifact", artifact.id, body=models.NewEdit(base_version=1, patch=patch))

    assert call("get_artifact", artifact.id).content == {"ports": [80, 443], "owner": None}


def test_a_file_comes_back_byte_for_byte(call, models, thread):
    content = bytes(range(256))
    file = import_module(f"{PACKAGE}.types").File(BytesIO(content))

    attachment = call("attach", thread.id, name="all.bin", body=file)

    assert isinstance(attachment, models.Attachment)
    assert call("get_attachment_content", attachment.id) == content


def test_a_tool_takes_and_gives_free_form_json(call, models, thread):
    answer = call("call_tool", "list_threads", body=models.CallToolBody())

    assert thread.id in str(answer)


@pytest.mark.parametrize("trigger", ["mention", "always"])
def test_a_word_goes_both_ways_whether_or_not_it_has_a_description(call, models, trigger):
    bot = call("create_bot", body=models.NewBot.from_dict({"name": "scout", "trigger": trigger}))

    assert call("get_bot", bot.id).trigger == trigger


def test_a_time_goes_both_ways(call, models):
    tomorrow = datetime.now(UTC).replace(microsecond=0) + timedelta(days=1)

    key = call("create_key", body=models.NewKey(name="laptop", expires_at=tomorrow))

    assert key.expires_at == tomorrow


def test_a_repeat_with_an_idempotency_key_gets_the_first_answer(call, models):
    request = {"body": models.NewThread(title="Launch"), "idempotency_key": "once"}

    assert call("create_thread", **request).id == call("create_thread", **request).id


def test_a_refusal_is_a_problem_with_its_further_facts(call, models, thread):
    problem = call("append", thread.id, body=models.Payload("signal.member.joined"))

    assert isinstance(problem, models.Problem)
    assert (problem.status, problem.code, problem["tier"]) == (403, "forbidden", "runtime_fact")
