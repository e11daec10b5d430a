"""The results of one job with every combination of some values."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

from pinnion._endpoint import StrPath
from pinnion._errors import printable
from pinnion._result import Result, write_report


class Sweep(Sequence[Result]):
    """A list of results, failed ones too, in which the last key varies fastest."""

    def __init__(self, values: Sequence[Mapping[str, Any]], results: Sequence[Result]) -> None:
        self.values = list(values)
        """Each run's varied keys and their values."""
        self._results = list(results)

    @property
    def table(self) -> list[dict[str, Any]]:
        """A row for each run. `pandas.DataFrame` takes it as it is."""
        return [
            {
                **values,
                "state": result.state,
                "verdict": result.verdict,
                "loss": result.loss,
                "estimated_error": result.estimated_error,
                **{f"error({field})": error for field, error in result.errors.items()},
                **{f"fitted({name})": value for name, value in result.fitted.items()},
                "seconds": result.seconds,
            }
            for values, result in zip(self.values, self._results, strict=True)
        ]

    def report(self, path: StrPath = "report.html") -> None:
        """Writes the comparison that `pinnion report` does."""
        write_report(self._results, path)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, index: int) -> Result: ...
    @overload
    def __getitem__(self, index: slice) -> list[Result]: ...
    def __getitem__(self, index: int | slice) -> Result | list[Result]:
        return self._results[index]

    def __repr__(self) -> str:
        rows = self.table
        columns = [
            [key, *(_cell(row.get(key)) for row in rows)]
            for key in dict.fromkeys(key for row in rows for key in row)
        ]
        padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
        return printable("\n".join("  ".join(row).rstrip() for row in zip(*padded, strict=True)))


def _cell(value: Any) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
