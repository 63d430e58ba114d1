"""Where the memory of lstopo's XML lands, when hwloc hangs it above a socket."""
import pytest


def element(kind, index, cpus, nodes, inside="", memory=0):
    sets = " ".join(f'{of}cpuset="{cpus:#x}" {of}nodeset="{nodes:#x}"' for of in ("", "complete_", "allowed_"))
    size = f' local_memory="{memory << 30}"' if memory else ""
    return f'<object type="{kind}" os_index="{index}" {sets} online_cpuset="{cpus:#x}"{size}>\n{inside}</object>\n'


def package(index, nodes):
    inside = ""
    for kind in "PU", "Core", "Package":
        inside = element(kind, index, 1 << index, nodes, inside)
    return inside


def machine(*domains):
    """In hwloc 1's form, which nests packages in their NUMA node. Each domain lists its packages."""
    masks = [sum(1 << index for index in domain) for domain in domains]
    inside = "".join(element("NUMANode", i, masks[i], 1 << i, "".join(package(k, 1 << i) for k in domain), i + 1)
                     for i, domain in enumerate(domains))
    return f"<topology>\n{element('Machine', 0, sum(masks), (1 << len(domains)) - 1, inside)}</topology>\n"


@pytest.mark.parametrize("domains, homes", [
    ([[0], [1]], {"socket0": 1024, "socket1": 2048}),
    ([[0], [1], []], {"socket0": 1024, "socket1": 2048}),
    ([[0], []], {"socket0": 1024}),
    ([[0, 1], [2], []], {"localhost": 1024, "socket2": 2048}),
    ([[0, 1]], {"localhost": 1024}),
])
def test_memory_near_one_socket_is_in_it(jsl, domains, homes):
    [document] = jsl("build", "--to", "jgf", "-", stdin=machine(*domains)).objects
    pools = [node["metadata"] for node in document["graph"]["nodes"] if node["metadata"]["type"] == "memory"]
    assert {pool["paths"]["containment"].split("/")[-2]: pool["size"] for pool in pools} == homes
