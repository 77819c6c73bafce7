"""A small OpenID Connect provider on loopback, which signs in whoever is named."""

import json
import secrets
import threading
import time
from contextlib import contextmanager
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import RSAKey

KEY = RSAKey.generate_key(2048, {"kid": "test"})
METADATA = "/.well-known/openid-configuration"
ENDPOINTS = {
    "authorization_endpoint": "/authorize",
    "token_endpoint": "/token",
    "jwks_uri": "/keys",
    "userinfo_endpoint": "/userinfo",
    "end_session_endpoint": "/logout",
}


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.reset()

    def reset(self):
        # The claims of ID tokens, by the name that is typed. Any other name is a verified address.
        self.claims = {}
        self.userinfo = {}
        # A status and a body to answer a path with, in place of the right ones.
        self.faults = {}
        self.grants = {}
        self.last_asked = {}


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        kind = "text/html" if isinstance(body, str) else "application/json"
        for name, value in {"Content-Type": kind, **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write((body if isinstance(body, str) else json.dumps(body)).encode())

    def do_GET(self):
        self.serve(urlsplit(self.path).query)

    def do_POST(self):
        self.serve(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def serve(self, query):
        path, asked = urlsplit(self.path).path, dict(parse_qsl(query))
        self.server.last_asked[path] = asked
        if path in self.server.faults:
            status, body = self.server.faults[path]
            self.answer(body, status)
        else:
            getattr(self, "metadata" if path == METADATA else path[1:], self.not_found)(asked)

    def not_found(self, _):
        self.answer("", 404)

    def metadata(self, _):
        endpoints = {name: self.server.url + path for name, path in ENDPOINTS.items()}
        self.answer({"issuer": self.server.url, "code_challenge_methods_supported": ["S256"], **endpoints})

    def keys(self, _):
        self.answer({"keys": [KEY.as_dict(private=False)]})

    def authorize(self, asked):
        if "email" not in asked:
            kept = "".join(f'<input type=hidden name={k} value="{escape(v)}">' for k, v in asked.items())
            self.answer(f"<form>{kept}<input name=email></form>", 200)
            return
        code = secrets.token_urlsafe()
        self.server.grants[code] = asked
        back = urlencode({"state": asked["state"], "code": code})
        self.answer("", 302, Location=f"{asked['redirect_uri']}?{back}")

    def token(self, asked):
        grant = self.server.grants.pop(asked["code"], None)
        if not grant or grant["code_challenge"] != create_s256_code_challenge(asked["code_verifier"]):
            self.answer({"error": "invalid_grant"}, 400)
            return
        name, now = grant["email"], int(time.time())
        claims = {"iss": self.server.url, "aud": "zsdx", "sub": name, "nonce": grant["nonce"]}
        claims |= {"iat": now, "exp": now + 600}
        claims |= self.server.claims.get(name, {"email": name, "email_verified": True})
        id_token = jwt.encode({"alg": "RS256", "kid": "test"}, claims, KEY)
        self.answer({"access_token": name, "token_type": "Bearer", "id_token": id_token})

    def userinfo(self, _):
        name = self.headers["Authorization"].removeprefix("Bearer ")
        self.answer({"sub": name} | self.server.userinfo.get(name, {}))

    def logout(self, asked):
        self.answer("", 302, Location=f"{asked['post_logout_redirect_uri']}?state={asked['state']}")


@contextmanager
def providing():
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()


def sign_in_settings(provider_url, home, allowed=("*@ward.test",), **more):
    """The text of a sign-in file, for an app whose address is `home`."""
    auth = {
        "redirect_uri": f"{home}/oauth2callback",
        "cookie_secret": "s" * 32,
        "client_id": "zsdx",
        "client_secret": "x",
        "server_metadata_url": provider_url + METADATA,
    }
    return "".join(
        f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in table.items())
        for name, table in {"auth": auth, "zsdx": {"allowed": allowed, **more}}.items()
    )
