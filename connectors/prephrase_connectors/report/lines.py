"""The JSON Lines report."""

from collections.abc import Sequence

from prephrase.result import Failure
from prephrase_connectors.jobs import Row
from prephrase_connectors.json_lines import error_fields, json_line


def _fields(row: Row) -> dict[str, object]:
    fields: dict[str, object] = {
        "file": row.file,
        "id": row.unit.id,
        "source": row.unit.source.text,
    }
    result = row.outcome
    if isinstance(result, Failure):
        unknown = dict.fromkeys(("edited_source", "baseline", "translation"))
        return {**fields, **unknown, "engine_calls": 0, "failure": result.message}
    return {
        **fields,
        "edited_source": result.edited_source.text,
        "baseline": result.baseline.text,
        "translation": result.translation.text,
        "engine_calls": result.engine_calls,
        "estimate": result.estimate,
        "baseline_estimate": result.baseline_estimate,
        "errors": error_fields(result.errors),
        "baseline_errors": error_fields(result.baseline_errors),
        "missing_terms": result.missing_terms,
        "notes": result.notes,
        "signature": result.signature,
    }


def render(rows: Sequence[Row]) -> bytes:
    return "".join(f"{json_line(_fields(row))}\n" for row in rows).encode()
