"""What was done before there was an activity list is in it."""

from contextlib import closing

from operating import sample
from stage.member import Member
from stage.site import Site
from upgrades.release import RELEASES, Release


def test_the_first_releases_turns_and_runs_are_in_their_askers_activity(tmp_path):
    release = Release(RELEASES / "0.1.0")
    kept = release.survey
    answers = kept["answers"]
    ids = {member["name"]: member["id"] for member in answers["members"]["items"]}
    with closing(Site(tmp_path, database=None)) as site:
        release.unpack_data(site.data)
        ada = Member(site.node(*sample.PUBLIC_URL), "main", kept["id"], kept["key"])

        items = ada.list("activity", limit=1000)

    runs = {item["id"] for item in items if item["kind"] == "run"}
    assert runs == {run["id"] for run in answers["runs"]["items"]}
    turns = [item for item in items if item["kind"] == "turn"]
    # Its other turns were skipped before they began.
    assert [turn["principalId"] for turn in turns] == [ada.id] * 10
    [scribes] = [turn for turn in turns if turn["agentId"] == ids["scribe"]]
    assert scribes["status"] == "completed"
    assert "@scribe" in scribes["asked"]
    assert scribes["calls"]
