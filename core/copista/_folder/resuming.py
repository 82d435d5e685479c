"""Run a plan in its folder: resume the last segment if the plan is the same, or else begin another."""

import hashlib
import json
import warnings
from pathlib import Path

import attrs

from copista._base.errors import CopistaError, CopistaWarning, InputError
from copista._contracts.components import described
from copista._folder.history import FILE_NAME, VERSION, History, taken_together
from copista._folder.identity import check_original, signature
from copista._folder.journal import DivergedError, FolderJournal
from copista._folder.locking import locked_folder
from copista._folder.log import keep_log
from copista._folder.records import Appender, Record, appending
from copista._model.archive import FILE_IN_FOLDER
from copista._registry.plugins import registry
from copista._run.caller import CallCounter, Caller
from copista._run.engine import Engine, calling
from copista._run.plan import Plan
from copista._run.rechecks import Rechecks
from copista._run.replies import is_plain_number
from copista._run.result import Result
from copista._run.rows import Rows, digest_of

_SPACE_FILE = "journal-space.toml"


def execute_in(folder: Path, plan: Plan) -> Result:
    with locked_folder(folder):
        history = History.read(folder)
        plan = settled(plan, history, folder)
        with appending(folder / FILE_NAME, history.end) as appender:
            if not history.end:
                appender.append({"kind": "format", "format": "copista-run", "version": VERSION})
            if not history.segments:
                _replace(folder / _SPACE_FILE, plan.space.to_toml())
            capped = plan.max_calls is not None
            counter = CallCounter(plan.max_calls, history.calls, lambda: appender.append({"kind": "call"}, sync=capped))
            with calling(plan, counter) as caller:
                result = _resume_or_begin(folder, plan, history, appender, caller, counter)
        keep_log(folder, plan.divided_rows()[0])
        result.model.save(folder / FILE_IN_FOLDER)
        _replace(folder / "result.json", json.dumps({"version": 1, **result.to_dict()}, indent=1))
    return result


def settled(plan: Plan, history: History, folder: Path) -> Plan:
    """The plan, checked against the folder, and with the folder's own choices where it made none."""
    if not history.segments:
        if plan.oracle is None and not plan.rows.has_answers:
            raise InputError(f"original: is required, as {folder} holds no answers")
        return plan
    last = history.segments[-1].heading
    if difference := plan.space._difference_from(last["space"]):
        raise InputError(
            f"folder: {folder} holds a run on a different space: {difference}. Give the space that it had, which is "
            f"in {folder / _SPACE_FILE}, or use another folder."
        )
    if plan.budget < (spent := taken_together(history.segments).queries):
        raise InputError(
            f"budget: counts the {spent:,} queries that {folder} holds, so it cannot be {plan.budget:,}. "
            f"To make no new query, give {spent:,}."
        )
    kept = {"seed": last["plan"]["seed"], "threads": last["threads"]}
    kept = {name: value for name, value in kept.items() if getattr(plan.settings, name) is None}
    plan = attrs.evolve(plan, **kept, decision=plan.decision if plan.oracle else history.decision or plan.decision)
    _check_kind_of_answers(plan, history, folder)
    # A row that one segment learned from must not be held out to judge the next.
    same_rows = (one.heading["split"] for one in history.segments if one.heading["plan"]["rows"] == _rows_digest(plan))
    split = next(same_rows, None)
    return attrs.evolve(plan, split=split and (split[0], split[1]), kept_log=_kept_log(plan, history, folder))


def _kept_log(plan: Plan, history: History, folder: Path) -> Rows | None:
    are_scores = plan.learn_from == "scores"
    if not are_scores and plan.decision != history.decision:  # those labels came from another threshold
        return None
    kept = registry().manager.hook.copista_kept_log(folder=folder, learn_from=plan.learn_from)
    return Rows.of(plan.space, kept[0], kept[1], are_scores=are_scores) if kept else None


def _check_kind_of_answers(plan: Plan, history: History, folder: Path) -> None:
    if (outputs := history.segments[-1].heading["plan"].get("outputs")) != plan.outputs:
        held = f"answers with outputs={json.dumps(outputs)}" if outputs else "answers with one output"
        raise InputError(f"folder: {folder} holds {held}: give the same, or use another folder")
    batches = history.segments[-1].batches
    scores = next((batch.reply.scores for batch in batches if batch.reply.scores is not None), None)
    if scores is None and plan.decision:
        remedy = 'leave out threshold, argmax and learn_from="scores"'
        raise InputError(f"folder: {folder} holds the original's labels: {remedy}, or use another folder")
    if scores is None or plan.learn_from == "scores":
        return
    if plan.decision is None or is_plain_number(plan.decision, scores):
        remedy = 'set a threshold, argmax or learn_from="scores"'
        raise InputError(f"folder: {folder} holds the original's scores: {remedy}, or use another folder")


def _resume_or_begin(
    folder: Path, plan: Plan, history: History, appender: Appender, caller: Caller | None, counter: CallCounter
) -> Result:
    segments, heading = history.segments, _heading(plan)

    def check_identity() -> None:
        if caller:
            earlier = taken_together(segments)
            measured = Rechecks._recorded(earlier, plan.decision, by_scores=True)
            check_original(caller, plan.space, earlier.batches, measured, folder)

    if resumes := bool(segments) and segments[-1].heading["plan"] == heading["plan"]:
        check_identity()
        try:
            return Engine(plan, caller, counter, FolderJournal(segments[:-1], segments[-1], appender)).result()
        except DivergedError:
            warnings.warn(
                f"run again, this plan asked for other rows than {folder} records: a setting, the threads or "
                "a library has changed. It goes on from the recorded answers, so none is lost.",
                CopistaWarning,
                stacklevel=4,
            )
    engine = Engine(plan, caller, counter, FolderJournal(segments, None, appender))
    if segments and not resumes:
        is_reached_otherwise = heading["original"] != segments[-1].heading["original"]
        if is_reached_otherwise or not engine.budget.is_spent:
            check_identity()
    appender.append({"kind": "leg", "leg": len(segments), **heading})
    return engine.result()


def _heading(plan: Plan) -> Record:
    """What is recorded of a segment, as it is read back. Two with an equal "plan" ask the same rows."""
    steering = {
        **{name: value for name, value in plan.stored_settings().items() if name not in ("metrics", "skip_rejected")},
        "oracle": plan.oracle is not None,
        "decision": plan.decision and attrs.asdict(plan.decision),
        "target": described(plan.target),
        "rows": _rows_digest(plan),
        **({"kept_log": len(plan.kept_log)} if plan.kept_log else {}),
        **({"derived": plan.space.derived} if plan.space.derived else {}),
    }
    rest = {"threads": plan.threads, "split": plan.row_split, "original": plan.oracle and signature(plan.oracle)}
    heading = {"plan": steering, **rest, "space": plan.space._to_document()}
    return dict(json.loads(json.dumps(heading, default=lambda date: date.isoformat())))


def _rows_digest(plan: Plan) -> str:
    digest = hashlib.sha256(repr([len(plan.rows), plan.rows.labels is not None and plan.rows.labels.tolist()]).encode())
    for array in (plan.rows.points, plan.test_rows.points, plan.rows.scores):
        digest.update(b"" if array is None else array.tobytes())
    digest.update((digest_of(plan.rows.frame) + digest_of(plan.test_rows.frame)).encode())
    return digest.hexdigest()[:16]


def _replace(path: Path, text: str) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        partial.write_text(text, encoding="utf-8")
        partial.replace(path)
    except OSError as error:
        raise CopistaError(f"cannot write {path}: {error.strerror}. Put that right, and run again.") from error
