"""An outside bot that counts the words in each message that mentions it.

byline bot create counter
BYLINE_TOKEN=$(byline bot key counter) python3 examples/outside_bot.py
"""

import http.client
import json
import os
import sys
import time
import urllib.error
import urllib.request
from typing import Any

URL = os.environ.get("BYLINE_URL", "http://127.0.0.1:7420").rstrip("/")
WORKSPACE = os.environ.get("BYLINE_WORKSPACE", "main")


def answer(text: str) -> str:
    return f"I count {len(text.split())} words."


def call(path: str, body: dict[str, str] | None = None) -> Any:
    """Sends a POST if there is a body, and otherwise a GET."""
    request = urllib.request.Request(
        f"{URL}/api/v1/workspaces/{WORKSPACE}/{path}",
        data=None if body is None else json.dumps(body).encode(),
        headers={
            "Authorization": f"Bearer {os.environ['BYLINE_TOKEN']}",
            "Content-Type": "application/json",
        },
    )
    with urllib.request.urlopen(request, timeout=60) as response:
        return json.load(response)


def main() -> None:
    # A request is listed until it is settled and takes one reply, so trying again is always safe.
    while True:
        try:
            for request in call("requests?wait=30")["items"]:
                call(f"requests/{request['id']}/reply", {"text": answer(request["text"])})
        except (OSError, http.client.HTTPException) as error:
            if isinstance(error, urllib.error.HTTPError) and error.code == 401:
                sys.exit("The server refused BYLINE_TOKEN. Make a key with `byline bot key`.")
            print(f"{error}; trying again", file=sys.stderr)
            time.sleep(1)


if __name__ == "__main__":
    main()
