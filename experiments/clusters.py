"""A Ray cluster of several nodes on this machine's loopback address."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


@contextmanager
def loopback_cluster(*cores: int) -> Iterator[Any]:
    """One node for each number of cores. The first is the head."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Otherwise Ray looks for an outside address, and listens on it.
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    # Even with no dashboard and no usage statistics, the head's API server would ask the cloud
    # providers' metadata addresses where it is running. Nothing here needs that server.
    Node.start_api_server = lambda self, **_: setattr(self, "_webui_url", None)  # type: ignore[method-assign]
    cluster = Cluster()
    try:
        for count in cores:
            cluster.add_node(
                num_cpus=count,
                node_ip_address="127.0.0.1",
                include_dashboard=False,
                object_store_memory=2**29,
            )
        yield cluster
    finally:
        cluster.shutdown()
