"""Makes the controller's UART a program's standard input and output, which is what MCP clients start.

    stdio_bridge.py LOG COMMAND...

Runs the command with {port} replaced by a loopback port, and adds what it prints to LOG.
"""

import os
import select
import socket
import subprocess
import sys

END_OF_TRANSMISSION = b"\x04"
PATIENCE_SECONDS = 300


def bridge(uart: socket.socket) -> None:
    while True:
        if uart.fileno() in select.select([uart.fileno(), 0], [], [])[0]:
            if not (data := uart.recv(4096)):
                return
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.flush()
        elif data := os.read(0, 4096):
            uart.sendall(data)
        else:
            return uart.sendall(END_OF_TRANSMISSION)


def main() -> None:
    log, *command = sys.argv[1:]
    listener = socket.create_server(("127.0.0.1", 0))
    listener.settimeout(PATIENCE_SECONDS)
    command = [word.replace("{port}", str(listener.getsockname()[1])) for word in command]
    with open(log, "ab") as output:
        board = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output)
    try:
        with listener.accept()[0] as uart:
            bridge(uart)
            sys.exit(board.wait(PATIENCE_SECONDS))
    finally:
        board.kill()


main()
