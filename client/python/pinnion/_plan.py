"""A job as a server understood it."""

from pinnion._errors import printable
from pinnion.v1.job_service_pb2 import CheckJobResponse


class Plan:
    """What `pinnion check` shows. Its parts are the messages of result.proto and spec.proto."""

    def __init__(self, checked: CheckJobResponse) -> None:
        self.variables = list(checked.plan.variables)
        self.fields = list(checked.plan.fields)
        self.terms = list(checked.plan.terms)
        self.notes = list(checked.plan.notes)
        """Conditions that seem to be missing or to clash."""
        self.memory_bytes = checked.plan.memory_bytes
        self.spec = checked.spec
        """The job, with its defaults filled in."""

    def __repr__(self) -> str:
        lines = [f"{v.lower:g} <= {v.name} <= {v.upper:g}" for v in self.variables]
        lines += [
            f"{f.name}({', '.join(f.variables)}), of about {f.shift:.4g} ± {f.gain:.3g}"
            for f in self.fields
        ]
        width = max(len(term.text) for term in self.terms)
        lines += [f"{term.text:{width}}  {term.place}" for term in self.terms]
        return printable("\n".join([*lines, *(f"Note: {note}" for note in self.notes)]))
