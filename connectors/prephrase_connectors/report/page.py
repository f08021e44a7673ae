"""Self-contained HTML pages with one look. A page extends `templates/base.html`."""

import base64
import hashlib

import jinja2
from markupsafe import Markup

_LOADER = jinja2.PackageLoader("prephrase_connectors.report")
_ENVIRONMENT = jinja2.Environment(
    loader=_LOADER,
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.filters["thousands"] = "{:,}".format
_ENVIRONMENT.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}


def render_page(template: str, *, script: str | None = None, **values: object) -> bytes:
    """Fill a template. `script` names the one file beside it that the page may run."""
    code = _LOADER.get_source(_ENVIRONMENT, script)[0].replace("\r\n", "\n") if script else ""
    digest = base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()
    page = _ENVIRONMENT.get_template(template)
    # A file's name can hold bytes that are not text.
    return page.render(values, script=Markup(code), script_digest=digest).encode(errors="replace")
