"""Helpers for a plugin that adds a feature or a command. A component needs only `copista.plugin`."""

from copista._base.arrays import same_numbers
from copista._base.documents import read_document
from copista._base.errors import suggestion
from copista._base.settings import Faults, checked_settings
from copista._base.words import percent, printable, quoted, wrapped
from copista._commands import COMPONENT, progress_bar
from copista._contracts.classes import Classes, checked_labels
from copista._contracts.components import described
from copista._contracts.fields import as_fields
from copista._folder.dry_run import dry_run
from copista._folder.locking import locked_folder
from copista._folder.reading import RecordedAnswers, RunFolder
from copista._registry.plugins import installed_plugins
from copista._run.asking import ask_labels, ask_scores
from copista._run.drawing import draw_points
from copista._run.planning import as_space, chosen_components
from copista._run.result import for_json
from copista._run.rows import logged_fields, sendable_rows
from copista._space.frames import as_frame
from copista._space.levels import canonical_text
from copista._space.real_rows import as_given, note_on_unread

__all__ = [
    "COMPONENT",
    "Classes",
    "Faults",
    "RecordedAnswers",
    "RunFolder",
    "as_fields",
    "as_frame",
    "as_given",
    "as_space",
    "ask_labels",
    "ask_scores",
    "canonical_text",
    "checked_labels",
    "checked_settings",
    "chosen_components",
    "described",
    "draw_points",
    "dry_run",
    "for_json",
    "installed_plugins",
    "locked_folder",
    "logged_fields",
    "note_on_unread",
    "percent",
    "printable",
    "progress_bar",
    "quoted",
    "read_document",
    "same_numbers",
    "sendable_rows",
    "suggestion",
    "wrapped",
]
