"""`prephrase serve`: the daemon until it is stopped, with or without HTTP for CAT tools."""

import argparse
import sys

from prephrase.errors import UsageError
from prephrase_connectors.arguments import (
    Commands,
    add_engine_arguments,
    add_glossary_argument,
    add_method_argument,
    add_search_arguments,
)

DEFAULT_PORT = 8500  # Where OPUS-CAT's plugins look.


def register(commands: Commands) -> None:
    parser = commands.add_parser(
        "serve",
        help="run the daemon until it is stopped",
        description="Run the daemon until it is stopped. The engine and search flags are for "
        "CAT tools' requests; commands and gRPC clients bring their own.",
    )
    parser.add_argument(
        "--http",
        metavar="PORT",
        type=int,
        nargs="?",
        const=DEFAULT_PORT,
        help=f"also answer CAT tools (default port: {DEFAULT_PORT})",
    )
    parser.add_argument(
        "--http-host", metavar="ADDRESS", help="any but localhost needs PREPHRASE_HTTP_TOKEN"
    )
    parser.add_argument(
        "--http-seconds", metavar="S", type=float, help="answer within S seconds (default: 3)"
    )
    parser.add_argument("--from", metavar="L", help="source language, if a request states none")
    parser.add_argument("--to", metavar="L", help="target language, if a request states none")
    add_engine_arguments(parser)
    add_method_argument(parser)
    add_search_arguments(parser)
    add_glossary_argument(parser)
    parser.add_argument(
        "--background",
        action="store_true",
        help="(re)start it in the background, as the settings file describes it",
    )
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    return _in_background(flags) if flags.background else _in_foreground(flags)


def _in_background(flags: argparse.Namespace) -> int:
    from prephrase_connectors.http_settings import required_access, restart_in_background
    from prephrase_connectors.settings import settings_path

    if {name for name, value in vars(flags).items() if value is not None} - {"run", "background"}:
        raise UsageError(f"--background takes no other flag; it follows {settings_path()}")
    access = required_access()
    restart_in_background(access)
    print(f"Serving CAT tools on port {access.port}.", file=sys.stderr)
    return 0


def _in_foreground(flags: argparse.Namespace) -> int:
    import asyncio

    from prephrase_connectors.http_settings import http_edge
    from prephrase_daemon.server import serve
    from prephrase_proto.home import Address
    from prephrase_proto.launch import make_way

    edge = http_edge(flags)
    if edge:
        edge.check_choices()
    with make_way() as announce:

        def on_ready(address: Address) -> None:
            announce()
            print(f"gRPC on 127.0.0.1:{address.port}; token in {Address.path()}", file=sys.stderr)
            if edge:
                print(f"HTTP on {edge.url}", file=sys.stderr)
                print(
                    "CAT tools are served only while this runs. To have them served in the "
                    "background and after each login, run: prephrase setup",
                    file=sys.stderr,
                )

        asyncio.run(serve(edge=edge, on_ready=on_ready))
    if edge:
        print("Stopped by another command. CAT tools are no longer served here.", file=sys.stderr)
    return 0
