/* Has hwloc load a topology, from XML or from the machine we run on. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/formats/hwloc/parts.h"
#include "runtime/formats/readers.h"

enum { MOST_MEBIBYTES = 16 };

enum { TRIAL_SECONDS = 10 };

/* ---- This machine ------------------------------------------------------------------------------------- */

/* hwloc has already left out what the cgroup forbids. This thread's binding is what its children would get.
 */
static bool keep_bound_part(const HwlocLibrary *hwloc, hwloc_topology_t topology)
{
    hwloc_bitmap_t bound = hwloc->bitmap_alloc();
    bool ok = bound && (hwloc->get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) != 0 ||
                        hwloc->topology_restrict(topology, bound, 0) == 0);
    hwloc->bitmap_free(bound);
    return ok;
}

jslm_cluster *cluster_read_this_machine(ClusterError *error)
{
    HwlocLibrary hwloc;
    if (!load_hwloc_library(&hwloc, error))
        return NULL;
    jslm_cluster *cluster = NULL;
    hwloc_topology_t topology = load_hwloc_topology(&hwloc, NULL);
    if (topology && keep_bound_part(&hwloc, topology))
        cluster = machine_to_cluster(&hwloc, topology, NOWHERE, error);
    else
        cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "hwloc cannot read this machine: %s",
                     strerror(errno));
    if (topology)
        hwloc.topology_destroy(topology);
    return cluster;
}

/* ---- XML ---------------------------------------------------------------------------------------------- */

/* The child's whole life. It writes a byte to `report` if the XML loads. */
static _Noreturn void run_trial(const HwlocLibrary *hwloc, const jslm_buffer *xml, int report)
{
    prctl(PR_SET_DUMPABLE, 0); /* no core file */
    /* A crash here is an answer, and not for the caller's handlers to report. */
    static const int endings[] = {SIGALRM, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++)
        signal(endings[i], SIG_DFL);
    alarm(TRIAL_SECONDS);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
    _exit(load_hwloc_topology(hwloc, xml->data) && write(report, "", 1) == 1 ? 0 : 1);
}

/* hwloc trusts its XML, and may crash on a file that was damaged or edited. So a child process tries it
 * first. */
static bool try_loading(const HwlocLibrary *hwloc, const jslm_buffer *xml, jslm_position start,
                        ClusterError *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "cannot make a pipe: %s", strerror(errno));
    pid_t child = fork();
    if (child == 0)
        run_trial(hwloc, xml, ends[1]);
    int cause = errno;
    close(ends[1]);
    char byte;
    bool loads = TEMP_FAILURE_RETRY(read(ends[0], &byte, 1)) == 1;
    close(ends[0]);
    if (child < 0)
        return cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "cannot start a process: %s",
                            strerror(cause));
    TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return loads ||
           cluster_fail(error, CLUSTER_INVALID, start,
                        "hwloc cannot load this topology; `HWLOC_XML_VERBOSE=1 lstopo -i FILE` says why");
}

static jslm_cluster *read_xml(const jslm_buffer *xml, jslm_position start, ClusterError *error)
{
    HwlocLibrary hwloc;
    if (!load_hwloc_library(&hwloc, error) || !try_loading(&hwloc, xml, start, error))
        return NULL;
    hwloc_topology_t topology = load_hwloc_topology(&hwloc, xml->data);
    if (!topology) {
        cluster_fail_memory(error);
        return NULL;
    }
    jslm_cluster *cluster = machine_to_cluster(&hwloc, topology, start, error);
    hwloc.topology_destroy(topology);
    return cluster;
}

jslm_cluster *lstopo_read(Input *input, ClusterError *error)
{
    jslm_buffer text = {0}, xml = {0};
    jslm_position start;
    bool ok = input_read_all(input, "XML", MOST_MEBIBYTES, &text, error) &&
              xml_outline_topology(&text, &xml, &start, error);
    jslm_cluster *cluster = ok ? read_xml(&xml, start, error) : NULL;
    jslm_buffer_free(&text);
    jslm_buffer_free(&xml);
    return cluster;
}
