"""Plays tic-tac-toe against the first free cell, with the official Python client, and prints the result.

The arguments are the client's mode, and an endpoint's address or a bridge's command line.
"""

import asyncio
import json
import re
import sys
import urllib.request
from typing import Any

from mcp import Client, StdioServerParameters


async def text(client: Client, tool: str, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    block = result.content[0]
    assert block.type == "text" and not result.is_error, result
    return block.text


def page(tab: str, path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
        f"{tab}api/{path}", data
    ) as response:
        return json.load(response)


async def main(mode: str, command: str, *args: str) -> None:
    server = StdioServerParameters(command=command, args=list(args)) if args else command
    async with Client(server, mode=mode) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        tab = (await text(client, "show_tic-tac-toe")).split()[-1].removesuffix("host/frame")
        while (game := page(tab, "game"))["turn"] == "X":
            if page(tab, "move", {"cell": game["cells"].index(None) + 1})["turn"] == "O":
                free = re.findall(r"Free cells: (.*)", await text(client, "wait_for_wake"))[0]
                await text(client, "tic-tac-toe__play", action="move", cell=int(free.split()[0]))
        print(json.dumps({"version": client.protocol_version, "tools": tools, "line": game["line"]}))


asyncio.run(main(*sys.argv[1:]))
