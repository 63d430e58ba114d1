"""A scontrol that prints what a test tells it to, in the words of the real one."""
import time

MOCK = """#!/bin/sh
here=${0%/*}
for subject; do :; done
echo "$*" >> "$here/calls"
env > "$here/$subject.env"
[ ! -e "$here/$subject.sh" ] || exec sh "$here/$subject.sh"
exec cat "$here/$subject"
"""
HOUR = 3600


def node(name, cores=8, threads=1, gpus=0, state="IDLE", usable=None, allocated=0, memory_allocated=0, gpus_used=""):
    gres = f"gpu:a100:{gpus}" if gpus else "(null)"
    return (f"NodeName={name} Arch=x86_64 CoresPerSocket={cores // 2}  CPUAlloc={allocated} "
            f"CPUEfctv={usable or cores * threads} CPUTot={cores * threads} CPULoad=0.00 AvailableFeatures=(null) "
            f"ActiveFeatures=(null) Gres={gres} GresDrain=N/A GresUsed={gpus_used or '(null)'} NodeAddr={name} "
            f"OS=Linux 6.1 #1 SMP  RealMemory=8192 AllocMem={memory_allocated} FreeMem=100 Sockets=2 Boards=1 "
            f"State={state} ThreadsPerCore={threads} TmpDisk=0 Weight=1 Partitions=main  BootTime=None\n")


def partition(name, nodes, default="NO", limit="UNLIMITED"):
    return (f"PartitionName={name} AllowGroups=ALL Default={default} QoS=N/A DefaultTime=NONE MaxNodes=UNLIMITED "
            f"MaxTime={limit} MinNodes=0 MaxCPUsPerNode=UNLIMITED Nodes={nodes} State=UP TotalCPUs=16 TotalNodes=2 "
            "MaxMemPerNode=UNLIMITED\n")


class Site:
    """Two nodes of eight cores, idle. Times are in hours from `now`, which the clock is soon past."""

    def __init__(self, jsl):
        self.jsl, self.now, self.ids = jsl, int(time.time()), iter(range(100, 10**6))
        self.folder = jsl.folder / "bin"
        jsl.write("bin/scontrol", MOCK).chmod(0o755)
        jsl.write("bin/sbatch", "#!/bin/sh\nexit 1\n").chmod(0o755)
        self.answers = {"node": node("n0") + node("n1"), "partition": partition("main", "n[0-1]", "YES"),
                        "job": "", "reservation": "", "config": "Configuration data\nPrivateData             = none\n"}
        self.environment = {name: value for name, value in jsl.environment.items()
                            if name not in ("FLUX_URI", "SBATCH_PARTITION")}
        self.environment["PATH"] = f"{self.folder}:{jsl.environment['PATH']}"

    def at(self, hours):
        return self.now + round(hours * HOUR)

    def job(self, nodes, cpus, until, memory=0, gres="", state="RUNNING", name="wrap"):
        number, limit = next(self.ids), "UNLIMITED" if until is None else "10:00:00"
        self.answers["job"] += (
            f"JobId={number} JobName={name} UserId=ann(1000) GroupId=ann(1000) JobState={state} Reason=None Requeue=1 "
            f"Restarts=0 TimeLimit={limit} StartTime={self.at(-2)} EndTime={self.at(8760 if until is None else until)} "
            f"NodeList={nodes} CoreSpec=* JOB_GRES=(null)   Nodes={nodes} CPU_IDs={cpus} Mem={memory} GRES={gres} "
            "MinCPUsNode=1 WorkDir=/home/ann Comment=Nodes=n1 CPU_IDs=0-7\n")
        return str(number)

    def reservation(self, name, nodes, start, end, cores=None, count=0, users="ann"):
        some = f"     NodeName={nodes} CoreIDs={cores}\n" if cores else ""
        self.answers["reservation"] += (
            f"ReservationName={name} StartTime={self.at(start)} EndTime={self.at(end)} Duration=01:00:00\n"
            f"   Nodes={nodes} NodeCnt=1 CoreCnt={count} Features=(null) PartitionName=(null) Flags=\n{some}"
            f"   TRES=cpu=8\n   Users={users} Groups=(null) Accounts=(null) Licenses=(null) State=ACTIVE\n\n")

    def acts(self, subject, script):
        self.jsl.write(f"bin/{subject}.sh", script)

    def install(self):
        """Writes the answers out, and gives the environment in which jsl gets them."""
        for subject, text in self.answers.items():
            self.jsl.write(f"bin/{subject}", text or f"No {subject}s in the system\n")
        return self.environment

    def __call__(self, *arguments, stdin="", status=0, **variables):
        return self.jsl(*arguments, "--cluster", "live", stdin=stdin, status=status,
                        env={**self.install(), **variables})

    def schedule(self, source, *flags, status=0):
        now = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.now))
        return self("schedule", "-", "--now", now, *flags, stdin=source, status=status)

    def starts(self, source, *flags):
        """In hours from now, of each of the program's jobs; or its status if it has no start."""
        return [(line["start"] - self.now) / HOUR if "start" in line else line["status"]
                for line in self.schedule(source, "--json", *flags).objects if not line.get("kept")]

    def start(self, request):
        return self.starts(f"job a {{ duration 1h; {request}; run true }}")[0]

    @property
    def calls(self):
        return sorted((self.folder / "calls").read_text().splitlines())
