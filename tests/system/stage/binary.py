"""The binary under test, and the environment that it is given."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("BYLINE_BIN", ROOT / "target/debug/byline")).resolve()

# How long any one wait may last before its test fails.
PATIENCE = 30

# The developer's own settings could point a test at a real server, database or proxy.
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith("BYLINE_") and not name.lower().endswith("_proxy")
}
