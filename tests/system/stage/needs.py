"""A test that lacks a service is skipped, and in CI it fails."""

import os
import shutil

import pytest


def lacking(what: str) -> None:
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"it needs {what}")


def need_programs(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            lacking(program)
