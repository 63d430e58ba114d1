#include "compiler/schedule/state.h"

static void add_cluster(Text *text, const Text *name, int64_t hosts)
{
    text_add_quoted(text, text_string(name));
    text_printf(text, " with %lld host%s", (long long)hosts, hosts == 1 ? "" : "s");
}

static void add_difference(Text *text, const StateCluster *theirs, const jslm_cluster *ours)
{
    Text our_name = {0};
    must_have_memory(state_cluster_name(ours, &our_name) == JSLM_OK);
    uint32_t our_hosts = jslm_cluster_host_count(ours);
    text_add(text, ": ");
    add_cluster(text, &theirs->name, theirs->hosts);
    if (same_text(text_string(&theirs->name), text_string(&our_name)) && theirs->hosts == our_hosts) {
        text_add(text, ", as here, but with other resources, links or host names");
    } else {
        text_add(text, ", not ");
        add_cluster(text, &our_name, our_hosts);
    }
    text_free(&our_name);
}

const char *state_load(Arena *arena, Schedule *schedule, const char *text, size_t length, bool with_ended)
{
    StateCluster cluster = {0};
    jslm_error error;
    jslm_status status = state_read(schedule, text, length, &cluster, &error);
    EACH (booking, schedule->bookings)
        if (with_ended && status == JSLM_OK)
            status = state_recall(schedule, *booking, &error);
    must_have_memory(status != JSLM_NO_MEMORY);
    Text fault = {0};
    if (status != JSLM_OK)
        text_add(&fault, error.message);
    if (cluster.is_foreign)
        add_difference(&fault, &cluster, schedule->cluster);
    text_free(&cluster.name);
    return status == JSLM_OK ? NULL : text_finish(&fault, arena);
}
