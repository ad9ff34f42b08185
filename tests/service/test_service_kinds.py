"""The store, the API and the client serve a kind that has readings and no queries."""

import re

import pytest
from served import TOKENS

from pqlab.client import connect
from support.kinds import ANY_INTERFERENCE, FILES, OWN_ZONE, text_of


@pytest.fixture(scope="module")
def sizes(service):
    matrix = {"algorithm": ["ecdsa-p256", "falcon-512"], "keys": ["ksk-zsk", "csk"]}
    text = text_of("sizes", OWN_ZONE | {"queries.file": "q.txt"}, matrix, repetitions=2)
    files = {name: service.upload(content.encode()) for name, content in FILES.items()}
    ended = service.ended(service.launch(text, files=files))
    assert ended["status"] == "done", ended["reason"]
    return ended


def test_uploaded_queries_weigh_the_answers(service, sizes):
    with connect(service.url, TOKENS["ada"]) as client:
        over = client.report_table(sizes["id"], "over-limit").query("limit_bytes == 1232 and keys == 'csk'")
        trials, report = client.trials(sizes["id"]), client.report(sizes["id"])
    # Of four queries in the zone, only the missing name's answer has several signatures.
    assert dict(zip(over["algorithm"], over["all_share"], strict=True)) == {
        "ecdsa-p256": 0,
        "falcon-512": 0.25,
    }
    assert "Weighted by 4 queries" in report.tables[0].note and "1 of 5 queries" in report.tables[0].note
    assert trials["referral_count"].isna().all()
    assert "25% (falcon-512" in sizes["headline"]


def test_cells_are_compared_by_the_kinds_own_metrics(service, sizes):
    rows = service.get("/compare", select=sizes["id"])["rows"]
    # A Falcon-512 signature has 666 bytes, and ECDSA's 64.
    assert rows[2]["changes"]["positive_p50_bytes"]["difference"] == 666 - 64
    foreign = {"select": sizes["id"], "metric": "latency_p50_ms"}
    assert "kind sizes times no queries" in service.ask("GET", "/export/comparison", 422, params=foreign).text
    foreign["metric"] = "upstream_rx_bytes"
    assert "kind sizes has no" in service.ask("GET", "/export/comparison", 422, params=foreign).text
    service.ask("GET", "/export/plot", 422, params={"select": sizes["id"]})
    service.ask("GET", f"/runs/{sizes['id']}/export/samples", 404)
    other = service.launch(text_of("primitives", {"duration": "1ms"}))
    assert (
        "share no metric" in service.ask("GET", "/compare", 422, params={"select": [sizes["id"], other]}).text
    )


def test_a_bundle_gives_the_same_report_and_tables(service, sizes):
    bundle = service.ask("GET", f"/runs/{sizes['id']}/export/bundle").content
    copy = service.ask("POST", "/imports", 201, content=bundle).json()["id"]
    assert service.get(f"/runs/{copy}/report") == service.get(f"/runs/{sizes['id']}/report")
    for table in ("cells", "trials"):
        assert service.table(copy, table) == service.table(sizes["id"], table)


def test_a_chart_is_drawn_and_an_unknown_one_refused(service, sizes):
    path = f"/runs/{sizes['id']}/report/charts"
    assert service.ask("GET", f"{path}/over-limit", params={"format": "pdf"}).content.startswith(b"%PDF")
    assert "answer-sizes" in service.ask("GET", f"{path}/other", 404).text


def test_a_mistake_in_an_uploaded_zone_is_refused_at_its_setting_and_line(service):
    files = {"my.zone": service.upload(b"$TTL 1h\n@ SOA ns host 1 2 3 4 5\n@ NS ns\nns A 999\n")}
    refusal = service.ask("POST", "/runs", 422, json={"yaml": text_of("signing", OWN_ZONE), "files": files})
    [problem] = refusal.json()["problems"]
    assert (problem["field"], problem["file"], problem["line"]) == ("zone.file", "my.zone", 4)


def test_a_serving_run_names_no_cell_that_lost_queries_as_the_cheapest(service):
    settings = OWN_ZONE | ANY_INTERFERENCE | {"queries.file": "q.txt", "find_highest_rate": False}
    # Two such signatures do not fit a message, so the missing name gets no answer.
    stand_ins = {"huge": {"public_key_bytes": 32, "signature_bytes": 40_000}}
    pace, matrix = {"queries_per_second": 200, "duration": "100ms"}, {"algorithm": ["ed25519", "huge"]}
    text = text_of("serving", settings | pace, matrix, algorithms=stand_ins)
    files = {name: service.upload(content.encode()) for name, content in FILES.items()}
    ended = service.ended(service.launch(text, files=files))
    assert re.fullmatch(
        r"The CPU per query is [\d.,]+ µs \(ed25519\)\. The bandwidth is [\d.]+ Mbit/s \(ed25519\)\. "
        r"Queries failed in 1 of 2 cells, up to 25% of them \(huge.*\)\.",
        ended["headline"],
    )
    with connect(service.url, TOKENS["ada"]) as client:
        assert list(client.report_table(ended["id"], "serving")["answered_share"]) == [1, 0.75]
