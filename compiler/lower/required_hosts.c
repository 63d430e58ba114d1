/* A misspelt name in `require "not host:..."` leaves out nothing, so the job runs where it must not. */
#include "compiler/lower/admission.h"

typedef struct {
    const jslm_cluster *cluster;
    Diagnostics *diagnostics;
    Arena arena;
    Map hosts, checked; /* the second holds hostlists, which the jobs of a sweep share */
    Span span;
} HostCheck;

static jslm_status check_name(void *context, const char *name)
{
    HostCheck *check = context;
    if (map_get(&check->hosts, name))
        return JSLM_OK;
    Diagnostic *unknown =
        report(check->diagnostics, W_UNKNOWN_HOST, check->span, "the cluster has no host `%s`", name);
    add_advice(unknown, "correct the name; `jsl import` lists the hosts of a cluster");
    return JSLM_INVALID;
}

static void check_hostlist(HostCheck *check, const char *hostlist)
{
    jslm_vertex_info host;
    if (!hostlist || map_get(&check->checked, hostlist))
        return;
    for (uint32_t i = 0; !check->checked.entries.count &&
                         jslm_cluster_vertex(check->cluster, jslm_cluster_host(check->cluster, i), &host);
         i++)
        map_put(&check->arena, &check->hosts, host.name, host.name);
    map_put(&check->arena, &check->checked, hostlist, hostlist);
    jslm_hostlist_each(hostlist, check_name, check, NULL);
}

/* Where a name only adds to the hosts allowed, the matcher says if too few are left. */
static void check_constraint(HostCheck *check, json_t *constraint, bool is_negated)
{
    const char *kind;
    json_t *operands;
    json_object_foreach(constraint, kind, operands)
    {
        for (size_t i = 0; i < json_array_size(operands); i++) {
            json_t *operand = json_array_get(operands, i);
            if (!same_text(kind, "hostlist"))
                check_constraint(check, operand, is_negated != same_text(kind, "not"));
            else if (is_negated)
                check_hostlist(check, json_string_value(operand));
        }
    }
}

void check_required_hosts(const Jobs *jobs, const jslm_cluster *cluster, Diagnostics *diagnostics)
{
    HostCheck check = {.cluster = cluster, .diagnostics = diagnostics};
    EACH (job, *jobs) {
        EACH (requirement, (*job)->requirements) {
            check.span = requirement->span;
            check_constraint(&check, requirement->constraint, false);
        }
    }
    arena_free(&check.arena);
}

static bool names_hosts(json_t *constraint)
{
    for (void *at = json_object_iter(constraint); at; at = json_object_iter_next(constraint, at)) {
        const json_t *operands = json_object_iter_value(at);
        const char *name = json_object_iter_key(at);
        if (same_text(name, "hostlist") || same_text(name, "ranks"))
            return true;
        /* To avoid some hosts is not to ask for any. */
        for (size_t i = 0; !same_text(name, "not") && i < json_array_size(operands); i++)
            if (names_hosts(json_array_get(operands, i)))
                return true;
    }
    return false;
}

bool reservation_is_by_shape(const Job *reservation)
{
    EACH (requirement, reservation->requirements)
        if (names_hosts(requirement->constraint))
            return false;
    return true;
}
