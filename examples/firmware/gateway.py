"""The other end of the controller's UART.

    gateway.py ROW|BASE_URL -- COMMAND...

Runs the command with {port} replaced by a loopback port, and serves the one connection that it
makes: from the script for ROW, or by passing the bytes to and from the server at BASE_URL.
"""

import json
import select
import socket
import subprocess
import sys
from io import BufferedRWPair
from typing import Any, NamedTuple
from urllib.parse import SplitResult, urlsplit

Json = dict[str, Any]

JSON_DEPTH = 32

# Generous, since the emulator may share its processor with a build.
PATIENCE_SECONDS = 300


class Step(NamedTuple):
    ends_with: str
    """A text that must be in the request's last message."""
    remembers: list[str]
    """Texts that must be in its earlier messages."""
    reply: Json | bytes
    """The model's message, or a whole HTTP response."""


def calls(**arguments: Json) -> Json:
    """Calls each tool that is named."""
    functions = [{"name": name, "arguments": json.dumps(each)} for name, each in arguments.items()]
    return {"tool_calls": [{"id": f["name"], "type": "function", "function": f} for f in functions]}


def text(content: str) -> Json:
    return {"content": content}


def report(action: str, value: float, note: str, **more: Json) -> Json:
    answer = {"action": action, "value": value, "note": note, **more}
    return text(json.dumps(answer, ensure_ascii=False))


def nested(depth: int) -> Json:
    """Makes the object that holds it `depth` deep."""
    return {"a": nested(depth - 1) if depth > 2 else 0}


GREENHOUSE = [
    Step("37.5", [], calls(open_vent={"cm": 37.5})),
    Step("37.5", [], text("Done.")),
    Step("Report", ["open_vent", "Done."], report("MovedVent", 37.5, "The vent is open.")),
    Step("temperature", ["The vent is open."], calls(read_temperature={})),
    Step("27.25", [], text("It is warm.")),
    # The deepest reply that the limit allows takes the most stack.
    Step("Report", ["open_vent", "warm"], report("Measured", 27.25, "27.25 °C", a=nested(JSON_DEPTH))),
]


def house(order: str, question: str) -> list[Step]:
    """The two arguments are how the model words each intent."""
    both = calls(set_light={"room": "Kitchen", "percent": 40}, set_heating={"mode": "Eco"})
    return [
        Step("Dim the kitchen", [], text(order)),
        Step("Dim the kitchen", [], both),
        Step("17", ["Success"], text("Done.")),
        Step("How warm", [], text(question)),
        # A mistake goes back to the model, which is told where it is.
        Step("How warm", ["set_light", "Done."], calls(read_temperature={"room": "Attic"})),
        Step("`room`", [], calls(read_temperature={"room": "Bedroom"})),
        Step("19", [], text("It is 19 °C.")),
    ]


def refusal(status: int, message: str, headers: str = "") -> Step:
    body = json.dumps({"error": {"message": message}})
    response = f"HTTP/1.1 {status} \r\n{headers}Content-Length: {len(body)}\r\n\r\n{body}"
    return Step("Hello", [], response.encode())


ERRORS = [
    refusal(429, "Slow down", "Retry-After-Ms: 6500\r\n"),
    refusal(503, "Come back next week", "Retry-After: 604800\r\n"),
    refusal(400, "Over the context length"),
    refusal(200, "It broke"),
    Step("Hello", [], text("Hi")),
]

SCRIPTS = {
    "errors": ERRORS,
    "greenhouse": GREENHOUSE,
    "house": house('{"value":"Order"}', '{"value":"Question"}'),
    "house-full": house("**Order**", "```json\n{value: 'question',}\n```"),
}


def read_request(uart: BufferedRWPair) -> Json:
    headers = {}
    if not uart.readline().startswith(b"POST /v1/chat/completions "):
        sys.exit("gateway: the firmware sent no request")
    while line := uart.readline().strip():
        name, value = line.decode().split(": ", 1)
        headers[name] = value
    request: Json = json.loads(uart.read(int(headers["content-length"])))
    return request


def respond(uart: BufferedRWPair, message: Json, padding: str) -> None:
    """Uses an interim reply and chunks, and puts `padding` in an unknown header and field."""
    choice: Json = {"message": {"role": "assistant", **message}}
    choice["finish_reason"] = "tool_calls" if "tool_calls" in message else "stop"
    body = json.dumps({"padding": padding, "choices": [choice]}).encode()
    uart.write(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n")
    uart.write(b"Padding: %s\r\nTransfer-Encoding: chunked\r\n\r\n" % padding.encode())
    for chunk in [body[start : start + 99] for start in range(0, len(body), 99)] + [b""]:
        uart.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))


def follow(script: list[Step], connection: socket.socket) -> None:
    uart = connection.makefile("rwb")
    for step in script:
        latest, remembered, reply = step
        *earlier, last = read_request(uart)["messages"]
        if latest not in last["content"]:
            sys.exit(f"gateway: expected {latest!r} in {last}")
        for memory in remembered:
            if memory not in json.dumps(earlier, ensure_ascii=False):
                sys.exit(f"gateway: {memory!r} was forgotten in {earlier}")
        if isinstance(reply, bytes):
            uart.write(reply)
        else:
            # Longer than all the RAM that is used. Once is enough, since the UART is slow.
            respond(uart, reply, "x" * 17000 if step is script[0] else "x")
        uart.flush()


def bridge(uart: socket.socket, url: SplitResult) -> None:
    """Connects whenever there is something to send, as a serial server does."""
    server: list[socket.socket] = []
    while True:
        source = select.select(server + [uart], [], [])[0][0]
        data = source.recv(4096)
        if source is uart:
            if not data:
                return
            server = server or [socket.create_connection((url.hostname, url.port or 80))]
            server[0].sendall(data)
        elif data:
            uart.sendall(data)
        else:
            server.pop().close()


def main() -> None:
    server, _, *command = sys.argv[1:]
    listener = socket.create_server(("127.0.0.1", 0))
    port = str(listener.getsockname()[1])
    board = subprocess.Popen([word.replace("{port}", port) for word in command])
    try:
        listener.settimeout(PATIENCE_SECONDS)
        uart = listener.accept()[0]
        if server in SCRIPTS:
            uart.settimeout(PATIENCE_SECONDS)
            follow(SCRIPTS[server], uart)
        else:
            bridge(uart, urlsplit(server))
        sys.exit(board.wait(PATIENCE_SECONDS))
    finally:
        board.kill()


if __name__ == "__main__":
    main()
