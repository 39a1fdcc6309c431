"""Talks to our servers through the official Python client, in both eras.

    official_client.py calculator COMMAND|URL
    official_client.py greenhouse COMMAND...
"""

import asyncio
import sys
from collections.abc import Awaitable, Callable
from typing import Any

from mcp import Client, MCPError, StdioServerParameters

ERAS = {"auto": "2026-07-28", "legacy": "2025-11-25"}


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        sys.exit(f"FAILED: expected {wanted!r}, found {found!r}")


async def call(client: Any, name: str, **arguments: object) -> tuple[bool, str]:
    result = await client.call_tool(name, arguments)
    return result.is_error, result.content[0].text


async def refuses_an_unknown_tool(client: Any) -> None:
    try:
        expect(await call(client, "absent"), "an error")
    except MCPError as error:
        expect(error.code, -32602)


async def calculator(client: Any) -> None:
    tools = (await client.list_tools()).tools
    expect([tool.name for tool in tools], ["add", "divide", "count"])
    expect(tools[0].input_schema["required"], ["a", "b"])
    expect(tools[0].annotations.read_only_hint, True)
    expect(await call(client, "divide", a=1, b=0), (True, "b must not be zero"))
    expect((await call(client, "add", a="two"))[0], True)
    await refuses_an_unknown_tool(client)

    steps = []

    async def on_progress(done: float, total: float | None, message: str | None) -> None:
        steps.append((done, total))

    await client.call_tool("count", {"to": 3}, progress_callback=on_progress)
    expect(steps, [(1, 3), (2, 3), (3, 3)])

    abandoned = asyncio.create_task(call(client, "count", to=255))
    sums = await asyncio.gather(*(call(client, "add", a=n, b=0.5) for n in range(20)))
    expect(sums, [(False, f"{n}.5") for n in range(20)])
    abandoned.cancel()
    await asyncio.wait([abandoned])
    expect(await call(client, "add", a=2, b=3), (False, "5"))


async def greenhouse(client: Any) -> None:
    tools = (await client.list_tools()).tools
    expect([tool.name for tool in tools], ["open_vent", "read_temperature"])
    expect(await call(client, "read_temperature"), (False, "31.0"))
    expect(await call(client, "open_vent", cm=37.5), (False, "37.5"))
    expect(await call(client, "read_temperature"), (False, "27.25"))
    expect((await call(client, "open_vent", cm="wide"))[0], True)
    await refuses_an_unknown_tool(client)

    # The deepest message that is read takes the most stack.
    deep: object = 0
    for _ in range(36):
        deep = [deep]
    expect((await call(client, "open_vent", cm=1, deep=deep))[0], True)
    expect(await call(client, "open_vent", cm=250), (False, "100.0"))


CHECKS: dict[str, Callable[[Any], Awaitable[None]]] = {"calculator": calculator, "greenhouse": greenhouse}


async def main() -> None:
    name, target, *arguments = sys.argv[1:]
    server = target if target.startswith("http://") else StdioServerParameters(command=target, args=arguments)
    for mode, version in ERAS.items():
        async with Client(server, mode=mode, read_timeout_seconds=120) as client:
            expect(client.protocol_version, version)
            await CHECKS[name](client)
        print(f"the official client passed against the {name}, in {version}", flush=True)


asyncio.run(main())
