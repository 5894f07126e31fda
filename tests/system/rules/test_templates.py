"""Templates are strict, treat values as text, and cost no more than a bound, as conditions do."""

import pytest

from rules.installed import SECRET, WITH_VALUE, definition, notice, on_chat
from stage.workspace import Workspace


@pytest.fixture(scope="module")
def workspace(shared_node):
    """One will do, since each test has its own thread and its own version of the rule."""
    return Workspace(shared_node)


@pytest.mark.parametrize(
    ("template", "value", "text"),
    [
        ("{{ inputs.value }}", "{{ now }} <b>&</b>", "{{ now }} <b>&</b>"),
        ("{{ inputs.value.absent | default('none') }}", {}, "none"),
        ("{% if inputs.value.a is defined %}y{% else %}n{% endif %}", {}, "n"),
        ("[{{ inputs.value }}]", None, "[]"),
        ("{{ inputs.value }}", True, "true"),
        ("{{ inputs.value | truncate(3) | upper }}", "ééééé", "ÉÉÉ…"),
        ("{{ inputs.value | join(', ') }} ({{ inputs.value | length }})", ["a", 2], "a, 2 (2)"),
        ("{% for x in inputs.value %}{{ loop.index }}{{ x }}{% endfor %}", ["a", "b"], "1a2b"),
        ("{{ inputs.value['a-b'][0] }}", {"a-b": [7]}, "7"),
        ("{{ inputs.value | replace('.', '-') }}", "1.4.0", "1-4-0"),
        ("{{ inputs.value | split }}", " a\tb\n c ", '["a","b","c"]'),
        ("{{ inputs.value | split('/') | last }}", "refs/heads/main", "main"),
        ("{{ inputs.value | split(',') | length }}", "a,,b", "3"),
        ("{{ inputs.value | urlencode }}", "a b/é&?#", "a%20b%2F%C3%A9%26%3F%23"),
    ],
)
def test_a_template_is_filled_in(thread, install, template, value, text):
    rule = install(WITH_VALUE, notice(template))

    rule.run(thread, value=value).outputs()

    assert thread.said_by(rule.id) == [text]


def test_a_date_is_written_in_its_time_zone(thread, install):
    cases = [
        ("date", "2026-07-01T12:30:00Z", "2026-07-01 12:30 UTC"),
        ("date", "2026-07-01T00:30:00.739266876+02:00", "2026-06-30 22:30 UTC"),
        ("date", 1782909000, "2026-07-01 12:30 UTC"),
        ("date('%a %d %b')", "2026-07-01", "Wed 01 Jul"),
        ("date(time_zone='Europe/Berlin')", "2026-07-01T12:30:00Z", "2026-07-01 14:30 CEST"),
        ("date('%H:%M %Z', 'Europe/Berlin')", "2026-01-01T12:30:00Z", "13:30 CET"),
    ]
    steps = [notice(f"{{{{ inputs.value[{n}] | {case[0]} }}}}") for n, case in enumerate(cases)]
    rule = install(WITH_VALUE, *steps)

    rule.run(thread, value=[value for _, value, _ in cases]).outputs()

    assert thread.said_by(rule.id) == [text for *_, text in cases]


@pytest.mark.parametrize(
    ("template", "value", "cause"),
    [
        ("{{ inputs.value | date }}", "yesterday", "takes a time"),
        ("{{ now | date(time_zone=inputs.value) }}", "Mars/Olympus", "time zone"),
    ],
)
def test_what_is_no_time_or_no_zone_fails_the_step(thread, install, template, value, cause):
    assert cause in install(WITH_VALUE, notice(template)).run(thread, value=value).failure()


@pytest.mark.parametrize(
    "template",
    [
        "{{ inputs.value.typo }}",
        "{{ inputs.value.typo.deeper }}",
        "{{ inputs.value.typo | upper }}",
        "{{ inputs.value.typo | truncate(5) }}",
        "{{ inputs.value.typo | join(', ') }}",
        "{{ inputs.value.typo | tojson }}",
        "{{ inputs.value.typo | length }}",
        "{{ inputs.value.typo | first }}",
        "{{ inputs.value.typo | int }}",
        "{{ inputs.value.typo | replace('a', 'b') }}",
        "{{ inputs.value.typo | split }}",
        "{{ inputs.value.typo | urlencode }}",
        "{{ inputs.value.typo | date }}",
        "{% for x in inputs.value.typo %}{% endfor %}",
    ],
)
def test_an_undefined_value_fails_the_step_by_name(thread, install, template):
    rule = install(WITH_VALUE, notice(f"Said: {template}", id="tell"), notice())

    failure = rule.run(thread, value={}).failure()

    assert failure.startswith("step tell (notice): text:")
    assert "typo" in failure
    assert thread.said_by(rule.id) == []


def test_a_large_value_can_be_passed_on(thread, install):
    rule, value = install(WITH_VALUE, notice("{{ inputs.value | tojson }}")), "x" * 300_000

    rule.run(thread, value=value).outputs()

    assert thread.said_by(rule.id) == [f'"{value}"']


LOOP = "{% for x in inputs.value %}"


@pytest.mark.parametrize(
    ("template", "value", "cause"),
    [
        (LOOP * 3 + "{% endfor %}" * 3, [0] * 1000, "too many steps"),
        ("{{ inputs.value }}" * 3, "x" * 500_000, "over 1 MiB"),
        ("{{ inputs.value | join(inputs.value[0]) }}", ["x" * 5000] + [0] * 900, "over 1 MiB"),
        ("{{ inputs.value | replace('x', inputs.value) }}", "x" * 100_000, "over 1 MiB"),
    ],
    ids=["loops", "repeats", "join", "replace"],
)
def test_a_costly_template_fails(thread, install, template, value, cause):
    assert cause in install(WITH_VALUE, notice(template)).run(thread, value=value).failure()


def test_a_costly_condition_fails(thread, install):
    cubic = "inputs.value.all(a, inputs.value.all(b, inputs.value.all(c, a == c)))"
    rule = install(WITH_VALUE, notice(if_=cubic))

    rule.run(thread, value=[0] * 3).outputs()
    assert "too long" in rule.run(thread, value=[0] * 5000).failure()


@pytest.mark.parametrize(
    ("when", "text"),
    [
        (on_chat(), "{{ 'x' * 1000000000 }}"),
        (on_chat(), "{% for x in range(1000000000) %}{% endfor %}"),
        (on_chat(), "{% set a = now %}"),
        (on_chat(), "{% include 'other' %}"),
        (on_chat(), "{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}"),
        (on_chat(), "{{ now" + " | trim" * 8000 + " }}"),
        (on_chat(), "{{ now" + ".a" * 30000 + " }}"),
        (on_chat(), "{% if 1 %}" + "{% elif 1 %}" * 5000 + "{% endif %}"),
        (on_chat("[1].map(x, x + x).size() > 0"), ""),
        (on_chat("(" * 900 + "true" + ")" * 900), ""),
    ],
    ids=["*", "range", "set", "include", "brackets", "filters", "fields", "elif", "map", "depth"],
)
def test_what_has_no_bound_is_not_installed(ada, when, text):
    refusal = ada.send("POST", "rules", definition(when, notice(text)))

    assert (refusal.status_code, refusal.json()["code"]) == (400, "invalid_rule")


def test_a_secret_in_a_value_is_not_written(ada, thread, install):
    ada.post("secrets", name="TOKEN", value=SECRET, shared=True)
    rule = install(WITH_VALUE, notice("Got {{ inputs.value }}"))

    rule.run(thread, value=SECRET).outputs()

    [text] = thread.said_by(rule.id)
    assert SECRET not in text
