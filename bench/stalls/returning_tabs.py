"""A change of access, after which many members come back to the app at once."""

from concurrent.futures import ThreadPoolExecutor

import tabs
from company.changes import Change
from company.folders import Company
from settings import Settings
from stalls.work import Work

TABS = 20


def after(change: Change, company: Company, _: Settings) -> Work:
    request = change(company)
    clients = [company.client(member) for member in company.landmarks.members[-TABS:]]
    for client in clients:
        tabs.open_app(client)

    def work() -> None:
        request.call()
        with ThreadPoolExecutor(TABS) as pool:
            list(pool.map(tabs.open_app, clients))

    return work
