"""Reports on a job, one entry a segment, in input order."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from prephrase.errors import UsageError
from prephrase_connectors.jobs import Row
from prephrase_connectors.report import job_page, lines

Renderer = Callable[[Sequence[Row]], bytes]

_RENDERERS: Mapping[str, Renderer] = {".html": job_page.render, ".jsonl": lines.render}


def renderer_for(path: Path) -> Renderer:
    if path.suffix.lower() not in _RENDERERS:
        raise UsageError(f"{path}: a report's name must end in {' or '.join(_RENDERERS)}")
    return _RENDERERS[path.suffix.lower()]
