"""A thread with enough in it to be worth caching, or to overflow a small window."""

from stage.request import Request
from stage.thread import Thread


def fill(thread: Thread, messages: int) -> None:
    """Each is some 250 tokens, and as many words."""
    thread.say_together(*(f"Point {n}. {'And so on, yes. ' * 60}" for n in range(messages)))


def is_summary(request: Request) -> bool:
    return request.system.startswith("Summarize")


def sum_up_or_answer(request: Request) -> str:
    return "They made points." if is_summary(request) else "Done."
