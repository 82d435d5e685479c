"""Run a plan in its folder: resume the last leg if the plan is the same, or else begin another."""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import attrs
import filelock

from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._contracts.components import described
from copista._folder.identity import SPACE_FILE, as_json, check_original, check_space, signature
from copista._folder.journal import FILE_NAME, VERSION, Journal
from copista._folder.leg import DivergedError, Leg
from copista._folder.records import Appender, Record, appending
from copista._model.archive import FILE_IN_FOLDER
from copista._run.caller import Caller, Meter
from copista._run.engine import Engine, calling
from copista._run.plan import Plan
from copista._run.result import Result


def execute_in(folder: Path, plan: Plan) -> Result:
    with _locked(folder):
        journal = Journal.read(folder)
        plan = settled(plan, journal, folder)
        with appending(folder / FILE_NAME, journal.end) as appender:
            if not journal.end:
                appender.append({"kind": "format", "format": "copista-run", "version": VERSION})
            if not journal.legs:
                _replace(folder / SPACE_FILE, plan.space.to_toml())
            capped = plan.max_calls is not None
            meter = Meter(plan.max_calls, journal.calls, lambda: appender.append({"kind": "call"}, sync=capped))
            with calling(plan, meter) as caller:
                result = _Sitting(folder, plan, journal, appender, caller, meter).result()
        result.model.save(folder / FILE_IN_FOLDER)
        _replace(folder / "result.json", json.dumps({"version": 1, **result.to_dict()}, indent=1))
    return result


def settled(plan: Plan, journal: Journal, folder: Path) -> Plan:
    """The plan, checked against the folder, and with the folder's own choices where it made none."""
    if not journal.legs:
        if plan.oracle is None and plan.rows.labels is None:
            raise InputError(f"original: is required, as {folder} holds no answers")
        return plan
    last = journal.legs[-1].heading
    check_space(plan.space, last["space"], folder)
    if plan.budget < (spent := sum(len(paid.points) for paid in journal.paid)):
        raise InputError(
            f"budget: counts the {spent:,} queries that {folder} holds, so it cannot be {plan.budget:,}. "
            f"To make no new query, give {spent:,}."
        )
    if plan.oracle is None:
        plan = attrs.evolve(plan, decision=journal.decision)
    elif bool(plan.decision) != bool(last["plan"]["decision"]):
        held, remedy = ("labels", "leave out threshold and argmax") if plan.decision else ("scores", "set a threshold")
        raise InputError(f"folder: {folder} holds the original's {held}: {remedy}, or use another folder")
    kept = {"seed": last["plan"]["seed"], "threads": last["threads"]}
    plan = attrs.evolve(plan, **{name: value for name, value in kept.items() if name not in plan.given})
    # A row that one leg learned from must not be held out to judge the next.
    same_rows = (leg.heading for leg in journal.legs if leg.heading["plan"]["rows"] == _rows_digest(plan))
    seed, most = next(same_rows, {"split": plan.split})["split"]
    return attrs.evolve(plan, split=(seed, most))


@attrs.frozen
class _Sitting:
    """One call of `copista.copy` on a folder."""

    folder: Path
    plan: Plan
    journal: Journal
    appender: Appender
    caller: Caller | None
    meter: Meter

    def result(self) -> Result:
        legs, heading = self.journal.legs, _heading(self.plan)
        if resumes := bool(legs) and legs[-1].heading["plan"] == heading["plan"]:
            self._check_original()
            try:
                return self._engine(Leg(legs[:-1], legs[-1], self.appender)).result()
            except DivergedError:
                warnings.warn(
                    f"run again, this plan asked for other rows than {self.folder} records: a setting, the threads or "
                    "a library has changed. It goes on from the recorded answers, so none is lost.",
                    CopistaWarning,
                    stacklevel=4,
                )
        engine = self._engine(Leg(legs, None, self.appender))
        if legs and not resumes and (not engine.is_spent or heading["original"] != legs[-1].heading["original"]):
            self._check_original()
        self.appender.append({"kind": "leg", "leg": len(legs), **heading})
        return engine.result()

    def _engine(self, leg: Leg) -> Engine:
        return Engine(self.plan, self.caller, self.meter, leg)

    def _check_original(self) -> None:
        if self.caller:
            check_original(self.caller, self.plan.space, self.journal.paid, self.folder)


def _heading(plan: Plan) -> Record:
    """What is recorded of a leg. Two with an equal "plan" ask the same rows."""
    steering = {
        **{name: value for name, value in plan.settings().items() if name not in ("metrics", "skip_rejected")},
        "oracle": plan.oracle is not None,
        "decision": plan.decision and attrs.asdict(plan.decision),
        "target": described(plan.target),
        "rows": _rows_digest(plan),
    }
    rest = {"threads": plan.threads, "split": plan.split, "original": plan.oracle and signature(plan.oracle)}
    return dict(as_json({"plan": steering, **rest, "space": plan.space._to_document()}))


def _rows_digest(plan: Plan) -> str:
    digest = hashlib.sha256(repr([len(plan.rows), plan.rows.labels is not None and plan.rows.labels.tolist()]).encode())
    for rows in (plan.rows, plan.test_rows):
        digest.update(rows.points.tobytes())
    return digest.hexdigest()[:16]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    lock = filelock.FileLock(folder / "lock", blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except filelock.Timeout:
        raise InputError(f"folder: another run is using {folder}. Wait for it to end, or use another folder.") from None
    except OSError as error:
        raise InputError(f"folder: cannot make {folder}: {error.strerror}") from error
    try:
        yield
    finally:
        lock.release()


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise CopistaError(f"cannot write {path}: {error.strerror}. Put that right, and run again.") from error
