"""The thermostat's network: its model's server, and two impostors.

    net.py small|p256|p384|rsa|all -- QEMU...

Makes certificates with the keys of that row, serves them on loopback, and runs the emulator with a
network that reaches nothing else.
"""

import os
import select
import socket
import ssl
import subprocess
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from gateway import PATIENCE_SECONDS, Step, calls, read_request, respond, text

P256 = ["ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-sha256"]
P384 = ["ec", "-pkeyopt", "ec_paramgen_curve:P-384", "-sha384"]

# The root's, the intermediate's and the leaf's.
KEYS = {
    "small": [P256, P256, P256],
    "p256": [P256, P256, P256],
    "p384": [P384, P384, P384],
    "rsa": [["rsa:4096"], ["rsa:2048"], ["rsa:2048"]],
    "all": [["rsa:4096"], P384, P256],
}

# As the firmware knows them. They exist only inside the emulator.
SERVER, MISNAMED, FORGER = "10.0.2.100", "10.0.2.101", "10.0.2.102"
ROOT_ADDRESS = 0x0010_0000

SCRIPT = [
    Step("two degrees", [], calls(read_temperature={})),
    Step("19", [], calls(set_target={"celsius": 21})),
    Step("Success", [], text('{"target_celsius":21,"note":"Two degrees up from 19."}')),
]

# The first reply takes 5 s by the board's own control loop, however slowly the emulator runs.
SLOW_REPLY_TICKS = 50


def certify(name: str, key: list[str], signer: str | None, address: str | None = None) -> None:
    """Writes NAME.key, and NAME.pem with the chain below the root. With no address it is an authority."""
    command = ["openssl", "req", "-x509", "-config", os.devnull, "-noenc", "-newkey", *key]
    command += ["-subj", f"/CN={name}", "-keyout", f"{name}.key"]
    command += ["-addext", f"basicConstraints=critical,CA:{'FALSE' if address else 'TRUE'}"]
    if address:
        command += ["-addext", f"subjectAltName=IP:{address}"]
    if signer:
        command += ["-CA", f"{signer}.pem", "-CAkey", f"{signer}.key"]
    made = subprocess.run(command, capture_output=True, text=True)
    if made.returncode:
        sys.exit(made.stderr)
    above = Path(f"{signer}.pem").read_text() if signer not in (None, "root") else ""
    Path(f"{name}.pem").write_text(made.stdout + above)


class Server(threading.Thread):
    def __init__(self, certificate: str, ticks: threading.Semaphore) -> None:
        super().__init__(daemon=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(f"{certificate}.pem", f"{certificate}.key")
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.ticks = ticks
        self.handshakes = 0
        self.answers = 0
        self.start()

    def run(self) -> None:
        while True:
            try:
                connection = self.tls.wrap_socket(self.listener.accept()[0], server_side=True)
            except OSError:
                continue
            self.handshakes += 1
            with connection, connection.makefile("rwb") as stream:
                self.follow_script(stream)
                stream.read()

    def follow_script(self, stream: Any) -> None:
        for step in SCRIPT:
            last = read_request(stream)["messages"][-1]
            assert step.ends_with in last["content"], last
            if step is SCRIPT[0]:
                while self.ticks.acquire(blocking=False):
                    pass
                for _ in range(SLOW_REPLY_TICKS + 1):
                    self.ticks.acquire()
            assert isinstance(step.reply, dict)
            self.answers += 1
            respond(stream, step.reply, "x")
            stream.flush()

    def forwarding(self, address: str) -> str:
        port = self.listener.getsockname()[1]
        return f"guestfwd=tcp:{address}:443-cmd:'{sys.executable}' '{__file__}' relay {port}"


def relay(port: int) -> None:
    """QEMU runs this for each connection, which is its standard input."""
    board, server = socket.socket(fileno=0), socket.create_connection(("127.0.0.1", port))
    try:
        while True:
            source = select.select([board, server], [], [])[0][0]
            if not (data := source.recv(4096)):
                return
            (server if source is board else board).sendall(data)
    except ConnectionError:
        pass


def emulate(keys: str, qemu: list[str]) -> None:
    root_key, intermediate_key, leaf_key = KEYS[keys]
    certify("root", root_key, None)
    certify("intermediate", intermediate_key, "root")
    certify("server", leaf_key, "intermediate", SERVER)
    certify("forged", leaf_key, "server", FORGER)
    root = ssl.PEM_cert_to_DER_cert(Path("root.pem").read_text())
    Path("root.bin").write_bytes(len(root).to_bytes(2, "little") + root)

    ticks = threading.Semaphore(0)
    certificates = {SERVER: "server", MISNAMED: "server", FORGER: "forged"}
    servers = {address: Server(name, ticks) for address, name in certificates.items()}
    routes = ",".join(server.forwarding(address) for address, server in servers.items())
    qemu += ["-nic", f"user,restrict=on,{routes}"]
    qemu += ["-device", f"loader,file=root.bin,addr={ROOT_ADDRESS},force-raw=on"]

    board = subprocess.Popen(qemu, stdout=subprocess.PIPE, text=True)
    watchdog = threading.Timer(3 * PATIENCE_SECONDS, board.kill)
    watchdog.start()
    try:
        for line in board.stdout or []:
            if line == "tick\n":
                ticks.release()
            else:
                print(line, end="", flush=True)
        if board.wait():
            sys.exit(f"net: the emulator ended with {board.returncode}")
    finally:
        watchdog.cancel()
        board.kill()

    seen = [(server.handshakes, server.answers) for server in servers.values()]
    if seen != [(1, len(SCRIPT)), (0, 0), (0, 0)]:
        sys.exit(f"net: the servers counted these handshakes and answers: {seen}")


if sys.argv[1] == "relay":
    relay(int(sys.argv[2]))
else:
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        emulate(sys.argv[1], sys.argv[3:])
