"""In a body of Slack's shape, only the rule's own text can mention anyone."""

import pytest

from rules.installed import WITH_VALUE, step
from stage.workspace import Workspace

VALUE = "{{ inputs.value }}"
GAP = "\N{ZERO WIDTH SPACE}"


@pytest.fixture(scope="module")
def workspace(shared_node):
    """One will do, since each test has its own receiver and its own version of the rule."""
    return Workspace(shared_node)


@pytest.fixture
def sent(install, pager):
    """What a body becomes, with a value filled in."""

    def send(body, value):
        post = step("http", destination="pager", body=body)
        install(WITH_VALUE, post, destinations=["pager"]).run(value=value).outputs()
        return pager.take()

    return send


def test_a_value_makes_no_mention(sent):
    mentions = ["!channel", "!here|here", "!everyone", "!group", "!subteam^S012", "@U012AB3CD"]

    text = sent({"text": VALUE}, " ".join(f"<{mention}>" for mention in mentions)).json["text"]

    assert text.replace(GAP, "") == " ".join(f"&lt;{mention}>" for mention in mentions)


def test_a_bare_mention_in_a_value_is_broken_up(sent):
    value = "@channel @here, @everyone (@all)"

    text = sent({"text": VALUE}, value).json["text"]

    assert text.replace(GAP, "") == value
    assert [word for word in ["@channel", "@here", "@everyone", "@all"] if word in text] == []


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{{ inputs.value[0] }}{{ inputs.value[1] }}", ["<", "!channel>"]),
        ("{% for part in inputs.value %}{{ part }}{% endfor %}", ["<!ch", "", "annel>"]),
        ("{{ inputs.value | join('') }}", ["<!", "channel>"]),
        ("{{ inputs.value | replace('x', '') }}", "<x!channel>"),
        ("{{ inputs.value | lower }}", "<!CHANNEL>"),
        ("<{{ inputs.value }}>", "!channel"),
    ],
    ids=["two values", "loop", "join", "replace", "lower", "link"],
)
def test_no_mention_is_put_together_from_parts(sent, template, value):
    assert sent({"text": template}, value).json == {"text": "&lt;!channel>"}


@pytest.mark.parametrize(
    "shape",
    [
        lambda text: {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": text}}]},
        lambda text: {"attachments": [{"fields": [{"title": "Why", "value": text}]}]},
    ],
    ids=["blocks", "attachments"],
)
def test_it_holds_at_any_depth(sent, shape):
    assert sent(shape(VALUE), "<!channel>").json == shape("&lt;!channel>")


def test_the_rules_own_mentions_and_a_values_other_text_stay(sent):
    body = {"text": "<!here> @channel <@{{ inputs.value.id }}> {{ inputs.value.words }}"}
    words = "a < b && <https://example.com|this> @allan"

    text = sent(body, {"id": "U012AB3CD", "words": words}).json["text"]

    assert text == f"<!here> @channel <@U012AB3CD> {words}"


def test_a_body_of_another_shape_is_untouched(sent):
    value = "<!channel> @here"

    assert sent({"comment": {"text": VALUE}}, value).json == {"comment": {"text": value}}
    assert sent(VALUE, value).text == value
