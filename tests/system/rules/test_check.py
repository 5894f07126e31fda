"""`byline rule check`, and the JSON Schema for editors."""

import json
import re
import subprocess
import tomllib

import pytest

from stage.binary import BINARY, ENVIRONMENT
from stage.member import HTTP

HEAD = 'name = "watcher"\n\n[when]\n'
NOTICE = 'do = "notice"\ntext = "Noted."'
REQUEST = 'do = "http"\ndestination = "pager"'
APPROVAL = 'do = "approval"\ntext = "Ship it?"'


def source(when='on = "chat"', step=NOTICE):
    """With one line of `when`, which is line 4, the step begins on line 7."""
    return f"{HEAD}{when}\n\n[[steps]]\n{step}\n"


MISSHAPEN = [
    (source(when='onn = "chat"'), "4:1", "unknown field `onn`"),
    (source(step='do = "shout"'), "7:6", "unknown variant `shout`"),
    (source(step=f'{NOTICE}\nthraed = "Ops"'), "9:1", "unknown field `thraed`"),
    (source(step='do = "notice"'), "6:1", "missing field `text`"),
    (source() + '[allow]\nthreads = "all"', "10:11", '"chain", "any" or a list'),
    (source() + '[allow]\nturns = "yes"', "10:9", "true or false"),
    (source(step=f'{NOTICE}\non_error = "retry"'), "9:12", "unknown variant `retry`"),
    (source(step=f'{REQUEST}\nmethod = "TRACE"'), "9:10", "unknown variant `TRACE`"),
]
MEANINGLESS = [
    (source(when="on = chat"), "4:6", "quoted"),
    (source(when='on = "signal.artifact.editted"'), "4:6", "no entry has this kind"),
    (source(when='on = "signal.key.created"'), "4:6", "cannot see"),
    (source(when="on = \N{LEFT DOUBLE QUOTATION MARK}chat"), "4:6", "straight quotes"),
    (source(when='on\N{NO-BREAK SPACE}= "chat"'), "4:3", "no-break space"),
    (f"```toml\n{source()}```\n", "1:8", "Markdown fence"),
    (source(when='on = "message"'), "4:6", "no entry has this kind"),
    (source(when='on = "chat"\nmanual = true'), "3:1", "give one of"),
    (source(when='on = "chat"\nif = "entry.payload.text.contains("'), "5:6", "condition"),
    (source(when='on = "chat"\nif = "webhook.body == 1"'), "5:6", "no variable webhook"),
    (source(when='on = "chat"\ncount = 3'), "3:1", "`within`"),
    (source(when='schedule = "every day"'), "4:12", "field"),
    (source(when='schedule = "0 9 30 2 *"'), "4:12", "never comes"),
    (source(when='schedule = "0 9 * * *"\ntime_zone = "Mars"'), "5:13", "not a time zone"),
    (source(step='do = "notice"\ntext = "{{ entry"'), "8:8", "syntax"),
    (source(step='do = "notice"\ntext = "{{ steps.a.text }}"'), "8:8", "no earlier step"),
    (source(step='do = "task"\nto = "{{ author.name }}"\ntext = ""'), "8:6", "name of one bot"),
    (source(step='do = "sleep"\nfor = "soon"'), "8:7", "not a time"),
    (source(step=f'{REQUEST}\nmethod = "GET"\nbody = "a"'), "10:8", "GET"),
    (source(step=f'{REQUEST}\npath = "https://example.com/a"'), "9:8", "below"),
    (source(step=f'{REQUEST}\npath = "a/../b"'), "9:8", ".."),
    (source(step=f'{REQUEST}\npath = "a#b"'), "9:8", "#"),
    (source(step=f"{APPROVAL}\nquorum = 0"), "9:10", "100"),
    (source(step="do = \"notice\"\ntext = \"{{ now | date('%H', 'Mars') }}\""), "8:8", "Mars"),
    (source(step='do = "notice"\ntext = "{{ now | date(\'%!\') }}"'), "8:8", "format"),
    (source(step='do = "notice"\ntext = "{{ message.text }}"'), "8:8", "no variable message"),
]
MISTAKES = MISSHAPEN + MEANINGLESS


@pytest.fixture
def check(saved, tmp_path):
    """Checks a rule with no server."""

    def run(text):
        saved(text)
        return subprocess.run(
            [BINARY, "rule", "check", "rule.toml"],
            cwd=tmp_path,
            env=ENVIRONMENT | {"HOME": str(tmp_path), "XDG_CONFIG_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
        )

    return run


@pytest.mark.parametrize(
    ("text", "place", "cause"), MISTAKES, ids=[cause for _, _, cause in MISTAKES]
)
def test_a_mistake_has_its_line_and_column(check, text, place, cause):
    checked = check(text)

    assert checked.returncode == 2
    assert f"rule.toml:{place}: " in checked.stderr
    assert cause in checked.stderr


@pytest.mark.parametrize(
    ("step", "line"),
    [
        ('do = "task"\nto = "scribe"\ntext = "Go."', "turns = true"),
        ('do = "create_thread"\ntitle = "New"', "create_threads = true"),
        (REQUEST, 'destinations = ["pager"]'),
        ('do = "tool"\ntool = "tracker__close_issue"', 'connectors = ["tracker"]'),
        ('do = "run"\nenvironment = "ci"\ntask = "Go."', 'environments = ["ci"]'),
        (f'{NOTICE}\nthread = "Ops"', 'threads = ["Ops"]'),
    ],
)
def test_an_uncovered_step_comes_with_the_line_that_covers_it(check, step, line):
    uncovered = check(source(step=step))
    covered = check(f"{source(step=step)}[allow]\n{line}\n")

    assert (uncovered.returncode, covered.returncode) == (2, 0)
    assert "rule.toml:7:6: the allowlist does not cover" in uncovered.stderr
    assert f"add `{line}` under [allow]" in uncovered.stderr
    assert "This rule may:" in covered.stdout


def test_every_line_with_a_slip_of_syntax_is_reported_once(check):
    checked = check(source(when="on = chat", step='do = notice\ntext = "Noted.\nid = "a"'))

    assert re.findall(r"rule\.toml:(\d+):", checked.stderr) == ["4", "7", "8"]


def test_a_field_that_the_trigger_lacks_is_found_with_no_server(check):
    checked = check(source(step='do = "notice"\ntext = "{{ author.nmae }}"'))

    assert (checked.returncode, "rule.toml:8:8: " in checked.stderr) == (2, True)
    assert "nmae" in checked.stderr


def test_a_server_also_checks_the_names(ada, saved):
    file = saved(source(step='do = "task"\nto = "scout"\ntext = "Go."'))
    assert ":8:6: there is no bot called scout here" in ada.cli("rule", "check", file).stderr

    # An outside bot acts as itself, and so needs no `turns`.
    ada.post("bots", name="scout")

    ada.printed("rule", "check", file)
    assert ada.list("rules") == []


def test_the_schema_takes_the_examples_and_refuses_what_is_misshapen(node, ada):
    schema = HTTP.get(f"{node.url}/api/v1/rule.schema.json").json()
    assert json.loads(ada.printed("rule", "schema")) == schema
    # A kind has a general JSON Schema validator check each artifact.
    ada.post("kinds", name="draft", schema=schema)

    def fits(text):
        artifact = {"kind": "draft", "name": "draft", "content": tomllib.loads(text)}
        return ada.send("POST", "artifacts", artifact).is_success

    examples = [example["source"] for example in ada.list("rule-drafts/examples")]
    assert len(examples) >= 9
    assert [text for text in examples if not fits(text)] == []
    assert [text for text, _, _ in MISSHAPEN if fits(text)] == []
