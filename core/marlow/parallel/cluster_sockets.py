"""TLS sockets whose failures stay their own.

When a connection breaks, Python 3.13 and later leave the error in OpenSSL's queue for the thread,
and raise it again on the next connection that waits for data. Dask has all its connections on
one thread, so one peer that hangs up would close the rest.
"""

import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


def _clearing_errors(operation: Callable[..., Any]) -> Callable[..., Any]:
    def call(socket: ssl.SSLSocket, *arguments: Any, **options: Any) -> Any:
        try:
            return operation(socket, *arguments, **options)
        except (ssl.SSLWantReadError, ssl.SSLWantWriteError):
            raise
        except OSError:
            # Python has no call that only empties the queue, but this failure does so.
            with suppress(ssl.SSLError):
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("no-such-cipher")
            raise

    return call


class _Socket(ssl.SSLSocket):
    do_handshake = _clearing_errors(ssl.SSLSocket.do_handshake)
    read = _clearing_errors(ssl.SSLSocket.read)
    send = _clearing_errors(ssl.SSLSocket.send)


@contextmanager
def independent_sockets() -> Iterator[None]:
    """Use them for the connections that are opened within this block."""
    usual, ssl.SSLContext.sslsocket_class = ssl.SSLContext.sslsocket_class, _Socket
    try:
        yield
    finally:
        ssl.SSLContext.sslsocket_class = usual


def dask_setup(_server: object) -> None:
    """Use them in a worker or its nanny. Dask calls this when it preloads the module."""
    ssl.SSLContext.sslsocket_class = _Socket
