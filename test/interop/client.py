"""Lists a server's tools with the Python SDK, and prints how that went. Usage: client.py sse|http URL"""

import asyncio
import os
import sys

from mcp import ClientSession
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamablehttp_client


def conclude(outcome):
    print(outcome, flush=True)
    os._exit(0)


async def main():
    asyncio.get_running_loop().call_later(4, conclude, "hangs")
    connect = sse_client if sys.argv[1] == "sse" else streamablehttp_client
    async with connect(sys.argv[2]) as streams, ClientSession(streams[0], streams[1]) as session:
        await session.initialize()
        await session.list_tools()
        conclude("works")


try:
    asyncio.run(main())
except BaseException:
    conclude("fails")
