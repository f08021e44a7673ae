"""What `translate`, `preedit` and `prefetch` do: find the files, run them, write the results."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from prephrase.errors import EngineError, InputError, PrephraseError, SetupError, UsageError
from prephrase.languages import primary_language, standard_tag
from prephrase_connectors.backend import open_backend
from prephrase_connectors.cli import complain
from prephrase_connectors.file_places import check_outputs, find_sources, is_folder_output
from prephrase_connectors.files import check_writable, write_atomically, write_result
from prephrase_connectors.formats.document import Document
from prephrase_connectors.jobs import (
    FileUsageError,
    Outcome,
    Plan,
    Row,
    Sender,
    finish_file,
    open_file,
    quote_jobs,
    rows_of,
)
from prephrase_connectors.many_files import ManyFiles
from prephrase_connectors.progress import Bar, model_progress
from prephrase_connectors.summary import Summary, print_quotes

_SPARE_OTHER_FILES = (InputError, FileUsageError, EngineError, SetupError, OSError)


class FileCommand:
    def __init__(self, flags: argparse.Namespace) -> None:
        self._flags, self._writes = flags, flags.action != "prefetch"
        self._plan = Plan.from_flags(flags, preedit=flags.action == "preedit")
        self._sources = find_sources(flags.paths)
        self._outputs: list[Path] = []  # One for each source, if the user named a place.
        self._is_output_exact = False
        if output := getattr(flags, "output", None):
            self._is_output_exact = not is_folder_output(output, flags.paths, self._sources)
            names = [Path()] if self._is_output_exact else [s.name for s in self._sources]
            self._outputs = [output / name for name in names]
        self._summary = Summary()
        self._rows: dict[int, list[Row]] = {}  # Kept only for a report.
        self._written: dict[int, Path] = {}
        self._complaints: set[str] = set()
        self._status = 0
        self._is_stopping = False

    def _complain(self, error: Exception) -> None:
        """One cause, such as a wrong key, is named once for all the files that it fails."""
        self._is_stopping |= not isinstance(error, _SPARE_OTHER_FILES)
        if str(error) not in self._complaints:
            self._complaints.add(str(error))
            self._status = max(self._status, complain(error))

    def _documents(self) -> Iterator[tuple[int, Document]]:
        for index, source in enumerate(self._sources):
            if self._is_stopping:
                return
            try:
                document = open_file(source.path, self._plan)
                if self._writes and not self._flags.dry_run:
                    check_writable(self._output(index, document), source.path)
            except _SPARE_OTHER_FILES as error:
                self._complain(error)
            else:
                self._mention_own_language(source.path, document)
                yield index, document

    def _mention_own_language(self, path: Path, document: Document) -> None:
        asked, stated = self._flags.to, {unit.languages.target for unit in document.units}
        if not (asked and stated) or asked in stated:
            return
        if primary_language(standard_tag(asked)) not in map(primary_language, stated):
            own = f"its own target language, {', '.join(sorted(stated))}"
            print(f"{path} states {own}, so --to {asked} is not used.", file=sys.stderr)

    def dry_run(self) -> int:
        jobs = [document.units for _, document in self._documents()]
        if self._plan.options.cache:  # Then a segment that two files share is sent once.
            jobs = [[unit for units in jobs for unit in units]]
        if (segments := sum(map(len, jobs))) or not self._status:
            print_quotes(list(quote_jobs(jobs, self._plan)), segments)
        if self._flags.cluster:
            print("The cluster was not contacted; it changes none of these figures.")
        return self._status

    def run(self) -> int:
        if not (self._writes or self._plan.options.cache):
            raise UsageError("prefetch only fills the cache, and the cache is switched off")
        report, render = self._flags.report, None
        if report:
            from prephrase_connectors.report import renderer_for

            render = renderer_for(report)
            check_writable(report)
        check_outputs([*self._outputs, report] if report else self._outputs, self._sources)
        try:
            self._translate()
        finally:
            self._print_end()
        if render and self._rows:
            rows = [row for index in sorted(self._rows) for row in self._rows[index]]
            write_atomically(report, render(rows))
            print(f"Wrote {report}", file=sys.stderr)
        return self._status or int(self._summary.failed > 0)

    def _translate(self) -> None:
        first, *others = self._sources
        label = f"{len(self._sources):,} files" if others else first.path.name
        with (
            open_backend(self._flags.cluster) as backend,
            closing(Bar(label, 0)) as bar,
            model_progress(backend.preparing),
        ):
            files: ManyFiles[int] = ManyFiles(Sender(self._plan, backend), bar)
            for index, document, outcomes in files.run(self._counted(bar)):
                try:
                    if isinstance(outcomes, Exception):
                        raise outcomes
                    self._finish(index, document, outcomes)
                except (PrephraseError, OSError) as error:
                    self._complain(error)

    def _counted(self, bar: Bar) -> Iterator[tuple[int, Document]]:
        """Files are read only as their turn comes, so until the last the total is an estimate."""
        segments = 0
        for index, document in self._documents():
            segments += len(document.units)
            bar.total = segments * len(self._sources) // (index + 1)
            yield index, document
        bar.total = segments

    def _output(self, index: int, document: Document) -> Path:
        if self._outputs:
            return self._outputs[index]
        path, languages = self._sources[index].path, {u.languages.target for u in document.units}
        label = languages.pop() if len(languages) == 1 else "translated"
        return path.with_stem(f"{path.stem}.{'preedited' if self._plan.preedit else label}")

    def _finish(self, index: int, document: Document, outcomes: list[Outcome]) -> None:
        path = self._sources[index].path
        if self._writes:
            rows, kept, content = finish_file(path, document, outcomes, self._plan)
            self._written[index] = write_result(
                self._output(index, document),
                content,
                overwrite=self._is_output_exact,  # The user chose this very file.
                is_cached=self._plan.options.cache,
            )
        else:
            rows, kept = rows_of(path, document, outcomes), 0
        self._summary.add(rows, kept)
        if self._flags.report:
            self._rows[index] = rows

    def _print_end(self) -> None:
        if self._summary.files:
            self._summary.print(preedit=self._plan.preedit)
        for index in sorted(self._written):
            print(f"Wrote {self._written[index]}", file=sys.stderr)
        if len(self._sources) > 1 and (undone := len(self._sources) - self._summary.files):
            print(f"{undone:,} of {len(self._sources):,} files were not done.", file=sys.stderr)
