"""The geometry of line charts, which a template draws as SVG."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from dpbd_backend.learning.metrics import Figure


@dataclass(frozen=True)
class Point:
    x: float
    value: float
    low: float
    high: float
    size: int
    note: str


@dataclass(frozen=True)
class Series:
    name: str
    points: list[Point]

    @classmethod
    def of(cls, name: str, figures: list[tuple[float, Figure, str]]) -> Series:
        """Figures with too few rows are left out, and of those at one place only the last is kept."""
        points = {
            x: Point(x, figure.value, figure.low or 0, figure.high or 1, figure.size, note)
            for x, figure, note in figures
            if figure.value is not None
        }
        return cls(name, [points[x] for x in sorted(points)])


@dataclass(frozen=True)
class Chart:
    """Accuracy against something that starts at zero."""

    series: list[Series]
    x_title: str
    x_label: Callable[[float], str]
    width, height = 560, 280
    left, right, top, bottom = 44, 540, 12, 236

    @property
    def drawn(self) -> bool:
        return any(len(series.points) > 1 for series in self.series)

    @cached_property
    def x_ticks(self) -> list[float]:
        end = max(point.x for series in self.series for point in series.points)
        unit = 10 ** math.floor(math.log10(end / 5))
        step = next(unit * each for each in (1, 2, 5, 10) if unit * each * 6 >= end)
        return [step * number for number in range(math.ceil(end / step - 1e-9) + 1)]

    @cached_property
    def y_ticks(self) -> list[float]:
        lowest = min(point.low for series in self.series for point in series.points)
        step = 20 if lowest < 0.4 else 10 if lowest < 0.8 else 5
        return [tick / 100 for tick in range(int(100 * lowest) // step * step, 101, step)]

    def x(self, value: float) -> float:
        return round(self.left + (self.right - self.left) * value / self.x_ticks[-1], 1)

    def y(self, value: float) -> float:
        return round(self.top + (self.bottom - self.top) * (1 - value) / (1 - self.y_ticks[0]), 1)

    def line(self, series: Series) -> str:
        return self._joined([(point.x, point.value) for point in series.points])

    def band(self, series: Series) -> str:
        """Around the intervals."""
        return self._joined(
            [(p.x, p.high) for p in series.points] + [(p.x, p.low) for p in series.points[::-1]]
        )

    def _joined(self, places: list[tuple[float, float]]) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in places)
