"""The largest delivery that GitHub sends, to a rule that goes through all of it."""

import json
import time

from company.folders import Company
from settings import BenchError, Settings
from stalls.work import Work

FILES_A_COMMIT = 270
TOUCHES_SOURCE = 'webhook.body.commits.exists(c, c.modified.exists(f, f.startsWith("src/")))'


def large_push(company: Company, settings: Settings) -> Work:
    """Only its last file meets the condition, which the trigger and then a step both try."""
    admin = company.client(company.landmarks.admin)
    thread = admin.new_thread().id
    text = "{{ webhook.body.commits | length }} commits were pushed."
    step = {"do": "notice", "thread": thread, "if": TOUCHES_SOURCE, "text": text}
    when = {"webhook": True, "if": TOUCHES_SOURCE}
    rule = {"name": "pushes", "when": when, "allow": {"threads": [thread]}, "steps": [step]}
    secret = admin.post("rules", rule)["webhookSecret"]

    files = [f"docs/reference/chapters/section-{number:04}.md" for number in range(FILES_A_COMMIT)]
    commits = [{"message": "Regenerate", "modified": files}] * settings.size(2047, quick=20)
    push = {"commits": [*commits, {"message": "Mend", "modified": ["src/main.rs"]}]}
    sender = admin.with_credential("Authorization", f"Bearer {secret}")
    delivery = sender.posting("rules/pushes/webhook", push)

    def deliver() -> None:
        run = f"rule-runs/{json.loads(delivery.call().body)['runId']}"
        while (status := json.loads(admin.get(run).body)["status"]) == "running":
            time.sleep(0.05)
        if status != "completed":
            raise BenchError(f"the push's run ended as {status}")

    return deliver
