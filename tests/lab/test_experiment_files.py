import codecs
import gzip

import dns.rdatatype
import pytest
import yaml

from pqlab.experiment.queries import Query, read_query_file
from pqlab.kinds.registry import load_experiment
from pqlab.system.errors import InputError
from pqlab.zones.inputs import Inputs
from support.lab import pqlab
from support.programs import ROOT


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "e.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_experiment(path)

    return load


@pytest.mark.parametrize(
    ("text", "field", "value"),
    [
        ("rate: 100Mbps", "rate_bps", 100_000_000),
        ("rate: 100 Mbit/s", "rate_bps", 100_000_000),
        ("rate: 12.5MB/s", "rate_bps", 100_000_000),
        ("rate: 128 kB/s", "rate_bps", 1_024_000),
        ("rate: 1mbps", "rate_bps", 1_000_000),
        ("delay: 0.5ms", "delay_us", 500),
        ("delay: 250 µs", "delay_us", 250),
        ("delay: 0", "delay_us", 0),
        ("loss: 1%", "loss", 0.01),
        ("loss: 0,5%", "loss", 0.005),
        ("loss: 0.5 %", "loss", 0.005),
        ("mtu: 1,400", "mtu", 1400),
    ],
)
@pytest.mark.parametrize(
    "style", ["settings:\n  link: {%s}", "settings:\n  link:\n    %s", "settings:\n  link.%s"]
)
def test_quantities_are_read_as_people_mean_them(load, style, text, field, value):
    assert getattr(load(style % text).cells[0].settings.link, field) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("settings:\n  link:\n    loss: 0.1", "3: link.loss is 0.1; it needs a unit, such as 0.1% or 10%"),
        ("settings:\n  link: {loss: 150%}", "2: link.loss is 150%; use 0% to 100%"),
        ("settings:\n  link: {delay: 10}", "2: link.delay is 10; it needs a unit"),
        ("settings:\n  link: {delay: -1ms}", "2: link.delay is -1ms; use 0ms to 1s"),
        ("settings:\n  link:\n    rate: 1,000kbit", "3: link.rate is 1,000kbit; the comma is ambiguous"),
        ("settings:\n  link: {rate: 100MB}", "2: link.rate is 100MB; use kbit, Mbit or Gbit for bits"),
        ("settings:\n  link: {dealy: 1ms}", "2: link.dealy is not known; did you mean delay?"),
        ("settings:\n  link: 10ms", "2: link is 10ms; give it keys, from: delay, jitter"),
        ("settings:\n  algorithm: [ed25519, mayo-1]", "2: algorithm is a list; give one value here"),
        ("algorithm: ed25519", "1: algorithm belongs under settings or matrix"),
        (
            "matrix:\n  algorithm:\n  - ed25519\n  - falcon512",
            "4: algorithm is falcon512; did you mean falcon-512?",
        ),
        ("matrix:\n  link.los: [1%]", "2: link.los is not known"),
        ("matrix:\n  link.loss: [0,5%]", "2: 0,5% could be one value or two"),
        ("matrix:\n  delivery: []", "2: matrix.delivery lacks a value"),
        ("matrix:\n  delivery: [udp, udp]", "2: matrix.delivery repeats a value"),
        ("seed: 1\nseed: 2", "2: seed is already set on line 1"),
        ("settings:\n  link: {delay: 1ms}\n  link.delay: 2ms", "3: link.delay is set twice"),
        ("version: 2", "1: version is 2; use one of: 1"),
        ("settings:\n\tserver: nsd", "2: this is not valid YAML: a tab is used to indent"),
        ("seed: 1\n---\nseed: 2", "3: a second YAML document"),
        ("", "1: expected an experiment"),
        ("settings:\n  max_udp_size: 300", "2: max_udp_size is 300; tcp-fallback needs at least 512"),
        ("settings:\n  link: {delay: 1ms, jitter: 2ms}", "2: link.jitter is 2ms; use at most"),
        (
            "settings:\n  zones:\n    leaf: {file: no.zone}",
            "3: zones.leaf.file is no.zone; there is no such file",
        ),
        (
            "settings:\n  zones:\n    leaf: {name: a.nl}\n    tld: {name: se}",
            "4: zones.tld.name is se; the leaf",
        ),
        (
            "settings:\n  zones:\n    leaf: {name: nl}\n    tld: {algorithm: mayo-1}",
            "4: zones.tld.algorithm is",
        ),
        (
            "settings:\n  algorithm_numbers: {falcon-512: 18}",
            "2: algorithm_numbers: falcon-512 and ml-dsa-44",
        ),
        ("settings:\n  workload: {queries: 100001}", "2: workload.queries is 100001; use 1 to 100,000"),
        ("a: " + "[" * 50, "1: nesting is over the limit"),
        (
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "over the limit",
        ),
        (
            f"matrix:\n  link.mtu: {list(range(600, 700))}\n  tcp.mss: {list(range(536, 560))}",
            "1: the matrix has 2,400",
        ),
        ("#" * 300_000, "over the limit of 262,144 bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_named_with_its_line(load, text, message):
    with pytest.raises(InputError, match=r"e\.yaml:") as error:
        load(text)
    assert message in str(error.value)


CLEAN = "name: no\nsettings:\n  server: nsd\nmatrix:\n  link.loss: [0%, 0.5%]\n"


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        f"# caf\xe9\n---\n{CLEAN}".encode("cp1252"),
        CLEAN.replace(" ", "\u00a0").rstrip(),
        CLEAN.replace("nsd", "NSD").replace("0.5%", "0,5%"),
        CLEAN.replace("link.loss:", "link:\n    loss:"),
    ],
)
def test_a_file_as_people_save_it_is_the_same_experiment(load, saved):
    experiment = load(saved)
    assert experiment.name == "no"
    assert [cell.settings for cell in experiment.cells] == [cell.settings for cell in load(CLEAN).cells]


def test_a_value_in_another_encoding_is_refused_and_not_garbled(load):
    with pytest.raises(InputError, match=r"e\.yaml:2: .* save the file as UTF-8"):
        load("version: 1\nname: caf\xe9\n".encode("cp1252"))


def test_loss_spares_the_client_unless_its_own_link_says_so(load):
    settings = load("settings: {link: {loss: 2%, delay: 5ms}, links: {tld: {delay: 0ms}}}").cells[0].settings
    links = [settings.link_to(name) for name in ("client", "tld", "leaf")]
    assert [(link.loss, link.delay_us) for link in links] == [(0, 5000), (0.02, 0), (0.02, 5000)]
    assert load("settings: {links.client.loss: 1%}").cells[0].settings.link_to("client").loss == 0.01


def test_resolved_settings_read_back_unchanged(load):
    settings = (
        load("settings: {link: {loss: 0.07%, delay: 1us, rate: 128kB/s}, links.leaf.rate: unlimited}")
        .cells[0]
        .settings
    )
    resolved = yaml.safe_dump({"settings": settings.model_dump(mode="json", by_alias=True)})
    assert load(resolved).cells[0].settings == settings


def test_the_seed_settles_the_running_order(load):
    orders = [
        [trial.number for trial in load(f"seed: {seed}\nrepetitions: 9").running_order()]
        for seed in (1, 1, 2)
    ]
    assert orders[0] == orders[1] != orders[2]
    assert sorted(orders[2]) == list(range(1, 10))


@pytest.mark.parametrize("path", sorted(ROOT.glob("experiments/*.yaml")), ids=lambda path: path.name)
def test_every_ready_experiment_is_valid_and_says_what_it_asks(path):
    assert "?" in load_experiment(path).description


def test_bad_input_exits_with_2_before_anything_starts(tmp_path):
    (tmp_path / "leaf.zone").write_text("$TTL 1h\n@ SOA ns admin 1 2 3 4 5\n@ NS ns\nwww A 300.1.1.1\n")
    (tmp_path / "e.yaml").write_text("settings: {zones.leaf.file: leaf.zone}")
    assert "leaf.zone:4:" in pqlab("run", tmp_path / "e.yaml", "--out", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "text",
    [
        "a.test A\nB.test. TYPE28\n",
        "; mine\r\n\r\na.test\ta\r\n  B.test IN aaaa # six",
        'name,type\n"a.test","A"\nB.test,AAAA\n,\n',
        'sep=;\nNote;Query type;Domain\n"1;5";A;a.test\n7;AAAA;B.test\n',
    ],
)
def test_query_files_are_read_as_people_write_them(tmp_path, text):
    (tmp_path / "q").write_text(text)
    assert Inputs().queries(tmp_path / "q") == [Query("a.test.", "A"), Query("B.test.", "AAAA")]


@pytest.mark.parametrize(
    "text",
    [
        "      3 a.test A\n      9 test AXFR\n   1200 b.test IN AAAA\n",
        'Count,Name,Type\n3,a.test,A\n"1,200",b.test,AAAA\n9,test,ixfr',
    ],
)
def test_counts_are_read_for_sizes_and_refused_for_a_testbed(tmp_path, text):
    (tmp_path / "q").write_bytes(gzip.compress(text.encode()))
    queries, counts, _, left_out, *_ = read_query_file(tmp_path / "q")
    assert (queries, counts) == ([Query("a.test.", "A"), Query("b.test.", "AAAA")], [3, 1200])
    assert left_out == {"transfers and types that no zone holds": 9}
    (tmp_path / "q").write_text("; counted\n3 a.test A")
    for key in ("file", "replay"):
        (tmp_path / "e.yaml").write_text(f"settings: {{workload.{key}: q}}")
        refusal = pqlab("check", tmp_path / "e.yaml", status=2).stderr
        assert "q:2: a testbed asks each line once, and would ignore the counts" in refusal


@pytest.mark.parametrize(
    ("text", "names", "counts", "warning"),
    [
        ("70 in NS\n900 com NS", ["in.", "com."], [70, 900], "taken as its count, 970 in all"),
        ("70 IN NS\ncom NS", ["70.", "com."], None, ""),
        ("qname,qtype,count()\ncom,NS,9", ["com."], [9], ""),
        ("n,name,type\n1,com,NS", ["com."], None, "each row counts once"),
    ],
)
def test_what_may_or_may_not_be_a_count_gets_a_warning(tmp_path, text, names, counts, warning):
    (tmp_path / "q").write_text(text)
    file = read_query_file(tmp_path / "q")
    assert ([query.name for query in file.queries], file.counts) == (names, counts)
    assert [warning in each for each in file.warnings] == [True] * bool(warning)


@pytest.mark.parametrize(
    "text",
    ["1 a A\nb A", "a A\n1 b A", *(f"name,type,count\na,A,{count}" for count in ("", 0, 0.5, 10**10 + 1))],
)
def test_a_bad_count_is_named_with_its_line(tmp_path, text):
    (tmp_path / "q").write_text(text)
    with pytest.raises(InputError, match=r"q:2: .*count"):
        read_query_file(tmp_path / "q")


def test_rare_types_are_read_and_those_that_no_zone_holds_are_left_out(tmp_path):
    (tmp_path / "q").write_text("a A\nb TYPE0\nc talink\nd DOA\ne AXFR\nf NXNAME\n")
    inputs = Inputs()
    assert [dns.rdatatype.from_text(query.type) for query in inputs.queries(tmp_path / "q")] == [1, 58, 259]
    [warning] = inputs.warnings
    assert warning.endswith("3 queries are read. Left out are transfers and types that no zone holds: 3")


@pytest.mark.parametrize(
    "line", ["b.test", "b.test AAA", "b..test A", "b.test TYPE65536", "b.test A 5", "bü.test A"]
)
def test_a_bad_query_is_named_with_its_line(tmp_path, line):
    (tmp_path / "q").write_text(f"a.test A\n{line}\n")
    with pytest.raises(InputError, match="q:2: "):
        read_query_file(tmp_path / "q")
