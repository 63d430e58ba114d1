/*
 * A scenario for the scheduler of a Flux instance: jobs, messages from anyone, false replies, stored records
 * and the passing of time. Nothing may stop the scheduler or make it break a rule of the stand-in for Flux.
 * Unless Flux itself has lied to it, each job is answered in the end, and nothing is left held.
 */
#include <string.h>

#include "fuzz/require.h"
#include "tests/unit/runtime/flux/stand_in/stand_in.h"

/* Reading each host's topology would take most of the time, so only an input that forges one has that. */
static const char cluster[] =
    "{\"version\":2,\"type\":\"R\",\"nodelist\":[\"n[0-3]\"],\"resources\":{\"type\":\"cluster\","
    "\"children\":["
    "{\"type\":\"node\",\"ids\":\"0-3\",\"children\":[{\"type\":\"core\",\"ids\":\"0-3\"},"
    "{\"type\":\"memory\",\"ids\":\"0\",\"size\":8,\"unit\":\"GiB\"}]}]}}";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const jslm_cluster *file;
    file = file ? file : cluster_read_bytes(cluster, strlen(cluster), &(ClusterError){0});
    REQUIRE(file);
    StandIn flux;
    stand_in_open(&flux, 4);
    flux.file = file;
    play(&flux, (const char *)data, size, false);
    wind_up(&flux);
    stand_in_close(&flux);
    if (*flux.fault)
        fprintf(stderr, "%s\n", flux.fault);
    REQUIRE(!*flux.fault);
    return 0;
}
