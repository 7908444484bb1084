"""memcached, on the socket $TARGET: a row that expires after January 2038 is gone at once."""

import os
import socket


def ask(request: bytes) -> bytes:
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(os.environ["TARGET"])
        server.sendall(request + b"\r\nquit\r\n")
        return server.makefile("rb").readline().strip()


assert ask(b"set k 0 %d 1\r\na" % (2**31 - 1)) == b"STORED"
assert ask(b"get k") == b"VALUE k 0 1"
assert ask(b"set k 0 %d 1\r\na" % 2**31) == b"STORED"
assert ask(b"get k") == b"END"  # expected the row
