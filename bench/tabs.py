"""What a browser's tab sends."""

import time

import streams
import wire
from client import Client
from wire import Endpoint, Request

INBOX = "inbox?limit=100"
LISTS = ["members?limit=1000", "groups?limit=1000", "recent-threads?joined=true&limit=100", INBOX]


def workspace_stream(client: Client) -> Endpoint:
    return streams.live(client.api.at("stream")).at("&drafts=true&hints=true")


def search(words: str) -> str:
    return f"search?q={words.replace(' ', '+')}&limit=30"


def open_app(client: Client) -> float:
    """Milliseconds spent waiting: for `me`, then for the stream, then for all the lists at once."""
    me = client.get("me")
    stream = workspace_stream(client)
    with stream.connect() as connection:
        asked_ns = time.time_ns()
        connection.sendall(stream.request("GET"))
        following_ns = streams.await_control(connection) - asked_ns
        lists = wire.at_once([Request("GET", client.api.at(path)) for path in LISTS])
    listing_ns = max(each.arrived_ns for each in lists) - lists[0].sent_ns
    return me.milliseconds + (following_ns + listing_ns) / 1e6
