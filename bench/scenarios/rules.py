"""What rules that do not match cost the appends that they look at."""

import report
import servers
import wrk
from report import AtLeast
from rounds import in_turns
from settings import Settings

LOAD = wrk.Load()


def run(settings: Settings) -> None:
    rules = settings.size(1000, quick=20)
    print(f"  {LOAD.connections} connections, {settings.seconds} s a round")
    with servers.byline(settings) as ruled, servers.byline(settings) as bare:
        ruled.add_rules(rules)
        ruled_thread, bare_thread = ruled.new_thread().entries, bare.new_thread().entries
        with_rules, with_none = in_turns(
            settings,
            lambda: wrk.append_and_catch_up(ruled, [ruled_thread], LOAD, settings),
            lambda: wrk.append_and_catch_up(bare, [bare_thread], LOAD, settings),
        )
    name = f"{rules:,} rules"
    report.compare(wrk.rates(name, with_rules), wrk.rates("no rules", with_none), AtLeast(0.8))
    wrk.report_catch_up(f"catching up with {name}", with_rules)
    wrk.report_catch_up("catching up with no rules", with_none)
