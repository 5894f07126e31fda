"""What GitHub, Alertmanager and a sender of Standard Webhooks deliver."""

import base64
import hmac
import uuid

from rules.installed import Table

REPOSITORY = {"id": 1296269, "name": "app", "full_name": "acme/app", "private": True}
SENDER = {"login": "grace", "id": 1, "type": "User"}


def github_event(name: str) -> dict[str, str]:
    return {"X-GitHub-Event": name, "X-GitHub-Delivery": str(uuid.uuid4())}


def commit(*modified: str, message: str = "Mend it") -> Table:
    person = {"name": "Grace", "email": "grace@example.com", "username": "grace"}
    return {
        "id": "5e" * 20,
        "tree_id": "7a" * 20,
        "distinct": True,
        "message": message,
        "timestamp": "2026-07-01T14:30:00+02:00",
        "url": f"https://git.example.com/acme/app/commit/{'5e' * 20}",
        "author": person,
        "committer": person,
        "added": [],
        "removed": [],
        "modified": list(modified),
    }


def push(*commits: Table) -> Table:
    return {
        "ref": "refs/heads/main",
        "before": "0a" * 20,
        "after": "5e" * 20,
        # GitHub describes the repository in about a hundred fields.
        "repository": REPOSITORY | {f"{n}_url": "https://git.example.com/acme" for n in range(96)},
        "sender": SENDER,
        "forced": False,
        "commits": list(commits),
        "head_commit": commits[-1],
    }


def pull_request(action: str, number: int, changed_files: int) -> Table:
    """It counts the files, and does not list them."""
    pull = {"number": number, "state": "open", "body": None, "changed_files": changed_files}
    about = {"repository": REPOSITORY, "sender": SENDER}
    return {"action": action, "number": number, "pull_request": pull} | about


def alert(name: str, status: str = "firing", since: str = "09:52") -> Table:
    return {
        "status": status,
        "labels": {"alertname": name, "job": "node"},
        "annotations": {"summary": "Look at it."},
        "startsAt": f"2026-07-01T{since}:26.739266876+02:00",
        "endsAt": "0001-01-01T00:00:00Z" if status == "firing" else "2026-07-01T12:00:00Z",
        "generatorURL": "http://prometheus.example.com/graph?g0.expr=up+%3D%3D+0",
        "fingerprint": "1a30ba71cca2921f",
    }


def alert_group(*alerts: Table) -> Table:
    """It fires while any of its alerts does, and its common labels are those that all have."""
    common = set.intersection(*(set(one["labels"].items()) for one in alerts))
    return {
        "version": "4",
        "groupKey": '{}:{job="node"}',
        "truncatedAlerts": 0,
        "status": "firing" if any(one["status"] == "firing" for one in alerts) else "resolved",
        "receiver": "byline",
        "groupLabels": {"job": "node"},
        "commonLabels": dict(sorted(common)),
        "commonAnnotations": {"summary": "Look at it."},
        "externalURL": "http://alertmanager.example.com",
        "alerts": list(alerts),
    }


def bearer(secret: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {secret}"}


def standard_signed(secret: str, content: bytes, message_id: str, at: float) -> dict[str, str]:
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signature = hmac.digest(key, f"{message_id}.{int(at)}.".encode() + content, "sha256")
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(at)),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
