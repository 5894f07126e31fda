"""A loopback port that stays one server's, even while that server is down."""

import socket


class Port:
    """It is bound here but never listened on.

    So Linux gives it to no other test that asks for a free port, and refuses connections to it,
    yet lets a server that sets SO_REUSEADDR listen there.
    """

    def __init__(self) -> None:
        self._socket = socket.socket()
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._socket.bind(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._socket.getsockname()[1]}"

    def close(self) -> None:
        self._socket.close()
