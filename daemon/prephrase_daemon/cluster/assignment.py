"""What a worker is told of a job: all that a search needs, and no key or command line."""

import copy
import os
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, NoReturn

from prephrase.errors import SetupError
from prephrase_daemon.brief import Brief
from prephrase_models.engines import choose_engine
from prephrase_models.store import fingerprint

_NO_SERVER = {"url": "-", "model": "-"}  # Only the command calls an editor's server.


def _stays_at_home(_: object) -> NoReturn:
    raise SetupError("only the command may open this engine")


class Assignment(NamedTuple):
    brief: Brief
    takes_codes: bool
    paths: tuple[str, ...]  # Which every node must have.
    models: str  # Their fingerprint.

    @staticmethod
    def of(brief: Brief, takes_codes: bool) -> "Assignment":
        """Blocks."""
        choice, options = brief.choice, brief.options
        options = replace(
            options, engine_options={}, editor_options=options.editor_options and _NO_SERVER
        )
        if not choice.runs_here:
            options = replace(options, engine=choice.label, memory="")
        brief = copy.copy(brief)
        brief.options = options
        brief.choice = replace(
            choice,
            identity=choice.identity if choice.runs_here else (),
            open=_stays_at_home,
            service=None,
            access=(),
        )
        names = (options.engine, options.memory, *options.models.values())
        paths = tuple(name for name in names if Path(name).is_absolute())
        return Assignment(brief, takes_codes, paths, fingerprint(options))

    def on_this_node(self) -> Brief:
        """Blocks. Results are cached under the command's signature, so the models must be its."""
        for path in self.paths:
            if not os.path.exists(path):  # noqa: PTH110 (Path's own raises if access is denied.)
                raise SetupError(f"it lacks {path}; every node needs that at the same path")
        brief, sent = copy.copy(self.brief), self.brief.choice
        if sent.runs_here:
            brief.choice = choose_engine(brief.options, brief.languages)
        if (brief.choice.identity, fingerprint(brief.options)) != (sent.identity, self.models):
            raise SetupError(
                f"its copy of {' or '.join(self.paths)} differs from yours in size or date; "
                "share the folder, or copy it with rsync -a"
            )
        return brief
