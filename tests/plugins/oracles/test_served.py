"""Through a real `mlflow models serve` and a real MLServer."""

import json
import subprocess
from types import SimpleNamespace

import numpy as np
import pytest

import copista
from copista.features import ask_labels
from copista.plugin import resolve


def directly(python, script, model):
    def label(rows):
        text = rows.to_csv(index=False).encode()
        ended = subprocess.run([python, "-E", script, "label", model], input=text, capture_output=True, check=True)
        return ended.stdout.decode().split()

    return label


@pytest.fixture(scope="module")
def mlflow(environment, serving, free_port, loans, tmp_path_factory):
    programs, folder, port = environment("COPISTA_MLFLOW_ENV"), tmp_path_factory.mktemp("mlflow"), free_port()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
        subprocess.run(
            [programs / "python", "-E", loans.script, "fit", "model.joblib", "model"], cwd=folder, check=True
        )
        args = [programs / "mlflow", "models", "serve", "-m", "model", "--env-manager", "local", "--port", str(port)]
        with serving([*args, "--host", "127.0.0.1"], f"http://127.0.0.1:{port}/ping", folder):
            label = directly(programs / "python", loans.script, folder / "model.joblib")
            yield SimpleNamespace(name="mlflow", url=f"http://127.0.0.1:{port}/invocations", directly=label)


@pytest.fixture(scope="module")
def mlserver(environment, serving, free_port, loans, tmp_path_factory):
    programs, folder, port = environment("COPISTA_MLSERVER_ENV"), tmp_path_factory.mktemp("mlserver"), free_port()
    subprocess.run([programs / "python", "-E", loans.script, "fit", folder / "model.joblib"], check=True)
    model = {"name": "loans", "implementation": "mlserver_sklearn.SKLearnModel", "parameters": {"uri": "model.joblib"}}
    ports = {"http_port": port, "grpc_port": free_port(), "metrics_endpoint": None}
    (folder / "model-settings.json").write_text(json.dumps(model))
    (folder / "settings.json").write_text(json.dumps({"host": "127.0.0.1", "parallel_workers": 0, **ports}))
    route = f"http://127.0.0.1:{port}/v2/models/loans"
    with serving([programs / "mlserver", "start", "."], f"{route}/ready", folder):
        label = directly(programs / "python", loans.script, folder / "model.joblib")
        yield SimpleNamespace(name="kserve", url=f"{route}/infer", directly=label)


@pytest.fixture(params=["mlflow", "mlserver"])
def server(request):
    return request.getfixturevalue(request.param)


def test_a_served_pipeline_is_copied_from_its_address_alone(server, assert_copies):
    result = assert_copies(server.url, server.directly, batch_size=200)
    assert result.model.provenance["settings"]["oracle"] == server.name


def test_a_row_alone_gets_the_label_that_it_gets_among_others(server, loans):
    rows = loans.history(60)[0]
    assert rows[["income", "job"]].isna().any().all()
    with resolve("oracle", server.url).opened() as oracle:
        assert np.array_equal(ask_labels(oracle, rows), ask_labels(oracle, rows, 1))


def test_a_wrong_space_costs_one_call_and_shows_the_reply(server):
    with pytest.raises(copista.OracleError, match=r"answered (400 .*income|500)"):
        copista.copy(server.url, {"x": {"type": "real", "min": 0, "max": 1}}, budget=1_000, max_calls=1)


def test_a_v2_server_gives_scores(mlserver, assert_copies):
    scores = {"output": "predict_proba", "argmax": True, "labels": ["approve", "decline", "refer"]}
    assert_copies({"name": "kserve", "url": mlserver.url, **scores}, mlserver.directly)
