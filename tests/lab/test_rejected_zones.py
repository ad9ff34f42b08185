"""A name server that rejects a zone, and runs on without it, fails the trial in its own words."""

import re

import pytest

from support.lab import run, with_faulty_pqdns
from support.programs import PQDNS

SOA = "$TTL 1h\n@ SOA ns.provider.net. admin 1 2 3 4 500\n@ NS ns.provider.net.\nwww A 192.0.2.1\n"
# The trial would otherwise wait half an hour for the zone.
BOUNDED = ["timeout", "300"]
WORDS = {
    "coredns": "bad A A",
    "bind": "bad dotted quad",
    "nsd": "invalid IPv4|Invalid address in A",
    "knot": "invalid IPv4",
}


def test_a_record_that_only_nsd_rejects(tmp_path):
    # NSD 4.6 rejects the first, and NSD 4.12 the second.
    (tmp_path / "leaf.zone").write_text(SOA + 'c CAA 0 abcdefghijklmnop "a"\ns SSHFP 1 3\n')
    settings = {"algorithm": "ecdsa-p256", "zones": {"leaf": {"name": "example", "file": "leaf.zone"}}}
    nsd, bind = run(tmp_path, settings, {"server": ["nsd", "bind"]}, status=1, prefix=BOUNDED).trials
    assert (nsd["status"], bind["status"]) == ("failed", "ok")
    assert "rejected the signed zone" in nsd["reason"] and re.search("(?i)tag|in SSHFP", nsd["reason"])


@pytest.fixture(scope="module")
def damaged(tmp_path_factory):
    """Each server meets a signed leaf that has gained a bad line."""
    folder = tmp_path_factory.mktemp("run")
    fault = (
        f"import subprocess; subprocess.run([{str(PQDNS)!r}, *sys.argv[1:]]); "
        "out = next(each for each in sys.argv if each.startswith('--output=')).partition('=')[2]; "
        "'--origin=example.' in sys.argv and open(out, 'a').writelines(['x.example. 1 IN A 1.2.3', chr(10)]); "
        "sys.exit()"
    )
    env = with_faulty_pqdns(folder, "sign", fault) | {"PQLAB_ZONE_CACHE": str(folder / "cache")}
    settings = {"algorithm": "ecdsa-p256", "zones": {"leaf": {"name": "example"}}}
    return run(folder, settings, {"server": list(WORDS)}, status=1, prefix=BOUNDED, env=env)


@pytest.mark.parametrize("server", WORDS)
def test_a_damaged_zone_fails_in_the_servers_words(damaged, server):
    trial = damaged.trial(server=server)
    assert trial["status"] == "failed" and re.search(WORDS[server], trial["reason"])
