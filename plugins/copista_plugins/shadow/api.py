"""`copista.shadow`."""

import datetime
import hashlib
import json
import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

import copista
from copista import CopistaWarning, InputError, Model
from copista.features import Faults, RunFolder, as_given, checked_settings, chosen_components, for_json
from copista.plugin import Oracle, Settings, name_of, resolve, setting
from copista_plugins.compare.answers import PairedAnswers
from copista_plugins.compare.api import comparison_of
from copista_plugins.compare.sides import CopySide
from copista_plugins.compare.stability import Shift
from copista_plugins.shadow import change, repair
from copista_plugins.shadow.baseline import expectation, real_points
from copista_plugins.shadow.intake import log_of_run, read_beside
from copista_plugins.shadow.log import Log, is_among
from copista_plugins.shadow.outcome import ShadowRound
from copista_plugins.shadow.rounds import VERSION, RoundFolder, Rounds

_IDENTITY_PROBE = 32  # the most rows with which a folder checks its original, outside the budget of the run


@attrs.frozen(kw_only=True)
class _Options:
    folder: Path
    budget: int | None = setting(None, help="the most rows to send to the original", least=200)
    batch_size: int | None = setting(None, help="the most rows in one call", least=1)


def shadow(
    folder: str | os.PathLike[str],
    rows: Any,
    answers: Any,
    *,
    original: Any = None,
    budget: int | None = None,
    hypothesis: Any = None,
    batch_size: int | None = None,
) -> ShadowRound:
    """Measure a run's copy on a new log, repair it from that log, and keep whichever copy is more faithful.

    A quarter of the log is held out to judge the old copy and the repaired one. Those rows never train a later round.
    The same call finishes a round that was cut short. If the round has been finished, it changes nothing.

    Args:
        folder: The folder of a finished run. Its model.copista is replaced only by a better copy.
        rows: The log, as a frame or a file, with all of the original's inputs.
        answers: The original's decisions or scores for `rows`, or the name of the column that holds them. Scores for
            several classes may be a list of columns.
        original: The original, given as it was for the run. It is asked whether it has changed, and about points near
            the log's rows where the two are most likely to disagree.
        budget: The most rows to send to `original` in this round; at least 200.
        hypothesis: The family of the repaired copy. The default is that of the run.
        batch_size: The most rows in one call to `original`.

    Raises:
        InputError: If an argument or the log is wrong. The folder is then as it was.
        OracleError: If the original fails, or does not give the answers that the log has.
    """
    faults, oracle = Faults(), None
    with faults.under():
        options = checked_settings(_Options, {"folder": folder, "budget": budget, "batch_size": batch_size})
    with faults.under("original"):
        oracle = None if original is None else resolve("oracle", original)
    if (original is None) != (budget is None):
        faults.add("budget: goes with the original: give both to make queries, or neither to learn from the log alone")
    faults.raise_any()
    if not RunFolder.exists(options.folder) or not (options.folder / "result.json").is_file():
        raise InputError(f"folder: {options.folder} must be the folder of a finished run, such as copista run makes")
    with Rounds(options.folder).locked():
        return _Round(options, oracle, hypothesis, rows, answers).outcome()


class _Round:
    """One round, in a folder that is locked. Making it checks every argument, and changes nothing."""

    def __init__(self, options: _Options, oracle: Oracle | None, hypothesis: Any, rows: Any, answers: Any) -> None:
        self.options, self.oracle, self.rows, self.answers = options, oracle, rows, answers
        self.rounds, self.run = Rounds(options.folder), RunFolder(options.folder)
        self.model = copista.load(options.folder)
        if self.model.provenance.get("changes"):
            raise InputError(f"folder: the copy in {options.folder} has been changed, and a repair would undo that")
        self.settings = repair.settings_for_repair(self.model, hypothesis, oracle)
        self.log, self.on_log = read_beside(self.model, self.run.space, rows, answers)
        self.before = expectation(options.folder, self.run, self.model)
        self.key = _key_of(self.log, options.budget, hypothesis)

    def outcome(self) -> ShadowRound:
        done = next((one for one in self.rounds.finished() if one.figures()["key"] == self.key), None)
        if done is None:
            return self._outcome_of(self._carried_out(), self.on_log, was_finished=False)
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the first reading gave them
            _, on_log = read_beside(copista.load(done.old / "model.copista"), self.run.space, self.rows, self.answers)
        return self._outcome_of(done, on_log, was_finished=True)

    def _outcome_of(self, done: RoundFolder, on_log: PairedAnswers, was_finished: bool) -> ShadowRound:
        figures = done.figures()
        return ShadowRound(
            number=done.number,
            comparison=comparison_of(on_log, self.settings["seed"]),
            traffic=figures["traffic"],
            original_changed=figures["original_changed"],
            replaced=figures["replaced"],
            figures=figures,
            old_copy=done.old / "model.copista",
            was_finished=was_finished,
        )

    def _carried_out(self) -> RoundFolder:
        folder, space = self.rounds.next(self.key), self.run.space
        obstacle = repair.obstacle(self.model, self.log, self.on_log)
        arguments = {} if obstacle else self._checked_arguments()
        shift = Shift.between(self.before.traffic, self.log.points, "rows of the log", space, self.model)
        started = folder.started() or self._start(folder, shift)
        if started["original_changed"]:
            obstacle = "No repair was tried, since it would mix the answers of two models."

        figures = self._measured(folder, shift, started)
        if obstacle:
            figures |= {"old": None, "repaired": None, "replaced": False, "reason": obstacle}
        else:
            result = copista.copy(self.oracle, space, budget=started["budget"], folder=folder.repair, **arguments)
            figures["queries"] += result.queries - started["queries"]
            figures |= self._judged(result.model)
        folder.decide(for_json(figures))
        folder.finish()
        return folder

    def _measured(self, folder: RoundFolder, shift: Shift, started: Mapping[str, Any]) -> dict[str, Any]:
        """The figures from before the repair."""
        known = np.concatenate([real_points(self.run), *self.rounds.learned()])
        return {
            "version": VERSION,
            "number": folder.number,
            "key": self.key,
            "date": datetime.date.today().isoformat(),
            "log": Path(self.rows).name if isinstance(self.rows, str | os.PathLike) else None,
            "rows": len(self.log),
            "repeated": int(is_among(self.log.points, known).sum()),
            "held_out": int(self.log.is_held_out.sum()),
            "on_log": _errors(self.on_log),
            "stability": shift,
            "traffic": change.traffic_of(shift),
            "original_changed": started["original_changed"],
            "grounds": started["grounds"],
            "queries": started["asked"],
        }

    def _judged(self, model: Model) -> dict[str, Any]:
        """The old copy and the repaired one, on the same held-out rows."""
        old = self.on_log.only(self.log.is_held_out, "held-out rows of the log")
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the old copy gave them
            repaired = PairedAnswers.collect([old.sides[0], CopySide("the repaired copy", model)], old.rows)
        if replaced := repair.is_better(old, repaired, self.settings.get("objective", "overall")):
            reason = "The repaired copy is the more faithful, and has replaced the old one."
        else:
            reason = "The repaired copy is no better, so the old one stays."
        return {"old": _errors(old), "repaired": _errors(repaired), "replaced": replaced, "reason": reason}

    def _checked_arguments(self) -> dict[str, Any]:
        """Those of `copista.copy`, but for the original, the space, the budget and the folder."""
        earlier = self.rounds.training_logs()
        if first := log_of_run(self.run, self.model):
            judged = [log.points[log.is_held_out] for log in (self.log, *(one.log() for one in self.rounds.finished()))]
            earlier.insert(0, first[~is_among(first.points, np.concatenate(judged))])
        given = as_given(self.run.space, self.on_log.rows.table[self.log.usable])
        logs = repair.logs_as_arguments(self.model, self.run.space, self.log, earlier, given)
        arguments = {**self.settings, **logs, "batch_size": self.options.batch_size}
        budget = self.options.budget or 0
        with warnings.catch_warnings(action="ignore", category=CopistaWarning):  # the run itself gives them
            chosen_components(Settings(original=self.oracle, space=self.run.space, budget=budget, **arguments))
        return arguments

    def _start(self, folder: RoundFolder, shift: Shift) -> dict[str, Any]:
        """Check the original and divide the budget. A resumed round reads these back, and does not pay again."""
        options, found = self.options, {}
        if options.budget:
            seed = self.settings["seed"] + folder.number
            earlier = [one.log() for one in self.rounds.finished()] + [log_of_run(self.run, self.model)]
            logs = [log.training for log in earlier if log and log.digest() != self.log.digest()]
            asking = change.Asking(self.oracle, options.budget, seed, options.batch_size)
            found = change.ask_again(options.folder, asking, self.model, logs, self.on_log)
        found = found or change.infer_from_log(self.before, self.on_log, shift)
        journal = self.rounds.fullest_journal()
        queries = RunFolder(journal.parent).queries
        further = options.budget - found["asked"] - _IDENTITY_PROBE if options.budget else 0
        notes = {**found, "queries": queries, "budget": queries + further}
        folder.start(self.log, journal, notes)
        return notes


def _key_of(log: Log, budget: int | None, hypothesis: Any) -> str:
    """Two calls with the same key are the same round."""
    is_plain = isinstance(hypothesis, str | Mapping | None)
    parts = [log.digest(), budget, hypothesis if is_plain else name_of(hypothesis)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=name_of).encode()).hexdigest()[:32]


def _errors(answers: PairedAnswers) -> dict[str, Any]:
    fidelity = answers.fidelity()
    errors = {"fidelity": fidelity if fidelity.size else None, "score_fidelity": answers.score_fidelity()}
    others = {"outputs": answers.output_errors(), "undecided": int(answers.undecided.sum())}
    return errors | {name: figure for name, figure in others.items() if figure}
