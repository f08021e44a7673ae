"""One real Ray node on loopback: `python ray_node.py FOLDER NAME CPUS GPUS [HEAD]`.

`ray start` cannot serve here. Its head asks cloud metadata addresses where it runs, even with usage
statistics and the dashboard off, and its other nodes look for their address by way of 8.8.8.8.
"""

import sys

from ray._private.node import Node
from ray._private.parameter import RayParams


class QuietNode(Node):
    def start_api_server(self, **_):
        """That process does the asking."""


folder, name, cpus, gpus, *head = sys.argv[1:]
settings = RayParams(
    gcs_address=head[0] if head else None,
    node_ip_address="127.0.0.1",
    node_name=name,
    num_cpus=int(cpus),
    num_gpus=int(gpus),
    resources={"TPU": 0},  # A search for TPUs may ask a metadata address too.
    object_store_memory=80 * 2**20,
    temp_dir=folder,
    include_dashboard=False,
    include_log_monitor=False,
    no_monitor=True,
    min_worker_port=0,
    max_worker_port=0,
    dashboard_agent_listen_port=0,
)
print(QuietNode(settings, head=not head).gcs_address, flush=True)
sys.stdin.read()  # The node ends with its starter.
