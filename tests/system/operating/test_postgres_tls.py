"""A PostgreSQL URL means to Byline what it means to psql."""

import secrets
import shutil
import subprocess
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest

from operating.certificates import make_certificates
from stage.binary import ENVIRONMENT
from stage.postgres import Postgres
from stage.site import Site
from stage.wait import eventually

pytestmark = [pytest.mark.postgres, pytest.mark.needs("openssl", "psql"), pytest.mark.timeout(120)]

TLS, PLAIN, REFUSED = "encrypted", "plaintext", "refused"
MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"]
ACCESS = """
host      all postgres   all trust
hostssl   all only_tls   all trust
hostnossl all only_plain all trust
hostssl   all certified  all cert
"""
SEEN = f"""
SELECT DISTINCT CASE WHEN ssl THEN '{TLS}' ELSE '{PLAIN}' END
FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
"""


@dataclass
class Trial:
    """Connects both ways. File names in a URL are those of the folder of certificates."""

    postgres: Postgres
    certificates: Path
    home: Path

    def serve(self, name: str | None, **settings: str) -> None:
        if name is None:
            self.postgres.configure(ssl="off")
            return
        files = {"server.crt": f"{name}.crt", "server.key": "leaf.key", "root.crt": "root.crt"}
        for theirs, ours in files.items():
            self.postgres.install(theirs, (self.certificates / ours).read_text())
        self.postgres.configure(ssl="on", ssl_ca_file="root.crt", **settings)

    def url(self, query: str, at: str = "postgres@localhost") -> str:
        return f"{self.postgres.url.replace('postgres@127.0.0.1', at)}?{query}"

    def both(self, url: str, **variables: str) -> str:
        """What comes of a URL, which has to be the same for both."""
        outcome, (ours, log) = self.psql(url, **variables), self.byline(url, **variables)
        assert ours == outcome, f"{url} is {outcome} for psql, and {ours} for Byline\n{log}"
        return outcome

    def psql(self, url: str, **variables: str) -> str:
        query = f"--command={SEEN} WHERE pid = pg_backend_pid()"
        command = [*self._prefix(variables), "psql", "--no-psqlrc", "-At", url, query]
        done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
        return done.stdout.strip() or REFUSED

    def byline(self, url: str, **variables: str) -> tuple[str, str]:
        name = secrets.token_hex(8)
        with closing(Site(self.home / name, database=None)) as site:
            site.prefix = self._prefix(variables)
            try:
                site.node("--database", f"{url}&application_name={name}".replace("?&", "?"))
            except RuntimeError as error:
                return REFUSED, str(error).splitlines()[-1]
            return self.postgres.psql(f"{SEEN} WHERE application_name = '{name}'"), ""

    def _prefix(self, variables: dict[str, str]) -> list[str]:
        settings = [f"{name}={value}" for name, value in variables.items()]
        return ["env", f"--chdir={self.certificates}", f"HOME={self.home}", *settings]


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificates(folder)
    return folder


@pytest.fixture(scope="module")
def postgres():
    with closing(Postgres()) as postgres:
        for role in ["only_tls", "only_plain", "certified"]:
            postgres.psql(f"CREATE ROLE {role} LOGIN SUPERUSER")
        postgres.install("pg_hba.conf", ACCESS)
        yield postgres


@pytest.fixture
def trial(postgres, certificates, tmp_path):
    return Trial(postgres, certificates, tmp_path)


@pytest.mark.parametrize(
    ("root", "outcomes"),
    [
        ("", [PLAIN, PLAIN, TLS, TLS, REFUSED, REFUSED]),
        ("&sslrootcert=root.crt", [PLAIN, PLAIN, TLS, TLS, TLS, TLS]),
    ],
    ids=["no root", "its root"],
)
def test_each_mode_does_as_psql_does(trial, root, outcomes):
    trial.serve("modern")

    assert [trial.both(trial.url(f"sslmode={mode}{root}")) for mode in MODES] == outcomes


def test_another_root_is_refused_and_never_leads_to_plaintext(trial):
    trial.serve("modern")
    urls = {mode: trial.url(f"sslmode={mode}&sslrootcert=impostor.crt") for mode in MODES}

    preferring = urls.pop("prefer")
    assert (trial.psql(preferring), trial.byline(preferring)[0]) == (PLAIN, REFUSED)
    assert [trial.both(url) for url in urls.values()] == [PLAIN, PLAIN, REFUSED, REFUSED, REFUSED]


def test_a_server_without_tls_is_used_only_if_the_mode_allows_it(trial):
    trial.serve(None)
    urls = [trial.url(f"sslmode={mode}&sslrootcert=root.crt") for mode in MODES[2:]]

    assert [trial.both(url) for url in urls] == [PLAIN, REFUSED, REFUSED, REFUSED]


@pytest.mark.parametrize(
    ("name", "root"), [("self-signed", "self-signed"), ("version-1", "root"), ("chained", "root")]
)
def test_a_certificate_from_postgresqls_manual_is_verified(trial, name, root):
    trial.serve(name)
    full = f"sslmode=verify-full&sslrootcert={root}.crt"

    assert trial.both(trial.url("")) == TLS
    assert trial.both(trial.url(full)) == TLS
    assert trial.both(trial.url(full, "postgres@127.0.0.1")) == REFUSED
    assert trial.both(trial.url("sslmode=verify-ca&sslrootcert=impostor.crt")) == REFUSED


@pytest.mark.parametrize(
    ("name", "host", "mode", "outcome"),
    [
        ("modern", "127.0.0.1", "verify-full", TLS),
        ("elsewhere", "localhost", "verify-full", REFUSED),
        ("elsewhere", "localhost", "verify-ca", TLS),
        ("address-and-name", "localhost", "verify-full", TLS),
    ],
)
def test_names_are_judged_as_psql_judges_them(trial, name, host, mode, outcome):
    trial.serve(name)
    url = trial.url(f"sslmode={mode}&sslrootcert=root.crt", f"postgres@{host}")

    assert trial.both(url) == outcome


def test_an_expired_certificate_is_refused(trial):
    trial.serve("expired")
    url = trial.url("sslmode=verify-ca&sslrootcert=root.crt")

    # It holds for the second in which it was made.
    eventually(lambda: trial.psql(url) == REFUSED)
    eventually(lambda: "expired" in trial.byline(url)[1].lower())


@pytest.mark.parametrize("name", ["self-signed", "version-1"])
def test_a_server_that_stops_at_tls_1_2_is_encrypted_by_default(trial, name):
    trial.serve(name, ssl_max_protocol_version="TLSv1.2")

    assert trial.both(trial.url("")) == TLS


def test_a_way_that_the_server_refuses_is_followed_by_the_other(trial):
    trial.serve("self-signed")

    assert trial.both(trial.url("sslmode=allow", "only_tls@localhost")) == TLS
    assert trial.both(trial.url("sslmode=prefer", "only_plain@localhost")) == PLAIN
    assert trial.both(trial.url("sslmode=require", "only_plain@localhost")) == REFUSED


@pytest.mark.parametrize("name", ["client-modern", "client-version-1"])
def test_a_client_certificate_signs_in(trial, name):
    trial.serve("modern")
    query, at = "sslmode=verify-full&sslrootcert=root.crt", "certified@localhost"

    assert trial.both(trial.url(query, at)) == REFUSED
    assert trial.both(trial.url(f"{query}&sslcert={name}.crt&sslkey=leaf.key", at)) == TLS


def test_variables_and_the_home_folder_stand_in_for_the_url(trial):
    trial.serve("modern")
    variables = {"PGSSLMODE": "verify-full", "PGSSLROOTCERT": "impostor.crt"}

    assert trial.both(trial.url(""), **variables) == REFUSED
    assert trial.both(trial.url("sslrootcert=root.crt"), **variables) == TLS

    usual = trial.home / ".postgresql"
    usual.mkdir()
    files = {
        "root.crt": "root.crt",
        "postgresql.crt": "client-modern.crt",
        "postgresql.key": "leaf.key",
    }
    for theirs, ours in files.items():
        shutil.copy(trial.certificates / ours, usual / theirs)
    assert trial.both(trial.url("sslmode=verify-full", "certified@localhost")) == TLS


def test_the_systems_roots_are_used_only_when_they_are_asked_for(trial):
    """psql knows `sslrootcert=system` only from version 16."""
    trial.serve("modern")
    system = trial.url("sslrootcert=system")

    assert trial.byline(system)[0] == REFUSED
    assert trial.byline(system, SSL_CERT_FILE="root.crt")[0] == TLS
    assert trial.byline(f"{system}&sslmode=require", SSL_CERT_FILE="root.crt")[0] == REFUSED
    assert trial.both(trial.url("sslmode=verify-full"), SSL_CERT_FILE="root.crt") == REFUSED
