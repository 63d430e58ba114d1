"""Joins the nodes of a cloud job: python3 meeting.py MAIN_HOST NODES COMMAND...

A cloud tells a node only its rank and where node 0 is, and does not end a job as its nodes do. So each node
keeps a connection to node 0, which sends the list of hosts, hears how each ended, and hangs up if one failed.
"""
import functools
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from typing import Callable, Dict, List

PORT = int(os.environ.get("JSL_MEETING_PORT", 29517))
DEADLINE = time.time() + 1800
JOB, RANK = os.environ["JSL_JOB_ID"], int(os.environ["JSL_NODE_RANK"])


def send(peer: socket.socket, line: object) -> None:
    try:
        peer.sendall(f"{line}\n".encode())
    except OSError:
        pass  # whoever reads from it notices


def hear(peer: socket.socket) -> str:
    try:
        return peer.makefile(errors="replace").readline(1 << 20).strip()
    except OSError:
        return ""


def gather(host: str, nodes: int) -> List[socket.socket]:
    peers: Dict[int, socket.socket] = {}
    ranks = {f"{JOB} {rank}": rank for rank in range(1, nodes)}
    with socket.socket() as server:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        server.bind((host, PORT))
        server.listen(nodes)
        while len(peers) < len(ranks):
            server.settimeout(max(DEADLINE - time.time(), 1))
            peer = server.accept()[0]
            peer.settimeout(10)
            rank = ranks.get(hear(peer))
            peer.settimeout(None)
            if rank:
                peers[rank] = peer
    return [peers[rank] for rank in sorted(peers)]


def join(host: str) -> socket.socket:
    while True:
        try:
            return socket.create_connection((host, PORT))
        except OSError:
            if time.time() > DEADLINE:
                raise
            time.sleep(0.2)


def run(command: List[str], hosts: str, peers: List[socket.socket]) -> int:
    """Until the command has ended, and on node 0 all the peers too; or until any of them fails."""
    tasks = subprocess.Popen(command, env=dict(os.environ, JSL_HOSTS=hosts))
    signal.signal(signal.SIGTERM, lambda *_: tasks.terminate())
    ends: "queue.Queue[int]" = queue.Queue()

    def watch(wait: Callable[[], int]) -> None:
        threading.Thread(target=lambda: ends.put(wait()), daemon=True).start()

    watch(tasks.wait)
    for peer in peers:
        watch(functools.partial(lambda other: int(hear(other) or 1), peer))
    for _ in range(1 if RANK else 1 + len(peers)):
        status = ends.get()
        if status:
            break
    tasks.terminate()
    tasks.wait()
    return status


def main(host: str, nodes: str, *command: str) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    if RANK == 0:
        peers = gather(host, int(nodes))
        hosts = ",".join([peers[0].getsockname()[0]] + [peer.getpeername()[0] for peer in peers])
        for peer in peers:
            send(peer, hosts)
        return run(list(command), hosts, peers)
    first = join(host)
    send(first, f"{JOB} {RANK}")
    hosts = hear(first)
    if not hosts:
        raise OSError("node 0 hung up")
    status = run(list(command), hosts, [first])
    send(first, status)
    return status


try:
    sys.exit(main(*sys.argv[1:]))
except OSError as error:
    sys.exit(f"jsl: the job's nodes cannot meet on port {PORT}: {error}")
