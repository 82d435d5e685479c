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
from copista._forms.apply import Apply, Part
from copista._forms.cutoffs import Cutoffs
from copista._forms.derived import Derived
from copista._forms.encoder import Encoder, Indicators, Lookup, Scaled
from copista._forms.fitted import Fitted, Plain
from copista._forms.link import Link
from copista._forms.programmed import Programmed, ProgrammedOutputs, ProgrammedRegressor
from copista._forms.regressor import FittedRegressor, Regressor
from copista._forms.rules import Rules
from copista._forms.smooth import Kernel, Linear, Network
from copista._forms.trees import Trees
from copista._program.compound import ByBand, ByLevel, In, Round
from copista._program.expression import Call, Cell, Expression, If, Number, Step
from copista._program.program import Output, Program
from copista._space.space import Space

VERSION = 3
FILE_IN_FOLDER = "model.copista"
_MANIFEST = "manifest.json"
_PARTS: dict[str, Any] = {
    part.kind: part
    for parts in (
        (Scaled, Indicators, Lookup, Derived, Linear, Network, Kernel, Trees, Rules, Link, Cutoffs),
        (Number, Cell, Call, If, Step, In, ByLevel, ByBand, Round, Apply, Part, Output),
    )
    for part in parts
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
    copy: Plain
    labels: tuple[Any, ...]
    figures: Mapping[str, Any]
    """Each measured fidelity, by its name on the model."""
    provenance: Mapping[str, Any]


def write(contents: Contents, path: Path) -> None:
    packer = _Packer()
    manifest = _manifest(contents, packer)
    # Written beside the target and then renamed, so that a failure leaves an earlier copy whole.
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            with archive.open(_MANIFEST, "w") as stream:
                stream.write(json.dumps(manifest, indent=1, default=lambda date: date.isoformat()).encode())
            for name, array in packer.arrays.items():
                with archive.open(name, "w", force_zip64=array.nbytes > 2**30) as stream:
                    np.lib.format.write_array(stream, array, allow_pickle=False)
        partial.replace(path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def _manifest(contents: Contents, packer: "_Packer") -> dict[str, Any]:
    copy = contents.copy
    parts: dict[str, Any] = {"cutoffs": copy.cutoffs} if isinstance(copy, Regressor) else {}
    if isinstance(copy, FittedRegressor):
        parts |= {"link": copy.link}
    if isinstance(copy, Fitted):
        parts |= {"encoder": copy.encoder.blocks, "derived": copy.encoder.derived, "form": copy.form}
    if isinstance(copy, Programmed):
        parts |= {"nodes": copy.program.nodes, "outputs": copy.program.outputs}
        parts |= {"several_outputs": isinstance(copy, ProgrammedOutputs)}
    figures = {name: attrs.asdict(figure) for name, figure in contents.figures.items() if figure and figure.size}
    return {
        "format": "copista",
        "version": VERSION,
        "space": contents.space._to_document(),
        "labels": contents.labels,
        **{name: packer.packed(part) for name, part in parts.items()},
        "details": dict(copy.details),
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
    space, labels = Space._from_document(manifest["space"]), tuple(manifest["labels"])
    copy = _copy(manifest, _Unpacker(array))
    classes = 1 if isinstance(copy, Regressor) and not copy.cutoffs.decides else max(len(labels), 1)
    points = space.draw(8, np.random.default_rng(0))
    if isinstance(copy, ProgrammedOutputs):
        copy.program.evaluate(points)
    elif copy.scores(points).shape != (8, classes):
        raise ValueError("its form does not fit its labels")
    figures = {name: manifest.get(name) and kind._from_stored(manifest[name]) for name, kind in _FIGURES.items()}
    return Contents(space=space, copy=copy, labels=labels, figures=figures, provenance=manifest["provenance"])


def _copy(manifest: dict[str, Any], unpacker: "_Unpacker") -> Plain:
    def part(name: str) -> Any:
        return unpacker.unpacked(manifest.get(name, []))

    details = manifest["details"]
    if "nodes" not in manifest:
        parts = Encoder(part("encoder"), part("derived")), part("form"), details
        if "link" in manifest:
            return FittedRegressor(*parts, link=part("link"), cutoffs=part("cutoffs"))
        return Fitted(*parts)
    part("nodes")
    program = Program(part("outputs"))
    if "cutoffs" in manifest:
        return ProgrammedRegressor(program, details=details, cutoffs=part("cutoffs"))
    return (ProgrammedOutputs if manifest["several_outputs"] else Programmed)(program, len(manifest["labels"]), details)


@attrs.define
class _Packer:
    """Turns parts into values that JSON can hold. A node that it has met before becomes its position in "nodes"."""

    arrays: dict[str, Array] = attrs.field(factory=dict)
    _nodes: dict[int, int] = attrs.field(factory=dict)

    def packed(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            self.arrays[name := f"arrays/{len(self.arrays)}.npy"] = value
            return {"array": name}
        if isinstance(value, tuple | list):
            return [self.packed(item) for item in value]
        if not attrs.has(type(value)):
            return value.item() if isinstance(value, np.generic) else value
        if _PARTS.get(value.kind) is not type(value):
            raise InputError(
                f"a {type(value).__name__} cannot be saved: only the classes of copista.forms and copista.programs can"
            )
        if id(value) in self._nodes:
            return {"node": self._nodes[id(value)]}
        if isinstance(value, Expression):
            self._nodes[id(value)] = len(self._nodes)
        fields = attrs.asdict(value, recurse=False)
        return {"kind": value.kind, **{name: self.packed(item) for name, item in fields.items()}}


@attrs.define
class _Unpacker:
    _array: Callable[[str], Array]
    _nodes: list[Expression] = attrs.field(factory=list)

    def unpacked(self, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(map(self.unpacked, value))
        if not isinstance(value, dict):
            return value
        if "array" in value:
            return self._array(value["array"])
        if "node" in value:
            return self._nodes[value["node"]]
        part = _PARTS[value["kind"]](**{name: self.unpacked(item) for name, item in value.items() if name != "kind"})
        if isinstance(part, Expression):
            self._nodes.append(part)
        return part
