"""An `http` step's method, path and query, in which no value leaves its place."""

from contextlib import closing
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from rules.installed import WITH_VALUE, step
from stage.receiver import Receiver
from stage.script import Refusal
from stage.workspace import Workspace

COMMENTS = "issues/{{ inputs.value }}/comments"


@pytest.fixture(scope="module")
def workspace(shared_node):
    """One will do, since each test has its own receiver and its own version of the rule."""
    return Workspace(shared_node)


@pytest.fixture
def sender(ada, install, receiver):
    """Installs a rule whose one step goes to a destination at `below` on the receiver."""

    def make(below="/api", **fields):
        ada.post("destinations", name="api", url=f"{receiver.url}{below}")
        send = step("http", destination="api", **fields)
        return install(WITH_VALUE, send, destinations=["api"])

    return make


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE"])
def test_it_uses_its_method(receiver, sender, method):
    body = None if method == "GET" else {"state": "closed"}

    sender(method=method, path=COMMENTS, body=body).run(value=7).outputs()

    sent = receiver.take()
    assert (sent.method, sent.path) == (method, "/api/issues/7/comments")
    assert (sent.json if sent.body else None) == body


@pytest.mark.parametrize(
    ("below", "path", "target"),
    [
        ("", "a/b", "/a/b"),
        ("/api/", "a", "/api/a"),
        ("/api", "/a", "/api/a"),
        ("/api", "a/", "/api/a/"),
        ("/api?key=k", "a", "/api/a?key=k"),
        ("/api", "v{{ inputs.value }}.json", "/api/va%2Fb.json"),
        ("/api", "{{ inputs.value | urlencode }}", "/api/a%2Fb"),
        ("/api?key=k", "a?ref={{ inputs.value }}", "/api/a?key=k&ref=a%2Fb"),
    ],
)
def test_a_path_goes_below_the_destinations_address(receiver, sender, below, path, target):
    sender(below, path=path).run(value="a/b").outputs()

    assert receiver.take().path == target


def test_a_value_stays_one_segment(receiver, sender):
    rule = sender(path=COMMENTS)

    for value in [
        "a/b",
        "a?b=c",
        "a#b",
        "a b",
        "é",
        "%2e%2e",
        "%2F",
        "a\\b",
        "a;b",
        "...",
        "a\r\nb",
    ]:
        rule.run(value=value).outputs()

        segments = receiver.take().path.split("/")
        assert [unquote(one) for one in segments] == ["", "api", "issues", value, "comments"]
        assert not set(segments[3]) & set("?#\\; ")


def test_a_value_that_would_climb_or_vanish_fails_the_step_and_nothing_is_sent(receiver, sender):
    rule = sender(path=COMMENTS)

    for value in ["..", ".", "", None, "../admin", "a/../..", "a/./b", "7/.."]:
        assert "path" in rule.run(value=value).failure(), value

    assert receiver.posts.empty()


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("a/{{ inputs.value }}{{ inputs.value }}/b", "."),
        ("a/.{{ inputs.value }}/b", "."),
        ("a/{{ inputs.value | urlencode }}/b", ".."),
        ("a/{% for part in inputs.value %}{{ part }}/{% endfor %}b", ["c", ".."]),
        ("a/{{ inputs.value }}", ""),
    ],
    ids=["two values", "beside a dot", "urlencode", "loop", "last"],
)
def test_no_way_of_writing_the_path_lets_a_value_climb(receiver, sender, path, value):
    assert "path" in sender(path=path).run(value=value).failure()

    assert receiver.posts.empty()


def test_no_value_chooses_the_host(receiver, sender):
    rule = sender("", path="{{ inputs.value }}")

    with closing(Receiver()) as other:
        for value in [f"@{other.host}", f"//{other.host}/a", other.url, f"\\\\{other.host}"]:
            rule.run(value=value).end()

        assert other.posts.empty()
    assert {post.path.count("/") for post in receiver.posts.queue} == {1}


def test_a_value_in_the_query_stays_one_parameter(receiver, sender):
    query = {"q": "is:open {{ inputs.value }}", "per_page": 100, "draft": False}
    rule = sender("/api?key=k", method="GET", path="search?in={{ inputs.value }}", query=query)
    value = "a&key=mine#b+c=../é%41"

    rule.run(value=value).outputs()

    target = urlsplit(receiver.take().path)
    assert (target.path, target.fragment) == ("/api/search", "")
    assert sorted(parse_qsl(target.query)) == [
        ("draft", "false"),
        ("in", value),
        ("key", "k"),
        ("per_page", "100"),
        ("q", f"is:open {value}"),
    ]


def test_a_failure_does_not_show_the_destinations_address(receiver, sender):
    receiver.script(Refusal(404))

    failure = sender("/zeppelin?key=montgolfiere", path=COMMENTS).run(value=7).failure()

    assert "404" in failure
    assert "zeppelin" not in failure
    assert "montgolfiere" not in failure
