"""The saved copy: a zip of a JSON manifest and numpy arrays. docs/formats.md describes it."""

import json
import os
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from copista._base.arrays import Array
from copista._base.documents import check_version
from copista._base.errors import InputError
from copista._base.limits import MOST_MANIFEST_BYTES, MOST_UNPACKED_BYTES
from copista._contracts.score import Fidelity
from copista._contracts.score_fidelity import ScoreFidelity
from copista._forms.cutoffs import Cutoffs
from copista._forms.derived import Derived
from copista._forms.encoder import Encoder, Indicators, Lookup, Scaled
from copista._forms.fitted import Fitted
from copista._forms.link import Link
from copista._forms.regressor import FittedRegressor
from copista._forms.rules import Rules
from copista._forms.smooth import Kernel, Linear, Network
from copista._forms.trees import Trees
from copista._space.space import Space

VERSION = 2
FILE_IN_FOLDER = "model.copista"
_MANIFEST = "manifest.json"
_PARTS: dict[str, Any] = {
    part.kind: part
    for part in (Scaled, Indicators, Lookup, Derived, Linear, Network, Kernel, Trees, Rules, Link, Cutoffs)
}
_FIGURES: dict[str, Any] = {
    "fidelity": Fidelity,
    "real_fidelity": Fidelity,
    "score_fidelity": ScoreFidelity,
    "real_score_fidelity": ScoreFidelity,
}
_DAMAGE = (ArithmeticError, AttributeError, EOFError, LookupError, MemoryError, RuntimeError, TypeError, ValueError)


@attrs.frozen(kw_only=True, eq=False)
class Contents:
    """What a saved copy holds."""

    space: Space
    fitted: Fitted
    labels: tuple[Any, ...]
    figures: Mapping[str, Any]
    """Each measured fidelity, by its name on the model."""
    provenance: Mapping[str, Any]


def write(contents: Contents, path: Path) -> None:
    arrays: dict[str, Array] = {}
    manifest = _manifest(contents, arrays)
    # Written beside the target and then renamed, so that a failure leaves an earlier copy whole.
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(_MANIFEST, "w") as stream:
                stream.write(json.dumps(manifest, indent=1, default=lambda date: date.isoformat()).encode())
            for name, array in arrays.items():
                with archive.open(name, "w", force_zip64=array.nbytes > 2**30) as stream:
                    np.lib.format.write_array(stream, array, allow_pickle=False)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def _manifest(contents: Contents, arrays: dict[str, Array]) -> dict[str, Any]:
    fitted = contents.fitted
    first = {"encoder": _packed(fitted.encoder.blocks, arrays), "form": _packed(fitted.form, arrays)}
    later = {"derived": _packed(fitted.encoder.derived, arrays)} if fitted.encoder.derived else {}
    if isinstance(fitted, FittedRegressor):
        later |= {"link": _packed(fitted.link, arrays), "cutoffs": _packed(fitted.cutoffs, arrays)}
    figures = {name: attrs.asdict(figure) for name, figure in contents.figures.items() if figure and figure.size}
    return {
        "format": "copista",
        # A copy that needs nothing of version 2 stays version 1, so that earlier releases can open it.
        "version": 2 if later or isinstance(fitted.form, Rules) else 1,
        "space": contents.space._to_document(),
        "labels": contents.labels,
        **first,
        **later,
        "details": dict(fitted.details),
        **{"fidelity": None, "real_fidelity": None, **figures},
        "provenance": contents.provenance,
    }


def read(path: Path) -> Contents:
    """A saved copy, or the one in a run's folder."""
    path = path / FILE_IN_FOLDER if path.is_dir() else path
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over {MOST_UNPACKED_BYTES // 2**30} GiB, which is the limit")
            if archive.getinfo(_MANIFEST).file_size > MOST_MANIFEST_BYTES:
                raise InputError(
                    f"{path} has a manifest of over {MOST_MANIFEST_BYTES // 2**20} MiB, which is the limit"
                )
            manifest = json.loads(archive.read(_MANIFEST))
            check_version(manifest["version"], VERSION, "saved copy")
            return _contents(manifest, lambda name: np.lib.format.read_array(archive.open(name), allow_pickle=False))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, *_DAMAGE) as error:
        raise InputError(f"{path} is not a saved copy, or it is damaged ({type(error).__name__}: {error})") from error


def _contents(manifest: dict[str, Any], array: Callable[[str], Array]) -> Contents:
    def part(name: str) -> Any:
        return _unpacked(manifest[name], array)

    space, labels = Space._from_document(manifest["space"]), tuple(manifest["labels"])
    parts = Encoder(part("encoder"), part("derived") if "derived" in manifest else ()), part("form")
    fitted, classes = Fitted(*parts, manifest["details"]), len(labels)
    if "link" in manifest:
        fitted = FittedRegressor(*parts, manifest["details"], link=part("link"), cutoffs=part("cutoffs"))
        classes = classes if fitted.cutoffs.decides else 1
    if fitted.scores(space.draw(8, np.random.default_rng(0))).shape != (8, classes):
        raise ValueError("its form does not fit its labels")
    figures = {name: manifest.get(name) and kind._from_stored(manifest[name]) for name, kind in _FIGURES.items()}
    return Contents(space=space, fitted=fitted, labels=labels, figures=figures, provenance=manifest["provenance"])


def _packed(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := f"arrays/{len(arrays)}.npy"] = value
        return {"array": name}
    if isinstance(value, tuple | list):
        return [_packed(item, arrays) for item in value]
    if attrs.has(type(value)):
        if _PARTS.get(value.kind) is not type(value):
            raise InputError(f"a {type(value).__name__} cannot be saved: only the classes of copista.forms can")
        fields = attrs.asdict(value, recurse=False)
        return {"kind": value.kind, **{name: _packed(item, arrays) for name, item in fields.items()}}
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any, array: Callable[[str], Array]) -> Any:
    if isinstance(value, list):
        return tuple(_unpacked(item, array) for item in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return array(value["array"])
    return _PARTS[value["kind"]](**{name: _unpacked(item, array) for name, item in value.items() if name != "kind"})
