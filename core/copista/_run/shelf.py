"""Labelled points that grow in place, so that no round copies them."""

import numpy as np

from copista._base.arrays import Labels, Points
from copista._base.labelled import Labelled


class Shelf:
    def __init__(self, columns: int) -> None:
        self._count = 0
        self._points = np.empty((0, columns))
        self._labels = np.empty(0, dtype=np.intp)
        self._real = np.empty(0, dtype=bool)

    def __len__(self) -> int:
        return self._count

    def add(self, points: Points, labels: Labels, real: bool = False) -> None:
        start, end = self._count, self._count + len(points)
        if end > len(self._labels):
            for name in ("_points", "_labels", "_real"):
                old = getattr(self, name)
                grown = np.empty((max(end, 2 * len(old)), *old.shape[1:]), dtype=old.dtype)
                grown[:start] = old[:start]
                setattr(self, name, grown)
        self._points[start:end], self._labels[start:end], self._real[start:end] = points, labels, real
        self._count = end

    @property
    def content(self) -> Labelled:
        """A view that no component can write to."""
        points, labels, real = self._points[: self._count], self._labels[: self._count], self._real[: self._count]
        points.flags.writeable = labels.flags.writeable = real.flags.writeable = False
        return Labelled(points, labels, real=real)
