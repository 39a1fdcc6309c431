"""The other end of the controller's UART.

    gateway.py [BASE_URL] -- COMMAND...

Runs the command with {port} replaced by a loopback port, and serves the one connection that it
makes: from a script, or by passing the bytes to and from the server at BASE_URL.
"""

import json
import select
import socket
import subprocess
import sys
from urllib.parse import urlsplit

JSON_DEPTH = 32


def call(name, arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"id": name, "type": "function", "function": function}]}


def report(action, value, note, **more):
    answer = {"action": action, "value": value, "note": note, **more}
    return {"content": json.dumps(answer, ensure_ascii=False)}


def nested(depth):
    """Makes the object that holds it `depth` deep."""
    return {"a": nested(depth - 1)} if depth > 1 else 0


# What each request must end with, what it must remember, and its reply.
SCRIPT = [
    ("37.5", [], call("open_vent", {"cm": 37.5})),
    ("37.5", [], {"content": "Done."}),
    ("Report", ["open_vent", "Done."], report("MovedVent", 37.5, "The vent is open.")),
    ("temperature", ["The vent is open."], call("read_temperature", {})),
    ("27.25", [], {"content": "It is warm."}),
    # The deepest reply that the limit allows takes the most stack.
    ("Report", ["open_vent", "warm"], report("Measured", 27.25, "27.25 °C", a=nested(JSON_DEPTH))),
]


def read_request(uart):
    headers = {}
    if not uart.readline().startswith(b"POST /v1/chat/completions "):
        sys.exit("gateway: the firmware sent no request")
    while line := uart.readline().strip():
        name, value = line.decode().split(": ", 1)
        headers[name] = value
    return json.loads(uart.read(int(headers["content-length"])))


def respond(uart, message):
    """Uses an interim reply, chunks, and a header and a field that are longer than all RAM."""
    choice = {"message": {"role": "assistant", **message}}
    choice["finish_reason"] = "tool_calls" if "tool_calls" in message else "stop"
    body = json.dumps({"padding": "x" * 17000, "choices": [choice]}).encode()
    uart.write(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n")
    uart.write(b"Padding: %s\r\nTransfer-Encoding: chunked\r\n\r\n" % (b"x" * 17000))
    for chunk in [body[start : start + 99] for start in range(0, len(body), 99)] + [b""]:
        uart.write(b"%x\r\n%s\r\n" % (len(chunk), chunk))
    uart.flush()


def follow_script(connection):
    uart = connection.makefile("rwb")
    for latest, remembered, reply in SCRIPT:
        *earlier, last = read_request(uart)["messages"]
        if latest not in last["content"]:
            sys.exit(f"gateway: expected {latest!r} in {last}")
        for text in remembered:
            if text not in json.dumps(earlier, ensure_ascii=False):
                sys.exit(f"gateway: {text!r} was forgotten in {earlier}")
        respond(uart, reply)


def bridge(uart, url):
    """Connects whenever there is something to send, as a serial server does."""
    server = []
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


def main():
    split = sys.argv.index("--")
    urls, command = sys.argv[1:split], sys.argv[split + 1 :]
    listener = socket.create_server(("127.0.0.1", 0))
    port = str(listener.getsockname()[1])
    board = subprocess.Popen([word.replace("{port}", port) for word in command])
    try:
        listener.settimeout(60)
        uart = listener.accept()[0]
        if urls:
            bridge(uart, urlsplit(urls[0]))
        else:
            uart.settimeout(60)
            follow_script(uart)
        sys.exit(board.wait(60))
    finally:
        board.kill()


main()
