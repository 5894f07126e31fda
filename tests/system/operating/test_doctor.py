import json

import pytest

from stage.script import Refusal


def doctor(site, **variables):
    done = site.run("doctor", "--json", **variables)
    checks = {item.pop("check"): item for item in json.loads(done.stdout)["items"]}
    assert (done.returncode == 0) == all(check["ok"] for check in checks.values())
    return checks


@pytest.mark.both_databases
@pytest.mark.needs("bwrap")
def test_a_sound_site_passes_while_it_runs(site, workspace, ada, model):
    workspace.add_model(model)

    checks = doctor(site)

    assert {"database", "sandbox", f"model scripted of {ada.slug}"} <= checks.keys()
    assert all(check["ok"] for check in checks.values()), checks
    assert model.requests[-1].headers["authorization"] == f"Bearer {model.key}"


def test_each_model_is_judged_apart_and_its_key_is_not_printed(site, workspace, ada, model):
    workspace.add_model(model, "good")
    workspace.add_model(model, "bad", apiKey="sk-a-wrong-key")
    refusal = Refusal(401, "sk-a-wrong-key is not known")
    model.otherwise = lambda asked: "OK" if model.key in asked.headers["authorization"] else refusal

    checks = doctor(site)

    good, bad = (checks[f"model {name} of {ada.slug}"] for name in ["good", "bad"])
    assert (good["ok"], bad["ok"], "key" in bad["detail"]) == (True, False, True)
    assert "sk-a-wrong-key" not in json.dumps(checks)


def test_a_missing_bubblewrap_is_named_with_its_remedy(site, tmp_path):
    site.found("main", "ada")

    checks = doctor(site, PATH=str(tmp_path))

    assert (checks["database"]["ok"], checks["sandbox"]["ok"]) == (True, False)
    assert "apt-get install bubblewrap" in checks["sandbox"]["detail"]


def test_a_missing_database_is_named_and_not_made(new_site):
    site = new_site(database=None)

    database = doctor(site)["database"]

    assert (database["ok"], str(site.data) in database["detail"]) == (False, True)
    assert not site.data.exists()


def test_a_key_that_opens_no_secret_is_noticed(site, node, ada):
    ada.post("secrets", name="OWN", value="the-value-of-a-secret")
    node.stop()
    (site.data / "secret.key").write_text("ab" * 32)

    failures = [check["detail"] for check in doctor(site).values() if not check["ok"]]

    assert any("does not open" in detail for detail in failures)
