"""`prephrase status` and `prephrase stop`. Neither starts a daemon."""

import argparse

from prephrase_connectors.arguments import Commands


def register(commands: Commands) -> None:
    commands.add_parser("status", help="show whether the daemon runs").set_defaults(run=status)
    commands.add_parser("stop", help="stop the daemon").set_defaults(run=stop)


def status(flags: argparse.Namespace) -> int:
    from prephrase_proto.launch import running_daemon

    client = running_daemon()
    if not client:
        print("The daemon is not running.")
        return 1
    with client:
        state = client.status()
    print(f"The daemon is running: version {state.version}, process {state.pid}.")
    print(f"Memory: {state.memory_bytes / 1e6:,.0f} MB")
    print(f"Running calls: {state.active_calls}")
    if state.background_segments:
        print(f"Segments in the background: {state.background_segments:,}")
    for engine, characters in sorted(state.sent_today.items()):
        print(f"Sent to {engine} today: {characters:,} characters")
    print(f"Models: {', '.join(state.loaded_models) or 'none loaded'}")
    for step in state.preparing:
        print(f"Now {step.stage} {step.model}")
    return 0


def stop(flags: argparse.Namespace) -> int:
    from prephrase_connectors.settings import Settings
    from prephrase_proto.launch import retire, running_daemon

    client = running_daemon()
    if client:
        retire(client)
    print("Stopped; any running job will still finish." if client else "The daemon is not running.")
    if client and Settings(flags).get("http", str, None):
        print("CAT tools get no translations until you run: prephrase serve --background")
    return 0
