"""The names in a rule that 0.1.0 stored are bound at the first start after it."""

from contextlib import closing

import pytest

from rules.installed import Rule
from stage.member import Member
from stage.site import Site
from stage.thread import Thread
from upgrades.release import RELEASES, Release

RELEASE = Release(RELEASES / "0.1.0")
# No rule of that release's sample names a thread. So one is made to, as it would have been stored,
# and three threads get that title. The oldest of them is private.
NAME_A_THREAD = """
UPDATE rule_versions SET source = '
name = "release"
when = { manual = true }
allow = { create_threads = true, destinations = ["chat-ops"], threads = ["Ops"] }
steps = [{ do = "notice", thread = "Ops", text = "Named." }, { do = "notice", text = "Here." }]
' WHERE source LIKE '%name = "release"%';
UPDATE rules SET allow = replace(allow, '"chain"', '["Ops"]') WHERE folded_name = 'release';
UPDATE threads SET title = 'Ops' WHERE title IN ('Hiring', 'Minutes', 'Long');
"""
SUPERSEDE_IT = """
INSERT INTO rule_versions
SELECT workspace, id, version + 1,
  'name = "release"\nwhen.manual = true\nsteps = [{ do = "sleep", for = "1s" }]', id, 0
FROM rules WHERE folded_name = 'release';
UPDATE rules SET version = version + 1 WHERE folded_name = 'release';
UPDATE rule_runs SET status = 'failed';
"""


@pytest.fixture
def site(tmp_path):
    with closing(Site(tmp_path, database=None)) as site:
        RELEASE.unpack_data(site.data)
        yield site


def start(site):
    ada = Member(site.node(), "main", RELEASE.survey["id"], RELEASE.survey["key"])
    # Her inbox is forwarded to a port that may now be anyone's.
    ada.delete("forwarding")
    return ada


def kept_id(things, field, name):
    [found] = [one for one in RELEASE.survey["answers"][things]["items"] if one[field] == name]
    return found["id"]


def test_a_rule_keeps_its_document_when_another_takes_the_name(site):
    ada, runbook = start(site), kept_id("artifacts", "name", "Runbook")
    ada.patch(f"artifacts/{runbook}", name="Old runbook")
    ada.document("Another.", "Runbook")
    ada.node.restart()
    rule = Rule.named(ada, "digest")
    ada.post(f"{rule.path}/resume")

    [output] = rule.run().outputs()

    assert ada.get(f"proposals/{output['proposalId']}")["artifactId"] == runbook
    assert rule.bound() == {"Runbook": runbook}


def test_a_shared_title_comes_to_mean_the_oldest_thread_that_the_rule_can_read(site):
    site.sql(NAME_A_THREAD)
    ada = start(site)
    oldest, newer = (Thread(ada, kept_id("threads", "title", old)) for old in ["Minutes", "Long"])
    rule = Rule.named(ada, "release")

    run = rule.run(newer)

    assert "allowlist" in run.failure()
    assert (oldest.said_by(rule.id), newer.said_by(rule.id)) == (["Named."], [])
    assert rule.bound() == {"Ops": oldest.id}


def test_the_names_of_a_version_that_only_a_failed_run_follows_are_bound_too(site):
    site.sql(NAME_A_THREAD)
    site.sql(SUPERSEDE_IT)

    start(site)

    minutes = kept_id("threads", "title", "Minutes")
    assert site.count(f"rules WHERE folded_name = 'release' AND bindings LIKE '%{minutes}%'") == 1
