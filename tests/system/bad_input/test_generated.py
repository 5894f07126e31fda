"""A short run of `fuzz`."""

import subprocess
from pathlib import Path

import pytest

from stage.binary import BINARY, ENVIRONMENT
from stage.site import POSTGRES


@pytest.mark.both_databases
@pytest.mark.needs("bwrap")
@pytest.mark.timeout(900)
def test_no_generated_request_is_answered_5xx():
    command = [Path(__file__).with_name("fuzz"), "--seed=1", "--examples=10"]
    command += ["--postgres"] if POSTGRES else []

    subprocess.run(command, env=ENVIRONMENT | {"BYLINE_BIN": str(BINARY)}, check=True)
