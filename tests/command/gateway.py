"""A gateway on loopback in front of the test server, which records requests and can answer in its place."""

import contextlib
import dataclasses
import http.client
import http.server
import json
import ssl
import threading
import urllib.parse
from pathlib import Path

from server.cluster import HOST

HOP_BY_HOP = {"connection", "content-length", "host", "transfer-encoding"}


@dataclasses.dataclass
class Answer:
    status: int
    body: bytes = b""
    headers: list = dataclasses.field(default_factory=list)


def failure(status, reason, *headers):
    """An answer with a Status, as the API server gives them."""
    body = {"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": status, "reason": reason}
    text = json.dumps(body | {"message": f"the gateway says {reason}"})
    return Answer(status, text.encode(), [("Content-Type", "application/json"), *headers])


class Gateway(http.server.ThreadingHTTPServer):
    """Serves the cluster under the path /clusters/one, as a gateway to many clusters would."""

    PREFIX = "/clusters/one"
    request_queue_size = 64

    def __init__(self, cluster, folder):
        super().__init__((HOST, 0), Handler)
        config = json.loads(cluster.kubeconfig.read_text())
        server = config["clusters"][0]["cluster"]
        certificate = Path(server["certificate-authority"])
        self.upstream_port = urllib.parse.urlsplit(server["server"]).port
        self.upstream_tls = ssl.create_default_context(cafile=certificate)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

        server["server"] = f"https://{HOST}:{self.server_port}{self.PREFIX}"
        (folder / "gateway.json").write_text(json.dumps(config))
        #: Has a command go through the gateway.
        self.flag = f"--kubeconfig={folder / 'gateway.json'}"
        #: The method and the URL of each request, less the prefix.
        self.requests = []
        #: From a URL to an Answer, or to None for the server's own.
        self.intercept = lambda _url: None

    def handle_error(self, request, client_address):
        """Clients here are killed in the middle of a request on purpose."""

    def writes(self):
        return [(method, url) for method, url in self.requests if method != "GET" and "dryRun=All" not in url]


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def respond(self):
        body = self.read_body()
        url = self.path.removeprefix(Gateway.PREFIX)
        self.server.requests.append((self.command, url))
        if self.path.startswith(Gateway.PREFIX):
            answer = self.server.intercept(url) or self.forward(url, body)
        else:
            answer = Answer(404, b"no such cluster")
        self.send_response_only(answer.status)
        for name, value in [*answer.headers, ("Content-Length", len(answer.body))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size)
            self.rfile.readline()
        self.rfile.readline()
        return body

    def forward(self, url, body):
        connection = http.client.HTTPSConnection(HOST, self.server.upstream_port, context=self.server.upstream_tls)
        with contextlib.closing(connection):
            connection.request(self.command, url, body, dict(end_to_end(self.headers.items())))
            response = connection.getresponse()
            return Answer(response.status, response.read(), end_to_end(response.getheaders()))

    def log_message(self, *_arguments):
        pass


def end_to_end(headers):
    return [(name, value) for name, value in headers if name.lower() not in HOP_BY_HOP]


@contextlib.contextmanager
def serving(cluster, folder):
    with Gateway(cluster, folder) as gateway:
        threading.Thread(target=gateway.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield gateway
        finally:
            gateway.shutdown()
