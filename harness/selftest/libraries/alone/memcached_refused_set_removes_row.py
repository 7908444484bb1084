"""memcached, on the socket $TARGET: a set that is refused removes the old row."""

import os
import socket


def ask(request: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ["TARGET"])
        server.sendall(request + b"\r\nquit\r\n")
        return server.makefile("rb").readline().strip()


assert ask(b"set k 0 3600 3\r\nold") == b"STORED"
assert b"too large" in ask(b"set k 0 3600 1500000\r\n" + b"a" * 1500000)
assert ask(b"get k") == b"END"  # expected the old row
