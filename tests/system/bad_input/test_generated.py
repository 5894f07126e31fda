"""A short run of `fuzz`, with other requests for each database."""

import subprocess
from pathlib import Path

import pytest

from stage.binary import BINARY, ENVIRONMENT
from stage.site import POSTGRES


@pytest.mark.both_databases
@pytest.mark.needs("bwrap")
@pytest.mark.timeout(900)
def test_no_generated_request_is_answered_5xx():
    command = [Path(__file__).with_name("fuzz"), "--examples=5"]
    command += ["--seed=2", "--postgres"] if POSTGRES else ["--seed=1"]

    subprocess.run(command, env=ENVIRONMENT | {"BYLINE_BIN": str(BINARY)}, check=True)
