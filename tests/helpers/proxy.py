"""A loopback link that can be made to swallow traffic without a word, as a failing radio does."""

import socket
import threading
from contextlib import suppress


class Proxy:
    def __init__(self, port):
        self.is_dropping = False
        self.swallowed_packet = None
        self.window = None
        """Grant an MQTT 5 client no more than this, whatever it asks for, as EMQX does."""
        self._target = ("127.0.0.1", port)
        self._server = socket.create_server(("127.0.0.1", 0))
        self.url = f"mqtt://127.0.0.1:{self._server.getsockname()[1]}"
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._server.accept()
                far = socket.create_connection(self._target)
                for ends in ((near, far), (far, near)):
                    ends[0].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self._carry, args=ends, daemon=True).start()

    def _carry(self, source, sink):
        has_dropped = False  # TCP never delivers a stream with a hole in it
        with source, suppress(OSError):
            while data := source.recv(65536):
                if self.window and data.startswith(b"\x10"):
                    data = data.replace(b"\x21\xff\xff", b"\x21" + self.window.to_bytes(2), 1)
                has_dropped = has_dropped or self.is_dropping
                if not has_dropped and data != self.swallowed_packet:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)
