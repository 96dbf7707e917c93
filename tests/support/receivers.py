"""A receiver of webhooks, on loopback."""

import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Receiver(BaseHTTPRequestHandler):
    """Answers each path as `server.answers` says, and by default with 204."""

    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        status, headers = self.server.answers.get(self.path, (204, {}))
        self.server.received.append((self.path, self.headers, body))
        if status is None:
            self.server.closing.wait()
            return
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def listening(certificate=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as listener:
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            certificate.configure_cert(tls)
            listener.socket = tls.wrap_socket(listener.socket, server_side=True)
        listener.answers, listener.received, listener.closing = {}, [], threading.Event()
        listener.address = f"127.0.0.1:{listener.server_port}"
        listener.url = f"{'https' if certificate else 'http'}://{listener.address}"
        threading.Thread(target=listener.serve_forever, args=[0.02]).start()
        try:
            yield listener
        finally:
            listener.closing.set()
            listener.shutdown()
