"""`prephrase serve`: the daemon in the foreground."""

import argparse
import sys

from prephrase_connectors.arguments import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("serve", help="run the daemon until it is stopped")
    parser.set_defaults(run=run)


def run(flags: argparse.Namespace) -> int:
    import asyncio

    from prephrase_daemon.server import serve
    from prephrase_proto.home import Address
    from prephrase_proto.launch import make_way

    with make_way() as announce:

        def on_ready(address: Address) -> None:
            announce()
            print(f"gRPC on 127.0.0.1:{address.port}; token in {Address.path()}", file=sys.stderr)

        asyncio.run(serve(on_ready=on_ready))
    return 0
