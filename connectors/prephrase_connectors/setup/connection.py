"""Starting and ending the background service for CAT tools, as the settings file describes it."""

from pathlib import Path

from prephrase.languages import LanguagePair
from prephrase_connectors.http_settings import (
    required_access,
    restart_in_background,
    settings_file_alone,
)
from prephrase_connectors.setup import tools
from prephrase_connectors.setup.login import login_item, start_at_login
from prephrase_connectors.setup.questions import say
from prephrase_proto.launch import make_way


def set_login(is_wanted: bool) -> None:
    if is_wanted:
        required_access()
        start_at_login(login_item())
        say("Prephrase will start at each login. To undo that, run: prephrase setup --no-login")
    else:
        login_item().remove()
        say("After each login, start Prephrase with: prephrase serve --background")


def connect_tool(tool: str, at_login: bool | None, languages: LanguagePair, omegat: Path) -> None:
    """Without a `tool`, those connected earlier get the new settings."""
    access = required_access()
    if tool == "omegat" or tools.has_plugin(omegat):  # The port may have changed.
        tools.install_plugin(omegat, access.port, access.token)
    restart_in_background(access)
    say(f"The daemon is serving CAT tools on port {access.port}.")
    if at_login is not None:
        set_login(at_login)
    with settings_file_alone() as variables:
        if variables:
            say(f"It follows the settings file, and ignores {', '.join(variables)}.")
    if tool:
        print(tools.instructions(tool, access.port, access.token, languages, omegat))


def disconnect_tools(omegat: Path) -> None:
    login_item().remove()
    with make_way():
        say("CAT tools are no longer served.")
    if tools.has_plugin(omegat):  # It would warn at each start of OmegaT.
        tools.remove_plugin(omegat)
        say(f"Removed the plugin from {omegat}.")
