"""The resolver and its sidecar follow references to keys: to chunks on NSD, and to files on web servers of our own."""

import base64
import json
import select
import socket
import threading
from contextlib import ExitStack, contextmanager, suppress
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import dns.name
import dns.rdatatype
import pytest
from resolver_bed import NSD_PORT, OURS, Bed, ask, query, status
from signed_tree import Spec, Zone, host_address
from test_post_quantum_validation import Leaf

from support.programs import daemon, pqdns

DELIVERIES = [row["id"] for row in json.loads(pqdns("catalogue").stdout)["deliveries"]]
LEAVES = host_address(2)
# In the zones' URIs, and where the address book sends that. Only the decoy listens on the former.
NAMED, WEB, SERVER_SIDECAR = "127.0.9.1", ("127.0.9.2", 8080), "127.0.9.3:53"
# Not in the address book.
UNLISTED = "127.0.9.4"
SIZE, LOCATOR = slice(36, 40), 41


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("references")
    web_root = f"--web-root={folder / 'www'}"

    def by_http(host, algorithm="uov-ip"):
        return [f"--algorithm={algorithm}", "--key-delivery=http", f"--key-url=http://{host}/k/", web_root]

    chunked = ["--algorithm=uov-ip", "--key-delivery=chunked"]
    options = {
        "chunked": [*chunked, "--kem=ml-kem-512"],
        "small": [*chunked, "--key-chunk-size=1024", "--layout=csk"],
        "http": by_http(NAMED),
        "named": by_http("keys.named", "ml-dsa-44"),
        "rolling": [*by_http(NAMED, "falcon-512"), "--layout=ksk-rollover"],
    }
    hosts = f"keys CNAME web\nweb A {NAMED}\n"
    leaves = {
        label: lambda parent, label=label: Leaf(parent, label, folder, hosts, *options[label])
        for label in options
    }
    with Bed(folder, Zone(dns.name.root, Spec(children=leaves))).serving() as bed:
        bed.web_root = folder / "www"
        yield bed


@pytest.fixture(autouse=True)
def decoys(bed):
    """Every test also shows that nothing connects to where a URI or a redirect points."""
    with ExitStack() as stack:
        places = [(NAMED, 80), (NAMED, 8080), (UNLISTED, 80), (LEAVES, 80)]
        listeners = [stack.enter_context(socket.create_server(place)) for place in places]
        yield
        assert select.select(listeners, [], [], 0)[0] == []
    bed.tampers.clear()


def leaf(bed, label):
    return next(zone for zone in bed.root.family() if zone.origin == dns.name.from_text(label))


def resolve(bed, label, *options, book=()):
    """The status, the extended error, and the exchanges for chunks or files."""
    web = {"address": NAMED, "host": f"{WEB[0]}:53", "web": "{}:{}".format(*WEB)}
    with bed.ours(*options, book=[web, *book]) as ours:
        response = ask(OURS, query(f"web.{label}.", "A"))
        fetches = [
            each for each in ours.exchanges() if each["type"] == "DNSKEY" and each["name"] != each["zone"]
        ]
    return status(response), "".join(error.text for error in response.extended_errors()), fetches


def key_server(bed):
    return daemon("key-server", "--listen={}:{}".format(*WEB), f"--web-root={bed.web_root}")


@contextmanager
def played_server(bed, play):
    """`play` gets the handler and the right key."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                play(self, (bed.web_root / Path(self.path).name).read_bytes())

    with ThreadingHTTPServer(WEB, Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def reply(handler, body, code=200, **headers):
    handler.send_response(code)
    for name, value in headers.items():
        handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
    handler.wfile.write(body)


def change_keys(bed, label, change, *, where):
    """Changes the key field of the DNSKEY records for which `where(is at the apex, flags)` holds."""

    def tamper(exchange):
        for rrset in exchange.response.answer:
            if rrset.rdtype == dns.rdatatype.DNSKEY:
                for record in [
                    each for each in rrset if where(rrset.name == exchange.zone.origin, each.flags)
                ]:
                    rrset.add(record.replace(key=change(record.key)))
                    rrset.remove(record)

    bed.tampers[leaf(bed, label).origin] = leaf(bed, label), tamper


def forge_ksk(bed, change):
    """Its reference is the one thing that is followed before any signature vouches for it."""
    change_keys(bed, "http", change, where=lambda at_apex, flags: flags == 257)


def one_bit_off(data):
    return data[:-1] + bytes([data[-1] ^ 1])


@pytest.mark.parametrize("delivery", DELIVERIES)
def test_uov_validates_from_chunks_by_every_delivery(bed, delivery, fast_open):
    kem_key = leaf(bed, "chunked").report["keys"][-1]["private_file"]
    options = [f"--listen={SERVER_SIDECAR}", f"--backend={LEAVES}:{NSD_PORT}", f"--delivery={delivery}"]
    with daemon("server-sidecar", *options, *[f"--kem-key={kem_key}"] * (delivery == "sl-dnssec")):
        book = [{"address": LEAVES, "host": SERVER_SIDECAR, "delivery": delivery}]
        found, error, fetches = resolve(bed, "chunked", "--validation=post-quantum", book=book)
    assert (found, error, len(fetches)) == ("secure", "", 2 * 5)
    assert {each["fallback"] for each in fetches} == {None}


def test_small_chunks_each_take_one_datagram_and_no_signature(bed):
    book = [{"address": LEAVES, "host": f"{LEAVES}:{NSD_PORT}"}]
    found, _, fetches = resolve(bed, "small", book=book)
    assert (found, len(fetches)) == ("secure", -(-278_432 // 1024))
    assert {flow["protocol"] for each in fetches for flow in each["flows"]} == {"udp"}
    assert max(each["answer_bytes"] for each in fetches) < 1024 + 128


@pytest.mark.parametrize(("label", "keys"), [("http", 2), ("named", 2), ("rolling", 3)])
def test_a_zones_keys_come_over_one_connection(bed, label, keys):
    with key_server(bed) as server:
        found, error, fetches = resolve(bed, label)
        assert server.stop() == {"event": "stats", "tcp_connections": 1, "requests": keys, "refused": 0}
    assert (found, error) == ("secure", "")
    assert [(each["delivery"], each["host"]) for each in fetches] == [("http", "127.0.9.2:8080")] * keys


def test_another_web_server_will_do_though_it_closes_each_connection(bed):
    with played_server(bed, reply):
        found, _, fetches = resolve(bed, "http")
    assert (found, [each["answer_bytes"] for each in fetches]) == ("secure", [278_432] * 2)


def test_a_changed_chunk_is_bogus(bed):
    change_keys(bed, "chunked", one_bit_off, where=lambda at_apex, flags: not at_apex)
    found, error, fetches = resolve(bed, "chunked")
    assert (found, len(fetches)) == ("bogus", 1)
    assert error.endswith("does not match the digest in its name")


def test_a_whole_chain_of_another_key_is_bogus(bed):
    lines = (line.split() for line in leaf(bed, "chunked").text().splitlines())
    zsk = next(base64.b64decode(line[7]) for line in lines if line[3:5] == ["DNSKEY", "256"])
    change_keys(
        bed, "chunked", lambda key: key[:LOCATOR] + zsk[LOCATOR:], where=lambda _, flags: flags == 257
    )
    found, error, fetches = resolve(bed, "chunked")
    assert (found, len(fetches)) == ("bogus", 5)
    assert error.endswith("it does not match the digest in its reference")


@pytest.mark.parametrize("role", ["ksk", "zsk"])
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (one_bit_off, "does not match the digest in its reference"),
        (lambda key: key[:-1], "gives it 278432 bytes, and it has 278431"),
        (lambda key: key + b"\0", "gives it 278432 bytes, and it has more"),
    ],
    ids=["flipped", "shorter", "longer"],
)
def test_a_changed_fetched_key_is_bogus(bed, role, change, cause):
    report = leaf(bed, "http").report
    key, file = next(
        pair for pair in zip(report["keys"], report["key_files"], strict=True) if pair[0]["role"] == role
    )
    target = Path(file).read_bytes()
    with played_server(bed, lambda handler, body: reply(handler, change(body) if body == target else body)):
        found, error, _ = resolve(bed, "http")
    assert found == "bogus"
    assert error.startswith(f"key {key['tag']} of http.") and error.endswith(cause)


def test_a_changed_reference_to_the_zsk_is_bogus_and_is_not_followed(bed):
    change_keys(bed, "http", one_bit_off, where=lambda _, flags: flags == 256)
    with key_server(bed):
        found, error, fetches = resolve(bed, "http")
    assert (found, len(fetches)) == ("bogus", 1)
    assert error.endswith("does not verify")


def test_a_reference_that_the_ds_does_not_name_is_not_followed(bed):
    forge_ksk(bed, lambda key: one_bit_off(key[: SIZE.start]) + key[SIZE.start :])
    assert resolve(bed, "http") == ("bogus", "no DNSKEY of http. matches its DS", [])


@pytest.mark.parametrize(
    ("uri", "cause"),
    [
        (f"http://{UNLISTED}/key", "is outside the testbed"),
        # In the book, but with no web server.
        (f"http://{LEAVES}/key", "is outside the testbed"),
        (f"http://[::ffff:{UNLISTED}]/key", "is outside the testbed"),
        ("http://missing.http/key", "has no address"),
        (f"http://{NAMED}:8080/key", "names a port other than 80"),
        (f"http://{NAMED}@{UNLISTED}/key", "is not of the form http://HOST/PATH"),
        (f"http://{NAMED}/key HTTP/1.1\r\nHost: {UNLISTED}", "is not of the form http://HOST/PATH"),
        (f"ftp://{NAMED}/key", "is not of the form http://HOST/PATH"),
    ],
)
def test_no_uri_leads_outside_the_address_book(bed, uri, cause):
    forge_ksk(bed, lambda key: key[:LOCATOR] + uri.encode())
    found, error, fetches = resolve(bed, "http")
    assert (found, error.endswith(cause)) == ("failed", True), error
    assert not any(each["host"] or each["flows"] for each in fetches)


@pytest.mark.parametrize(
    ("code", "cause"), [(302, "302 Found, and redirects are not followed"), (404, "404 Not Found")]
)
def test_any_other_status_than_200_is_a_failure(bed, code, cause):
    with played_server(
        bed, lambda handler, key: reply(handler, key, code, location=f"http://{UNLISTED}/key")
    ):
        found, error, fetches = resolve(bed, "http")
    assert (found, error.endswith(cause), len(fetches)) == ("failed", True, 1), error


def test_a_body_that_breaks_off_is_a_failure_and_not_bogus(bed):
    with played_server(bed, lambda handler, key: reply(handler, key[:1000], content_length=len(key))):
        assert resolve(bed, "http")[0] == "failed"


def test_a_key_over_the_size_limit_is_not_fetched(bed):
    forge_ksk(bed, lambda key: key[: SIZE.start] + ((4 << 20) + 1).to_bytes(4) + key[SIZE.stop :])
    found, error, fetches = resolve(bed, "http")
    assert (found, fetches) == ("failed", [])
    assert error.endswith("the limit for a key is 4194304")


def test_a_huge_body_is_cut_off_at_the_size_limit(bed):
    forge_ksk(bed, lambda key: key[: SIZE.start] + (4 << 20).to_bytes(4) + key[SIZE.stop :])
    with played_server(bed, lambda handler, _: reply(handler, bytes(32 << 20))):
        found, _, [fetch] = resolve(bed, "http")
    assert (found, fetch["answer_bytes"]) == ("bogus", (4 << 20) + 1)


def test_a_chain_is_followed_no_further_than_the_keys_size(bed):
    def shrink(key):
        return key[: SIZE.start] + (100_000).to_bytes(4) + key[SIZE.stop :]

    change_keys(bed, "chunked", shrink, where=lambda _, flags: flags == 257)
    found, _, fetches = resolve(bed, "chunked")
    assert (found, len(fetches)) == ("bogus", 2)


def test_the_web_server_gives_key_files_and_nothing_else(bed):
    (bed.web_root / "notes.txt").write_text("not a key")
    (bed.folder / "above.pub").write_text("not in the folder")
    file = next(bed.web_root.glob("*.pub"))

    def fetch(method, path):
        connection = HTTPConnection(*WEB)
        connection.request(method, path)
        with connection.getresponse() as response:
            return response.status, response.read()

    with key_server(bed):
        assert fetch("GET", f"/any/{file.name}") == (200, file.read_bytes())
        assert fetch("PUT", f"/{file.name}") == (405, b"")
        assert {fetch("GET", path) for path in ("/", "/notes.txt", "/../above.pub")} == {(404, b"")}
    refusal = pqdns("key-server", "--listen=127.0.9.2:8080", f"--web-root={bed.folder / 'http'}", status=2)
    assert "it holds no key file" in refusal.stderr
