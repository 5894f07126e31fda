"""The client that openapi-python-client generates from a server's OpenAPI document."""

import json
import pkgutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGE = "byline_api"


def generate(document: dict[str, Any], folder: Path) -> None:
    """Writes the package into `folder`. A warning fails, since it means that a part is missing."""
    (folder / "openapi.json").write_text(json.dumps(document))
    # The default hooks only tidy the code, and warn unless ruff is on the PATH.
    (folder / "config.json").write_text(json.dumps({"post_hooks": []}))
    command = [sys.executable, "-m", "openapi_python_client", "generate", "--fail-on-warning"]
    command += ["--path=openapi.json", "--config=config.json"]
    command += ["--meta=none", f"--output-path={PACKAGE}"]
    subprocess.run(command, cwd=folder, check=True)


def operations() -> dict[str, ModuleType]:
    """Imports the module of each operation, and gives them by operation id."""
    api = import_module(f"{PACKAGE}.api")
    found = pkgutil.walk_packages(api.__path__, f"{api.__name__}.")
    names = [module.name for module in found if not module.ispkg]
    return {name.rpartition(".")[2]: import_module(name) for name in names}
