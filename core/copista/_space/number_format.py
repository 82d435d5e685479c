"""Numbers that an original takes as text, such as "$1,200.50" or "17.35%"."""

import re
from typing import Any, Self

import attrs
import numpy as np

_PICTURE = re.compile(r"([^#\d]*)(?:#([^#\d])##)?0(?:([.,])(0+))?([^#\d]*)")


@attrs.frozen
class NumberFormat:
    """The parts of a picture such as "$#,##0.00", "0.0%" or "#.##0,00 EUR"."""

    before: str
    """The text before the digits. A "-" in it shows where the minus goes, which is otherwise first."""
    thousands: str
    point: str
    decimals: int
    after: str

    @classmethod
    def of(cls, picture: str | None) -> Self | None:
        """None if there is no picture, or the text is none."""
        if not (found := _PICTURE.fullmatch(picture or "")):
            return None
        before, thousands, point, zeros, after = found.groups("")
        point = point or ("," if thousands == "." else ".")
        return None if point == thousands else cls(before, thousands, point, len(zeros), after)

    def write(self, number: float) -> str:
        """The number as text. It gets more decimals than the picture has if it needs them."""
        whole, _, fraction = np.format_float_positional(abs(number)).partition(".")
        digits = f"{int(whole):,}".replace(",", self.thousands)
        if fraction or self.decimals:
            digits += self.point + fraction.ljust(self.decimals, "0")
        before = self.before if "-" in self.before else f"-{self.before}"
        return (before if number < 0 else before.replace("-", "")) + digits + self.after

    def plain(self, cell: Any) -> Any:
        """A cell in this format as the text of a plain number, such as "-1200.50". Any other cell is unchanged."""
        signs = self.before.replace("-", "").strip(), self.after.strip()
        if not isinstance(cell, str) or not all(sign in cell for sign in signs):
            return cell
        text = "".join(cell.replace(signs[0], "", 1).replace(signs[1], "", 1).split())
        mark = re.escape(self.thousands or ("." if self.point == "," else ","))
        text = re.sub(rf"(?<=\d){mark}(?=(\d\d{mark})*\d{{3}}(?!\d))", "", text)
        return re.sub(r"^\((.*)\)$", r"-\1", text.replace(self.point, "."))
