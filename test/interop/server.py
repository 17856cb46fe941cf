"""A stock server of the Python SDK. Usage: server.py sse|http PORT"""

import sys

from mcp.server.fastmcp import FastMCP

server = FastMCP("python-sdk", host="127.0.0.1", port=int(sys.argv[2]), log_level="ERROR")


@server.tool()
def echo(message: str) -> str:
    """Says the message back"""
    return message


server.run("sse" if sys.argv[1] == "sse" else "streamable-http")
