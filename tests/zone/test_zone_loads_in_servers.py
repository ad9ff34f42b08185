"""Every name server loads what the signer writes, and serves the very bytes that were signed."""

import re

import dns.rdatatype
import pytest
from zone_tools import ORIGIN, load, sign, write

from servers.serving import serve
from support.record_types import EVERY_TYPE, TROUBLES_NSD
from support.servers import SERVERS

LONG_RECORDS = f'long CAA 0 iodef "{"a" * 300}"\nlong TXT {("b" * 255 + " ") * 40}\n'


@pytest.fixture(scope="module", params=[("ecdsa-p256", "nsec3-opt-out"), ("ml-dsa-87", "nsec")], ids="-".join)
def zone_file(request, tmp_path_factory):
    folder, (algorithm, denial) = tmp_path_factory.mktemp("served"), request.param
    every_type = re.sub(TROUBLES_NSD, "", EVERY_TYPE.read_text())
    source = write(folder, every_type + LONG_RECORDS + "hidden.moved A 192.0.2.9\n")
    sign(source, folder / "out", "--denial", denial, "--kem", "ml-kem-512", algorithm=algorithm)
    return folder / "out"


@pytest.mark.parametrize("server_id", SERVERS)
def test_server_gives_back_every_signed_rrset(zone_file, server_id, tmp_path):
    zone = load(zone_file)
    signatures = [
        (name, rdataset)
        for name, rdataset in zone.iterate_rdatasets()
        if rdataset.covers not in (dns.rdatatype.NONE, dns.rdatatype.NSEC, dns.rdatatype.NSEC3)
    ]
    assert len(signatures) > 55
    with serve(server_id, ORIGIN, zone_file, tmp_path) as server:
        for name, rrsigs in signatures:
            answer = server.tcp(name, rrsigs.covers).answer
            expected = [zone.find_rdataset(name, rrsigs.covers), rrsigs]
            assert [set(rrset) for rrset in answer] == [set(rdataset) for rdataset in expected], name
