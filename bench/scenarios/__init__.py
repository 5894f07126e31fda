"""The benchmarks, by name. To add one, write a function of the settings and give it a row."""

from collections.abc import Callable

from scenarios import (
    append,
    catch_up,
    company,
    deletion,
    delivery,
    documents,
    gate,
    growth,
    memory,
    postgres,
    rules,
    sandbox,
    stalls,
    tool_calls,
    turns,
    waiting,
)
from settings import Settings

SCENARIOS: dict[str, Callable[[Settings], None]] = {
    "append": append.one_thread,
    "append-threads": append.many_threads,
    "append-single": append.one_connection,
    "append-unkeyed": append.no_keys,
    "append-random-keys": append.random_keys,
    "delivery": delivery.workspace_stream,
    "delivery-thread": delivery.thread_stream,
    "catch-up": catch_up.run,
    "company": company.run,
    "stalls": stalls.run,
    "growth": growth.run,
    "gate": gate.run,
    "deletion": deletion.run,
    "memory": memory.run,
    "postgres": postgres.run,
    "documents": documents.run,
    "mentions": turns.mentions,
    "turns": turns.many_at_once,
    "waiting": waiting.run,
    "tool-calls": tool_calls.run,
    "rules": rules.run,
    "sandbox": sandbox.trivial_run,
    "sandbox-output": sandbox.much_output,
}
