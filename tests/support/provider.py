"""A small OpenID Connect provider on loopback, which signs in whoever is named."""

import json
import threading
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

KEY = RSAKey.generate_key(2048, {"kid": "test"})


class Provider(BaseHTTPRequestHandler):
    @property
    def issuer(self):
        return f"http://127.0.0.1:{self.server.server_port}"

    def answer(self, body, kind="application/json", location=None):
        self.send_response(302 if location else 200)
        self.send_header(*(("Location", location) if location else ("Content-Type", kind)))
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        address = urlsplit(self.path)
        asked = dict(parse_qsl(address.query))
        if address.path == "/keys":
            self.answer({"keys": [KEY.as_dict(private=False)]})
        elif address.path != "/authorize":
            paths = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
            self.answer(
                {"issuer": self.issuer} | {key: f"{self.issuer}/{path}" for key, path in paths.items()}
            )
        elif "email" not in asked:
            kept = "".join(
                f'<input type=hidden name={key} value="{escape(value)}">' for key, value in asked.items()
            )
            self.answer(f"<form>{kept}<input name=email></form>", "text/html")
        else:
            back = urlencode({"state": asked["state"], "code": f"{asked['email']} {asked['nonce']}"})
            self.answer("", location=f"{asked['redirect_uri']}?{back}")

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        (email, nonce), now = form["code"].split(), int(time.time())
        claims = {"iss": self.issuer, "aud": "zsdx", "sub": email, "email": email, "nonce": nonce}
        token = jwt.encode({"alg": "RS256", "kid": "test"}, claims | {"iat": now, "exp": now + 600}, KEY)
        self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": token})


@contextmanager
def providing():
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
