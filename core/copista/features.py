"""Helpers for a plugin that adds a feature or a command. A component needs only `copista.plugin`."""

from copista._base.documents import check_version, read_toml
from copista._base.errors import suggestion
from copista._base.limits import MOST_COLUMNS, MOST_LEVELS
from copista._base.settings import Faults, structure
from copista._base.words import percent, printable, quoted
from copista._cli.arguments import COMPONENT, FILE, FILE_OR_FOLDER
from copista._cli.progress import progress_bar
from copista._contracts.classes import Classes, checked_labels
from copista._contracts.components import UnknownComponentError
from copista._folder.locking import locked
from copista._folder.reading import RecordedAnswers, RunFolder
from copista._run.asking import ask_labels, ask_scores
from copista._run.conditioning import build_reference
from copista._run.executors import dask_client
from copista._run.generators import Generators
from copista._run.judging import every_point
from copista._run.planning import as_space, chosen_components, usable_cores
from copista._run.result import for_json
from copista._run.rows import sendable_rows
from copista._space.frames import as_frame
from copista._space.levels import spelling

__all__ = [
    "COMPONENT",
    "FILE",
    "FILE_OR_FOLDER",
    "MOST_COLUMNS",
    "MOST_LEVELS",
    "Classes",
    "Faults",
    "Generators",
    "RecordedAnswers",
    "RunFolder",
    "UnknownComponentError",
    "as_frame",
    "as_space",
    "ask_labels",
    "ask_scores",
    "build_reference",
    "check_version",
    "checked_labels",
    "chosen_components",
    "dask_client",
    "every_point",
    "for_json",
    "locked",
    "percent",
    "printable",
    "progress_bar",
    "quoted",
    "read_toml",
    "sendable_rows",
    "spelling",
    "structure",
    "suggestion",
    "usable_cores",
]
