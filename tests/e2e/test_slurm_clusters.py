"""slurm.conf and scontrol's output as clusters. tests/systems/test_slurm_readers.py holds them to a real Slurm."""
import re

import pytest


@pytest.fixture
def read(jsl):
    """The cluster's block, on one line."""
    def run(text):
        jsl.write("slurm.conf", text)
        return " ".join(jsl("import", "slurm.conf").out.replace(";", "").split())
    return run


@pytest.fixture
def fault(jsl):
    def run(text):
        jsl.write("slurm.conf", text)
        found = re.search(r"error\[.*?\]: (.*)\n *--> (.*)", jsl("import", "slurm.conf", status=1).err)
        return f"{found[2]}: {found[1]}"
    return run


@pytest.mark.parametrize("keys, contents", [
    ("", "memory 1MiB socket { core }"),
    ("CPUs=4", "socket 4 { core }"),
    ("Procs=8 ThreadsPerCore=2", "socket 4 { core 2 }"),
    ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "socket 2 { core 8 }"),
    ("CPUs=8 Sockets=2 CoresPerSocket=4 ThreadsPerCore=2", "socket 2 { core 4 }"),
    ("CPUs=12 Sockets=2", "socket 2 { core }"),
    ("CPUs=12 CoresPerSocket=5", "socket { core 5 }"),
    ("Boards=2 SocketsPerBoard=2 Sockets=9 CoresPerSocket=3", "socket 4 { core 3 }"),
    ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=3", "socket 2 { core 5 }"),
    ("Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CpuSpecList=0,1,3", "socket 2 { core 6 }"),
    ("Sockets=2 CoresPerSocket=4 CpuSpecList=8", "socket 2 { core 4 }"),
    ("Sockets=2 CoresPerSocket=4 CoreSpecCount=1", "socket { core 4 } socket { core 3 }"),
    ("RealMemory=2k MemSpecLimit=48", "memory 2000MiB"),
    ("RealMemory=100 MemSpecLimit=100", "memory 100MiB"),
    ("ThreadsPerCore=4", 'attr threads-per-core = "4"'),
    ("Gres=gpu", "{ gpu memory"),
    ("Gres=gpu:tesla", 'gpu { attr model = "tesla" }'),
    ("Gres=tmp:10G,gpu:1k,gpumem:80", "{ gpu 1024 memory"),
    ("Gres=gpu:1g.5gb:no_consume:7", 'gpu 7 { attr model = "1g.5gb" }'),
    ("Gres=gpu:a:2(S:0,2),gpu:b:3(S:1)", 'gpu 2 { attr model = "a" } gpu 3 { attr model = "b" }'),
    (r"Features=a\#b", 'properties "a#b"'),
    ('Reason = "CPUs=9 and more" cpus = "3"', "socket 3 { core }"),
    ("CPUs=2 \\ # and\n  RealMemory=7", "memory 7MiB socket 2 { core }"),
])
def test_a_node_is_what_slurm_makes_of_it(read, keys, contents):
    assert contents in read(f"NodeName=n {keys}\n")


@pytest.mark.parametrize("names, hosts", [
    ("r[1-2]n[08-10]", "r1n[08-10],r2n[08-10]"), ("n[08,9]", "n08,n9"), ("n10,n9,a", "a,n[9-10]"), ('"a b"', "a,b")])
def test_hostlists(read, names, hosts):
    assert f'hosts "{hosts}"' in read(f"NodeName={names}")


def test_defaults_add_up_and_hold_for_later_lines(read):
    assert "memory 1MiB socket { core } } node { memory 5MiB socket 2 { core } } node { memory 6MiB socket 2" in read(
        "NodeName=a\nNodeName=DEFAULT CPUs=2\nNODENAME=default realmemory=5\nNodeName=b\nNodeName=c RealMemory=6\n")


def test_what_is_down(read):
    states = ["DOWN", "drain", "FAIL", "FUTURE", "CLOUD", "UNKNOWN", "IDLE"]
    assert 'down "n[0-3,6]"' in read("DownNodes=n6,gone\nDownNodes=n5 State=UNKNOWN\n" +
                                     "".join(f"NodeName=n{i} State={state}\n" for i, state in enumerate(states)))


@pytest.mark.parametrize("settings, has_gpus", [
    ("", True), ("SlurmctldHost=a", False), ("GresTypes=mps", False), ("SlurmctldHost=a\nGresTypes=mps,gpu", True)])
def test_gpus_need_their_gres_type(read, settings, has_gpus):
    assert ("gpu 2" in read(f"NodeName=n Gres=gpu:2\n{settings}")) == has_gpus


NODES = "NodeName=n[0-1] Features=ssd,ssd2\nNodeName=n[2-3] Features=ssd2\n"


@pytest.mark.parametrize("lines, queue", [
    ("PartitionName=q Nodes=n3,n1", 'queue "q" on "n[1,3]"'),
    ("PartitionName=q", 'queue "q" on ""'),
    ("PartitionName=q Nodes=all Default=yes", 'queue "q" { default }'),
    ("PartitionName=p Nodes=ALL Default=YES\nPartitionName=q Nodes=ALL Default=YES", '"p" queue "q" { default }'),
    ("PartitionName=q Nodes=s,n3\nNodeSet=s Feature=ssd", 'queue "q" on "n[0-1,3]"'),
    ("NodeSet=s Nodes=n[2-3]\nPartitionName=q Nodes=s", 'queue "q" on "n[2-3]"'),
    ("PartitionName=DEFAULT Nodes=n0\nPartitionName=DEFAULT MaxNodes=3\nPartitionName=q", '"n0" { max-nodes 3 }'),
    ("PartitionName=q Nodes=ALL State=INACTIVE", "{ down }"),
    ("PartitionName=q Nodes=ALL MinNodes=2 MaxNodes=UNLIMITED", "{ min-nodes 2 }"),
    ("PartitionName=q Nodes=ALL MinNodes=3 MaxNodes=2", 'queue "q" on ""'),
    ("PartitionName=q Nodes=ALL MaxCPUsPerNode=4 MaxMemPerNode=2048", "{ max-node-cores 4 max-node-memory 2GiB }"),
    ("PartitionName=q Nodes=ALL\nMaxMemPerNode=1024", "{ max-node-memory 1GiB }"),
    ("PartitionName=q Nodes=ALL MaxMemPerCPU=2048\nMaxMemPerNode=1024", "{ max-core-memory 2GiB }"),
    ("PartitionName=q Nodes=ALL\nMaxMemPerCPU=1024", "{ max-core-memory 1GiB }"),
    ("PartitionName=q Nodes=ALL MaxMemPerNode=2048\nMaxMemPerCPU=1024", "{ max-node-memory 2GiB }"),
    ("PartitionName=q Nodes=ALL DefaultTime=20 MaxTime=10", "{ max-duration 10m }"),
    ("PartitionName=q Nodes=ALL DefaultTime=20 MaxTime=infinite", "{ default-duration 20m }"),
    ("PartitionName=q Nodes=ALL MaxTime=0", "{ max-duration 1s }"),
    *((f"PartitionName=q Nodes=ALL MaxTime={time}", f"{{ max-duration {duration} }}") for time, duration in [
        ("30", "30m"), ("10:30", "11m"), ("4:00:00", "4h"), ("1-24", "2d"), ("0-1:60", "2h"), ("2-00:00:00", "2d")]),
])
def test_partitions_are_queues(read, lines, queue):
    block = read(NODES + lines)
    assert block.count(" as-slurm") == block.count("queue ")
    assert queue in block.replace(" { as-slurm }", "").replace(" as-slurm", "")


@pytest.mark.parametrize("line, message", [
    ("NodeName=a CPUs=four", '3:12: CPUs must be a whole number, not "four"'),
    ("NodeName=a \\\n  RealMemory=64G", '4:3: RealMemory must be a whole number of MiB, not "64G"'),
    ("NodeName=DEFAULT CPUs=70000\nNodeName=a", "3:18: CPUs is over the limit of 65535"),
    ("NodeName=a RealMemroy=1", '3:12: a NodeName line has no key "RealMemroy"'),
    ("NodeName=é 4", '3:12: expected Key=value, not "4"'),
    ("NodeName a", '3:1: expected Key=value, not "NodeName"'),
    ("NodeName=a\u00a0CPUs=4", "3:11: this is a no-break space"),
    ("NodeName=a Features=“ib”", "3:21: this is a curly quote"),
    ("NodeName=a CPUs=2\nRealMemory=4", "4:1: RealMemory belongs on a NodeName line"),
    ("NodeName=a[1-", '3:1: bad hostlist "a[1-": expected a number'),
    ("NodeName=a[0-9999]b[0-9999]", '3:1: the hostlist "a[0-9999]b[0-9999]" is over the limit'),
    ("NodeName=a Gres=gpu:1T", "3:1: the cluster is over the limit"),
    ("NodeName= CPUs=2", "3:1: CPUs=2 is no name for a node"),
    ('NodeName=a Features="ib', "3:12: the quote after Features= is not closed"),
    ("NodeName=n1", "3:1: the node n1 is defined twice"),
    ("NodeName=a Gres=gpu:a:b:2", "3:12: Gres must be a list such as"),
    ("NodeName=a CpuSpecList=1;2", "3:12: CpuSpecList must be a list such as"),
    ("NodeName=a State=UP", "3:12: a node's State is"),
    ("PartitionName=q Nodes=n[3-4]", "3:17: no NodeName line defines the node n4"),
    ("PartitionName=q MaxTime=2h", "3:17: MaxTime must be a time such as"),
    ("PartitionName=q Default=maybe", "3:17: Default must be YES or NO"),
    ("PartitionName=q State=OFF", "3:17: a partition's State is"),
    ("PartitionName=q\nPartitionName=q", "4:1: the partition q is defined twice"),
    ("Include gone.conf", "3:1: cannot include gone.conf: No such file"),
    ("Include .", "3:1: cannot include .: it is not a plain file"),
    ("Include slurm.conf", "3:1: slurm.conf includes itself"),
    ("Include %c.conf", "3:1: %c needs a ClusterName"),
    ("Include a b", "3:1: Include takes the name of one file"),
])
def test_a_line_that_matters_must_be_read(fault, line, message):
    assert fault(NODES + line).startswith(f"slurm.conf:{message}")


def test_other_lines_are_passed_over(read):
    assert read(b"# caf\xe9\nNewSetting=1\n{% what %}\nProlog=\"/a b\n" + NODES.encode()) == read(NODES)


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_line_ends(read, line_end):
    text = "# nodes\nNodeName=a \\\n\tCPUs=2\n" + NODES
    assert read(text.replace("\n", line_end)) == read(text)


def test_a_conf_needs_nodes(fault):
    assert "has no NodeName line" in fault("ClusterName=a\n")


def test_include(jsl):
    jsl.write("etc [1]/slurm.conf", "ClusterName=Site\nNodeName=DEFAULT CPUs=2\ninclude d/%c.conf\nInclude none/*\n")
    jsl.write("etc [1]/d/site.conf", "\ufeffInclude top.conf\r\nInclude part-*.conf # beside this file\r\n")
    for name, node in ("top", "a"), ("d/top", "wrong"), ("d/part-1", "b"), ("d/part-2", "c"):
        jsl.write(f"etc [1]/{name}.conf", f"NodeName={node}")
    block = jsl("import", "etc [1]/slurm.conf").out
    assert 'hosts "a,b,c"' in block and "socket 2" in block


@pytest.mark.parametrize("text, message", [
    ("\nPartitionName=q Nodes=x", "more.conf:2:17: no NodeName"),
    ("Include slurm.conf", "more.conf:1:1: slurm.conf inc"),
    ("NodeName=a".encode("utf-16"), "more.conf:1:1: the file is UTF-16")])
def test_a_fault_names_the_included_file(jsl, fault, text, message):
    jsl.write("more.conf", text)
    assert fault(NODES + "Include more.conf").startswith(message)


def test_standard_input_includes_nothing(jsl):
    jsl.write("more.conf", NODES)
    assert "give the path of slurm.conf" in jsl("import", "-", stdin="Include more.conf\n", status=1).err


def shown_node(name, state="IDLE", tail=""):
    return f"""NodeName={name} Arch=x86_64 CoresPerSocket=4
   CPUAlloc=0 CPUEfctv=12 CPUTot=16 CPULoad=0.00
   AvailableFeatures=ib,ssd
   ActiveFeatures=ib
   Gres=gpu:a100:2(S:0,1)
   OS=Linux 6.1 #1 SMP State=DOWN
   RealMemory=1000 AllocMem=0 FreeMem=N/A Sockets=2 Boards=1
   State={state} ThreadsPerCore=2 TmpDisk=0
   CfgTRES=cpu=12,mem=1000M{tail}

"""


SHOWN_PARTITION = """PartitionName=q
   AllocNodes=ALL Default=YES QoS=N/A
   DefaultTime=NONE Hidden=NO
   MaxNodes=2 MaxTime=1-00:00:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED
   Nodes=n[1,7]
   State=UP TotalCPUs=32 TotalNodes=2
   DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED

"""
SAME_CONF = ("NodeName=n[0-1] Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 CoreSpecCount=2 RealMemory=1000 "
             "Features=ib,ssd Gres=gpu:a100:2\n")


@pytest.mark.parametrize("tail", ["", "\n   Reason=MemSpecLimit=5 [root@2026]\n          State=DOWN",
                                  "\n   Comment=was\nNodeName=n9 CPUs=1\nPartitionName=old", '\n   Extra={"a": "b=c"}'])
@pytest.mark.parametrize("line_end", ["\n   ", " ", "\r\n   "])
def test_scontrol_gives_what_the_conf_does(read, tail, line_end):
    nodes = (shown_node("n0", tail=tail) + shown_node("n1", tail=tail)).replace("\n   ", line_end)
    partition = SHOWN_PARTITION.replace("\n   ", line_end)
    assert read(nodes) == read("No partitions in the system\n" + nodes) == read(SAME_CONF)
    assert read(nodes + partition) == read(partition + nodes) == read(
        SAME_CONF + "PartitionName=q Nodes=n1 Default=YES MaxNodes=2 MaxTime=1-0")


def test_scontrols_states(read):
    states = ["DOWN+NOT_RESPONDING", "MIXED+DRAIN", "IDLE+FAIL", "FUTURE", "IDLE+INVALID_REG", "DOWN+CLOUD",
              "IDLE+CLOUD+POWERED_DOWN", "ALLOCATED+POWER_DOWN", "IDLE+MAINTENANCE+RESERVED", "UNKNOWN"]
    assert 'down "n[0-5]"' in read("".join(shown_node(f"n{i}", state) for i, state in enumerate(states)))


@pytest.mark.parametrize("text, message", [
    (shown_node("a") + shown_node("b")[:200], "11:1: NodeName=b has no RealMemory; is scontrol's output cut short?"),
    (shown_node("a") + "NodeName=b Arch", "11:1: NodeName=b has no CPUTot"),
    (shown_node("a").replace("=1000 ", "=lots "), "7:4: RealMemory must be"),
    (SHOWN_PARTITION, "1:1: there are no nodes; add the output of `scontrol show node`"),
], ids=["cut", "cut-early", "number", "no-nodes"])
def test_faults_in_scontrols_output(fault, text, message):
    assert fault(text).startswith(f"slurm.conf:{message}")


@pytest.mark.parametrize("text", [
    "#!/bin/sh\nNodeName=a\n", "#SBATCH -N1\nNodeName=a\n", "job a {\n  run '''\nNodeName=a\n'''\n}\n",
    "version: 1\nnote: |\n  NodeName=a\n", 'a = 1\n[b]\nNodeName = "a"\n', "# NodeName=a\njob a { run true }\n"])
def test_nothing_else_is_taken_for_a_cluster(jsl, text):
    result = jsl("import", "-", stdin=text, status=None)
    assert "hosts" not in result.out and "NodeName line" not in result.err


def test_jobs_are_placed_by_model_and_memory(jsl):
    jsl.write("slurm.conf", "NodeName=a Gres=gpu:v100\nNodeName=b Gres=gpu:a100\nNodeName=c RealMemory=4096\n")
    for request, host in ('gpu where model == "a100"', "b"), ("memory 2MiB", "c"):
        job = f"job j {{ node {{ core; {request} }}; run true }}"
        placed = jsl("match", "-", "--cluster", "slurm.conf", "--json", stdin=job)
        assert f'"{host}"' in placed.out and '"a"' not in placed.out
