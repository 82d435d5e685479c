"""The manners of the remote oracles, and the shapes that they send, against a server on loopback."""

import email.utils
import itertools
import json
import logging
import random
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import copista
from copista.features import ask_labels
from copista.plugin import resolve
from copista_plugins.cli.shell import main
from copista_plugins.oracles.http_session import seconds_to_wait

ROWS = pd.DataFrame({"x": [0.1, np.nan, 3.0], "kind": pd.Categorical(["a", "b", None])})
TOKEN = "s3cr3t/t0ken"


def decide(rows):
    return ["refer" if r["job"] is None else "approve" if (r["income"] or 0) > r["age"] else "decline" for r in rows]


def steady(request):
    return decide(request.body)


def http(server, **settings):
    return {"name": "http", "url": server.url, **settings}


def labels(oracle, rows=ROWS, batch_size=None):
    with resolve("oracle", oracle).opened() as opened:
        return list(ask_labels(opened, rows, batch_size))


def assert_same(one, other, loans):
    rows = loans.history()[0]
    assert np.array_equal(one.model.predict_proba(rows), other.model.predict_proba(rows))
    assert (one.queries, one.fidelity, one.model.labels) == (other.queries, other.fidelity, other.model.labels)


def test_a_server_that_refuses_a_quarter_and_drops_some_gives_the_same_copy(endpoint, copy_loans, loans):
    rng, dropped = random.Random(0), []

    def flaky(request):
        if (luck := rng.random()) < 0.25:
            return rng.choice([429, 502, 503, 504]), b"later", {"Retry-After": "0"} if luck < 0.2 else {}
        return dropped.append(request) if luck < 0.32 else steady(request)

    calm = copy_loans(http(endpoint(steady), concurrency=1), batch_size=25)
    result = copy_loans(http(server := endpoint(flaky)), batch_size=25)
    assert_same(result, calm, loans)
    assert len(dropped) > 2
    assert result.calls == len(server.requests) > 1.25 * calm.calls


def test_a_batch_that_is_too_large_is_halved_and_stays_so(endpoint, copy_loans, loans):
    server = endpoint(lambda request: (413, b"too large") if len(request.body) > 150 else steady(request))
    assert_same(copy_loans(http(server, concurrency=1)), copy_loans(http(endpoint(steady))), loans)
    assert [size for request in server.requests if (size := len(request.body)) > 150] == [1000, 500, 250]
    with pytest.raises(copista.OracleError, match="413"):
        labels(http(endpoint(lambda _: (413, b""))))


@pytest.mark.parametrize("status", [301, 400, 401, 403, 404, 422, 500])
def test_any_other_status_fails_at_once_in_the_servers_words(endpoint, copy_loans, status):
    server = endpoint(lambda _: (status, b"income must be given\x1b[2J"))
    with pytest.raises(copista.OracleError, match=f"answered {status} .*income must be given") as caught:
        copy_loans(http(server))
    assert [len(request.body) for request in server.requests] == [8]
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(endpoint, as_date):
    pause = email.utils.formatdate(time.time() + 3, usegmt=True) if as_date else "1"
    replies = iter([(429, b"", {"Retry-After": pause}), [1, 2, 3]])
    assert labels(http(server := endpoint(lambda _: next(replies)))) == [1, 2, 3]
    assert server.requests[1].at - server.requests[0].at >= 1


def test_retries_come_to_an_end(endpoint):
    with pytest.raises(copista.OracleError, match=r"gave up after 3 attempts: .*503.*asleep"):
        labels(http(server := endpoint(lambda _: (503, b"asleep")), retries=2))
    assert len(server.requests) == 3
    with pytest.raises(copista.OracleError, match=r"a pause of 24\.0 hours"):
        labels(http(endpoint(lambda _: (429, b"", {"Retry-After": "86400"}))))


def test_a_call_that_times_out_is_made_again(endpoint):
    release = threading.Event()
    server = endpoint(lambda _: [1, 2, 3] if len(server.requests) > 1 else release.wait(60))
    assert labels(http(server, timeout=0.3)) == [1, 2, 3]
    release.set()


def test_a_server_that_was_never_there_is_not_waited_for(endpoint, copy_loans):
    (server := endpoint(steady)).shutdown()
    server.server_close()
    with pytest.raises(copista.OracleError, match="cannot connect to"):
        copy_loans(http(server), max_calls=1)


def test_max_calls_counts_retries(endpoint, copy_loans):
    server = endpoint(lambda request: (503, b"", {"Retry-After": "0"}) if len(server.requests) % 2 else steady(request))
    with pytest.raises(copista.OracleError, match="max_calls"):
        copy_loans(http(server), batch_size=50, max_calls=15)
    assert len(server.requests) == 15


def test_answers_in_flight_when_a_call_fails_are_kept(endpoint, copy_loans, tmp_path):
    count, answered = itertools.count(), []

    def failing(request):
        if next(count) == 6:
            return 403, b"quota"
        time.sleep(0.05)
        answered.extend(row["income"] for row in request.body if row["income"])
        return steady(request)

    with pytest.raises(copista.OracleError, match="quota"):
        copy_loans(http(endpoint(failing)), batch_size=20, folder=tmp_path)
    assert set(copista.read_answers(tmp_path)["income"].dropna()) == set(answered)


def test_concurrency_is_reached_and_not_passed(endpoint):
    together, present, most = threading.Barrier(3, timeout=30), [], []

    def respond(request):
        present.append(request)
        most.append(len(present))
        together.wait()
        present.pop()
        return [0]

    assert labels(http(endpoint(respond), concurrency=3), pd.concat([ROWS] * 4), 1) == [0] * 12
    assert max(most) == 3


def test_the_rate_limit_spaces_the_calls(endpoint):
    started = time.monotonic()
    labels(http(server := endpoint(lambda _: [0]), rate=20), pd.concat([ROWS] * 3), 1)
    assert all(request.at - started >= at / 20 for at, request in enumerate(server.requests))
    assert len(server.requests) == 9


def test_rows_that_a_server_rejects_can_be_skipped(endpoint, copy_loans):
    refused = set()

    def validating(request):
        if len(request.body) == 1 and request.body[0]["age"] < 20:
            refused.add(json.dumps(request.body))
        return (422, b"too young") if any(row["age"] < 20 for row in request.body) else steady(request)

    assert copy_loans(http(endpoint(validating)), skip_rejected=True, budget=500).rejected == len(refused) > 0


def test_a_token_is_sent_and_is_kept_nowhere(endpoint, copy_loans, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("LOANS_TOKEN", TOKEN + "\n")
    caplog.set_level(logging.DEBUG)
    copy_loans(http(server := endpoint(steady), token_env="LOANS_TOKEN"), folder=tmp_path)
    assert {request.headers["Authorization"] for request in server.requests} == {f"Bearer {TOKEN}"}
    provenance = json.dumps(copista.load(tmp_path / "model.copista").provenance)
    assert not any(b"s3cr3t" in path.read_bytes() for path in tmp_path.iterdir())

    echo = endpoint(lambda request: (401, {"refused": request.headers["X-Key"]}))
    with pytest.raises(copista.OracleError, match=r'"refused": "\*\*\*"') as caught:
        labels(http(echo, token_env="LOANS_TOKEN", token_header="X-Key"))
    assert "s3cr3t" not in provenance + caplog.text + str(caught.getrepr(style="native"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"token_env": TOKEN}, "not the token itself"),
        ({"token_env": "s3cr3t"}, "unset"),
        ({"headers": {"Authorization": TOKEN}}, "must hold no token"),
        ({"headers": ["a"]}, "must be a table"),
        ({"url": "http://me:s3cr3t@127.0.0.1/"}, "no user or password"),
        ({"url": "127.0.0.1/score"}, "begins with http"),
        ({"request": {"rows": "rows"}}, "request: must hold"),
        ({"request": ["$row", "$rows"]}, "request: must hold"),
    ],
)
def test_wrong_settings_are_refused_before_any_call(endpoint, settings, words):
    with pytest.raises(copista.InputError, match=words) as caught:
        labels(http(server := endpoint(steady), **settings))
    assert "s3cr3t" not in str(caught.value)
    assert not server.requests


OBJECTS = [{"x": 0.1, "kind": "a"}, {"x": None, "kind": "b"}, {"x": 3.0, "kind": None}]
MATRIX = [[0.1, "a"], [None, "b"], [3.0, None]]


@pytest.mark.parametrize(
    ("request_", "bodies", "reply", "answer"),
    [
        ("$rows", [OBJECTS], "", ["01"] * 3),
        ({"v": 2, "in": {"data": "$matrix"}}, [{"v": 2, "in": {"data": MATRIX}}], "out.0", {"out": [["01"] * 3]}),
        (["$names", "$matrix"], [[["x", "kind"], MATRIX]], "r.*.y", {"r": [{"y": "01", "p": 0.5}] * 3}),
        ("$columns", [{"x": [0.1, None, 3.0], "kind": ["a", "b", None]}], "", [{"y": "01"}] * 3),
        ({"applicant": "$row"}, [{"applicant": row} for row in OBJECTS], "decision", {"decision": "01"}),
        ("$values", MATRIX, "", ["01"]),
    ],
)
def test_any_shape_of_request_and_reply(endpoint, request_, bodies, reply, answer):
    server = endpoint(lambda _: answer)
    assert labels(http(server, request=request_, reply=reply, concurrency=1), batch_size=100) == ["01"] * 3
    assert json.dumps([request.body for request in server.requests]) == json.dumps(bodies)


@pytest.mark.parametrize(
    ("settings", "answer", "expected"),
    [
        ({"request": "$row", "threshold": 0.5}, 0.7, [1] * 3),
        ({"request": "$row", "argmax": True}, [0.1, 0.2, 0.7], [2] * 3),
        ({"request": "$row", "argmax": True}, {"yes": 0.2, "no": 0.8}, ["no"] * 3),
        ({"name": "mlflow"}, {"predictions": [[3], [7], [40]]}, [3, 7, 40]),
        ({"name": "mlflow"}, {"predictions": [{"0": True}] * 3}, [True] * 3),
        ({"name": "mlflow", "output": "y"}, {"predictions": [{"y": -1, "p": 0.5}] * 3}, [-1] * 3),
        ({"name": "mlflow", "output": "p", "threshold": 0.5}, {"predictions": {"p": [0, 1, 0.5]}}, [0, 1, 1]),
        ({"name": "kserve", "output": "y"}, {"outputs": [{"name": "p"}, {"name": "y", "data": [1, 2, 3]}]}, [1, 2, 3]),
    ],
)
def test_the_forms_that_an_answer_takes(endpoint, settings, answer, expected):
    assert labels(http(endpoint(lambda _: answer), **settings)) == expected


@pytest.mark.parametrize(
    ("settings", "answer", "words"),
    [
        (
            {"reply": "result.label"},
            {"result": {"class": 1}},
            'has "label", the server gave an object with the keys class',
        ),
        ({}, [{"y": 1, "p": 0.5}] * 3, 'set outputs={"y": "label", "p": "number"}'),
        ({}, [1, 2], "2 labels for 3 rows"),
        ({}, b"<html>Sign in</html>", "did not answer in JSON: <html>Sign in"),
        ({"name": "mlflow"}, {"labels": []}, 'no "predictions"'),
        ({"name": "mlflow", "output": "z"}, {"predictions": [{"y": 1}] * 3}, 'keys y for a row, with no "z"'),
        ({"name": "kserve"}, [1, 2, 3], 'no "outputs"'),
        ({"name": "kserve", "output": "z"}, {"outputs": [{"name": "y"}]}, 'no "z". It gave: y'),
    ],
)
def test_a_reply_of_another_shape_says_what_came(endpoint, settings, answer, words):
    with pytest.raises(copista.OracleError, match=words):
        labels(http(endpoint(lambda _: answer), **settings))


def test_v2_tensors_have_the_types_of_their_columns(endpoint):
    server = endpoint(lambda _: {"outputs": [{"name": "y", "data": [0, 1]}]})
    rows = pd.DataFrame({"n": [1, 2], "term": pd.Categorical([12, 36]), "x": [1.0, np.nan], "b": [True, False]})
    labels(http(server, name="kserve"), rows.assign(day=pd.to_datetime(["2024-01-31", None])))
    labels(http(server, name="kserve", matrix="input-0"), rows)
    columns, matrix = (request.body["inputs"] for request in server.requests)
    assert [tensor["datatype"] for tensor in columns] == ["INT64", "INT64", "FP64", "BOOL", "BYTES"]
    assert columns[-1]["data"] == ["2024-01-31T00:00:00", None]
    assert matrix == [{"name": "input-0", "shape": [2, 4], "datatype": "FP32", "data": [1, 12, 1, 1, 2, 36, None, 0]}]
    with pytest.raises(copista.OracleError, match="INT64 cannot hold"):
        labels(http(server, name="kserve", matrix="input-0", datatype="INT64"), rows)


def test_a_dry_run_sends_nothing_and_the_command_line_then_copies(endpoint, loans, tmp_path):
    server = endpoint(steady)
    (tmp_path / "space.toml").write_text(copista.Space.from_dict(loans.COLUMNS, ["age >= 85"]).to_toml())
    (tmp_path / "loans.toml").write_text(
        'space = "space.toml"\nbudget = 1000\nfolder = "run"\nbatch_size = 100\nloop = "single-pass"\n'
        f'hypothesis = "tree"\nthreads = 1\n[oracle]\nname = "http"\nurl = "{server.url}"\nrate = 200\n'
    )

    def run(*flags):
        ended = CliRunner().invoke(main, ["run", str(tmp_path / "loans.toml"), *flags])
        assert not ended.exit_code, ended.output
        return ended.stdout

    words = " ".join(run("--dry-run", "--max-calls", "5").split())
    assert "1,000 rows in 11 calls of up to 100 rows" in words
    assert "max_calls would stop the run after 5" in words
    assert [row["age"] >= 85 for row in json.loads(run("--dry-run", "--json"))["sample"]] == [True] * 5
    assert not server.requests
    assert not (tmp_path / "run").exists()

    figures = json.loads(run("--json", "--skip-rejected"))
    assert figures["calls"] == len(server.requests) >= 11
    assert json.loads(run("--dry-run", "--json", "--budget", "3000"))["queries"] == 3_000 - figures["queries"]


@pytest.mark.parametrize(
    "written", ["%a, %d %b %Y %H:%M:%S GMT", "%a, %d %b %Y %H:%M:%S -0000", "%a %b %d %H:%M:%S %Y"]
)
def test_a_retry_after_date_is_in_gmt_wherever_this_machine_is(written):
    header = time.strftime(written, time.gmtime(time.time() + 1_800))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("TZ", "EST5")
            time.tzset()
            assert 1_500 < seconds_to_wait(header) <= 1_800
    finally:
        time.tzset()


def test_a_batch_over_tritons_limit_is_halved(endpoint):
    def triton(request):
        rows = request.body["inputs"][0]["shape"][0]
        if rows > 2:
            return 400, {"error": "[request id: <id_unknown>] inference request batch-size must be <= 2 for 'loans'"}
        return {"outputs": [{"name": "label", "data": [1] * rows}]}

    rows = pd.DataFrame({"x": np.arange(8.0)})
    assert labels(http(server := endpoint(triton), name="kserve", matrix="x", concurrency=1), rows) == [1] * 8
    assert [request.body["inputs"][0]["shape"][0] for request in server.requests] == [8, 4, 2, 2, 2, 2]


@pytest.mark.parametrize(
    ("settings", "reply"),
    [
        ({}, lambda words: {"error": words}),
        ({}, lambda words: {"error": "." * 52 + words}),
        ({"threshold": 0.5}, lambda words: {"error": words}),
        ({"request": "$row"}, lambda words: {"error": words}),
        ({}, lambda words: [words] * 8),
        ({"reply": "label"}, lambda words: {words: 1}),
        ({"name": "mlflow"}, lambda words: {"predictions": words}),
        ({"name": "kserve", "output": "y"}, lambda words: {"outputs": [{"name": words}]}),
    ],
)
def test_a_token_in_a_200_reply_is_neither_shown_nor_kept(endpoint, copy_loans, monkeypatch, tmp_path, settings, reply):
    monkeypatch.setenv("LOANS_TOKEN", TOKEN)
    server = endpoint(lambda request: reply(request.headers["Authorization"] + " has expired"))
    with pytest.raises(copista.OracleError) as caught:
        copy_loans(http(server, token_env="LOANS_TOKEN", **settings), folder=tmp_path)
    assert "s3cr3t" not in str(caught.getrepr(style="native"))
    assert not any(b"s3cr3t" in path.read_bytes() for path in tmp_path.iterdir())


def test_a_key_in_the_address_or_a_header_is_blanked(endpoint):
    server = endpoint(lambda _: (403, b"the keys qk3y1234z and hk3y5678z are not for the model loans"))
    oracle = http(server, url=server.url + "?model=loans&api_key=qk3y1234z", headers={"X-Key": "hk3y5678z"})
    with pytest.raises(copista.OracleError, match=r"the keys \*\*\* and \*\*\* are not for the model loans"):
        labels(oracle)


def test_a_label_may_equal_a_plain_word_in_the_address(endpoint):
    server = endpoint(lambda _: ["platinum"] * 3)
    assert labels(http(server, url=server.url + "?product_key=platinum")) == ["platinum"] * 3


@pytest.mark.parametrize(
    "address",
    ["http://me:s3cr3t@127.0.0.1/score", "HTTPS://127.0.0.1/score?key=s3cr3t", "me:s3cr3t@127.0.0.1:8000/invocations"],
)
def test_a_plain_url_is_refused_with_the_oracle_that_takes_it(copy_loans, address):
    with pytest.raises(copista.InputError, match='use the oracle "http"') as caught:
        copy_loans(address)
    assert "s3cr3t" not in str(caught.getrepr(style="native"))


@pytest.mark.parametrize(
    ("settings", "answer"),
    [
        ({}, [0.5, None, 0.5]),
        ({}, [[0.5, 0.5], None, [0.5, 0.5]]),
        ({}, [{"no": 0.5, "yes": 0.5}, None, {"no": 0.5, "yes": 0.5}]),
        ({}, [{"p": 0.5}, {}, {"p": 0.5}]),
        ({}, b"[0.5, NaN, 0.5]"),
        ({"reply": "*.result.p"}, [{"result": {"p": 0.5}}, {"result": None}, {"result": {"p": 0.5}}]),
        ({"name": "mlflow", "output": "p"}, {"predictions": [{"p": 0.5}, None, {"p": 0.5}]}),
        ({"name": "kserve"}, {"outputs": [{"data": [0.5, 0.5, None, None, 0.5, 0.5]}]}),
        ({"name": "kserve"}, {"outputs": [{"data": [[0.5, 0.5], None, [0.5, 0.5]]}]}),
    ],
)
def test_a_null_score_is_nan_for_its_row_alone(endpoint, settings, answer):
    with resolve("oracle", http(endpoint(lambda _: answer), **settings)).scoring().opened() as oracle:
        scores = np.asarray(oracle.predict(ROWS), dtype=float).reshape(3, -1)
    assert np.isnan(scores[1]).all()
    assert (scores[[0, 2]] == 0.5).all()


@pytest.mark.parametrize("has_signature", [True, False])
def test_mlflow_gets_times_without_their_zone_only_if_it_refuses_them(endpoint, has_signature):
    def mlflow(request):
        times = [row[0] for row in request.body["dataframe_split"]["data"]]
        if has_signature and "+" in times[0]:
            return 400, {"message": "Cannot use .astype to convert from timezone-aware dtype to timezone-naive dtype."}
        return {"predictions": times}

    rows = pd.DataFrame({"at": pd.to_datetime(["2024-01-01 09:00", "2024-07-01 10:00"]).tz_localize("Europe/Madrid")})
    with warnings.catch_warnings(record=True, action="always") as caught:
        seen = labels(http(server := endpoint(mlflow), name="mlflow", concurrency=1), rows, 1)
    zones = ("", "") if has_signature else ("+01:00", "+02:00")
    assert seen == [f"2024-01-01T09:00:00{zones[0]}", f"2024-07-01T10:00:00{zones[1]}"]
    assert len(server.requests) == 2 + has_signature
    assert sum("clock time" in str(warning.message) for warning in caught) == has_signature


@pytest.mark.parametrize("has_metadata", [True, False])
def test_triton_gets_each_input_in_its_configured_type_and_shape(endpoint, has_metadata):
    types = {"x": "FP32", "n": "INT32", "m": "FP32", "kind": "BYTES"}
    metadata = {"inputs": [{"name": name, "datatype": kind, "shape": [-1, 1]} for name, kind in types.items()]}

    def triton(request):
        if request.body is None:
            return metadata if has_metadata and request.path.endswith("/loans") else (404, b"")
        for one in request.body["inputs"]:
            name, sent = one["name"], one["datatype"]
            if sent != types[name]:
                words = f"inference input '{name}' data-type is '{sent}', but model 'loans' expects '{types[name]}'"
                return 400, {"error": words}
            if one["shape"] != [2, 1]:
                return 400, {"error": f"unexpected shape for input '{name}'. Expected [-1,1], got {one['shape']}"}
        return {"outputs": [{"name": "label", "shape": [2, 1], "data": request.body["inputs"][1]["data"]}]}

    rows = pd.DataFrame({"x": [0.5, 1.5], "n": [3, 4], "m": [1, 2], "kind": ["a", "b"]})
    assert labels(endpoint(triton).url + "/v2/models/loans/infer", rows) == [3, 4]


def test_a_request_that_timed_out_at_the_server_is_sent_again(endpoint):
    replies = iter([(408, b"", {"Retry-After": "0"}), [1, 2, 3]])
    assert labels(http(endpoint(lambda _: next(replies)))) == [1, 2, 3]
