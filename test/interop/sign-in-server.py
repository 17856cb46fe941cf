"""FastMCP behind its own OAuth proxy, or with one client that is registered. Usage: sign-in-server.py PORT SETTINGS, the second as JSON."""

import asyncio
import json
import sys

from fastmcp import FastMCP
from fastmcp.server.auth import OAuthProxy
from fastmcp.server.auth.providers.in_memory import InMemoryOAuthProvider
from fastmcp.server.auth.providers.jwt import JWTVerifier
from mcp.shared.auth import OAuthClientInformationFull

port = int(sys.argv[1])
settings = json.loads(sys.argv[2])
issuer = settings["issuer"]

auth = OAuthProxy(
    upstream_authorization_endpoint=f"{issuer}/auth",
    upstream_token_endpoint=f"{issuer}/token",
    upstream_client_id="fixed",
    upstream_client_secret=settings["secret"],
    token_verifier=JWTVerifier(
        jwks_uri=f"{issuer}/jwks", issuer=issuer, audience=settings.get("audience"), required_scopes=["tools"]
    ),
    base_url=settings.get("base_url", f"http://127.0.0.1:{port}"),
    allowed_client_redirect_uris=settings.get("redirect_uris"),
    require_authorization_consent=False,
)
if registered := settings.get("registered"):
    auth = InMemoryOAuthProvider(base_url=f"http://127.0.0.1:{port}")
    client = OAuthClientInformationFull(
        client_id=registered["id"],
        client_secret=settings["secret"],
        redirect_uris=[registered["redirect_uri"]],
        token_endpoint_auth_method="client_secret_post",
    )
    asyncio.run(auth.register_client(client))
server = FastMCP("fastmcp", auth=auth)


@server.tool
def echo(message: str) -> str:
    """Says the message back"""
    return message


server.run("http", host="127.0.0.1", port=port, show_banner=False, log_level="error")
