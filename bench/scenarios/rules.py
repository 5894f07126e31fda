"""What rules that do not match cost the appends that they look at."""

import report
import servers
import wrk
from report import AtLeast
from rounds import in_turns
from settings import Settings

CONNECTIONS = 64


def run(settings: Settings) -> None:
    rules = settings.size(1000, quick=20)
    print(f"  {CONNECTIONS} connections, {settings.seconds} s a round")
    with servers.byline(settings) as ruled, servers.byline(settings) as bare:
        ruled.add_rules(rules)
        ruled_stream, bare_stream = ruled.new_thread().stream, bare.new_thread().stream
        with_rules, with_none = in_turns(
            settings,
            lambda: wrk.append_and_catch_up(ruled, [ruled_stream], CONNECTIONS, settings),
            lambda: wrk.append_and_catch_up(bare, [bare_stream], CONNECTIONS, settings),
        )
    name = f"{rules:,} rules"
    report.compare(wrk.rates(name, with_rules), wrk.rates("no rules", with_none), AtLeast(0.8))
    wrk.report_catch_up(f"catching up with {name}", with_rules)
    wrk.report_catch_up("catching up with no rules", with_none)
