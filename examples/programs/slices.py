"""A delivery for pqlab: the server sends each answer as a burst of numbered datagrams.

    python3 slices.py resolver|server ADDRESS PORT UPSTREAM_ADDRESS UPSTREAM_PORT UDP_SIZE

It is an example, not a proposal: anyone could aim its bursts at a forged address.
"""

import asyncio
import socket
import struct
import sys
import zlib

END, ADDRESS, PORT, UPSTREAM, UPSTREAM_PORT, UDP_SIZE = sys.argv[1:]
# A slice starts with the whole answer's checksum, its own index, and the count of slices.
HEADER = struct.Struct("!IHH")
TIMEOUTS_S = [0.3, 0.3, 0.6, 0.6, 1.2, 2.4]


async def read_message(stream: asyncio.StreamReader) -> bytes:
    return await stream.readexactly(int.from_bytes(await stream.readexactly(2)))


def udp_socket(address: str) -> socket.socket:
    udp = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_DGRAM)
    udp.setblocking(False)
    return udp


async def fetch(query: bytes, resolver: asyncio.StreamWriter) -> None:
    """Asks again until it has every slice of one answer."""
    loop, slices = asyncio.get_running_loop(), dict[int, dict[int, bytes]]()
    with udp_socket(UPSTREAM) as udp:
        udp.connect((UPSTREAM, int(UPSTREAM_PORT)))
        for timeout_s in TIMEOUTS_S:
            udp.send(query)
            try:
                while True:
                    datagram = await asyncio.wait_for(loop.sock_recv(udp, 65_535), timeout_s)
                    checksum, index, count = HEADER.unpack_from(datagram)
                    (have := slices.setdefault(checksum, {}))[index] = datagram[HEADER.size :]
                    if len(have) == count:
                        answer = b"".join(have[index] for index in range(count))
                        resolver.write(len(answer).to_bytes(2) + answer)
                        return
            except TimeoutError:
                pass


async def serve_resolver(queries: asyncio.StreamReader, answers: asyncio.StreamWriter) -> None:
    """One connection may carry many queries at once."""
    async with asyncio.TaskGroup() as tasks:
        try:
            while True:
                tasks.create_task(fetch(await read_message(queries), answers))
        except (asyncio.IncompleteReadError, ConnectionError):
            answers.close()


async def answer(query: bytes, udp: socket.socket, peer: tuple[str, int]) -> None:
    replies, queries = await asyncio.open_connection(UPSTREAM, int(UPSTREAM_PORT))
    queries.write(len(query).to_bytes(2) + query)
    whole, room = await read_message(replies), int(UDP_SIZE) - HEADER.size
    queries.close()
    starts = range(0, len(whole), room)
    for index, start in enumerate(starts):
        datagram = HEADER.pack(zlib.crc32(whole), index, len(starts)) + whole[start : start + room]
        await asyncio.get_running_loop().sock_sendto(udp, datagram, peer)


async def main() -> None:
    if END == "resolver":
        server = await asyncio.start_server(serve_resolver, ADDRESS, int(PORT))
        print("listening", flush=True)
        await server.serve_forever()
    udp = udp_socket(ADDRESS)
    udp.bind((ADDRESS, int(PORT)))
    print("listening", flush=True)
    async with asyncio.TaskGroup() as tasks:
        while True:
            query, peer = await asyncio.get_running_loop().sock_recvfrom(udp, 65_535)
            tasks.create_task(answer(query, udp, peer))


asyncio.run(main())
