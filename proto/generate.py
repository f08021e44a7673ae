"""Write the gRPC stubs, or with --check fail if they differ from the .proto.

Run it in an environment of its own, made from proto/requirements.txt. Stubs from that old
compiler load on every protobuf from 4.25, which is where COMET holds it.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent


def main() -> int:
    search_path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) if "--check" in sys.argv else ROOT
        targets = [f"--{kind}_out={output}" for kind in ("python", "grpc_python", "mypy")]
        command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{ROOT}", *targets]
        proto = "prephrase_proto/v1/prephrase.proto"
        subprocess.run([*command, proto], check=True, env={**os.environ, "PATH": search_path})
        for made in Path(scratch).rglob("*_pb2*"):
            if made.read_text() != (ROOT / made.relative_to(scratch)).read_text():
                print(f"{made.name} is out of date; run proto/generate.py", file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
