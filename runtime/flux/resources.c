/* The stream of resource.acquire (RFC 28): the instance's hosts, which of them are up, and when it ends. */
#include "runtime/flux/parts.h"

static jslm_idset ranks_in(Scheduler *scheduler, const json_t *update, const char *key)
{
    jslm_idset ranks = {0};
    jslm_error error;
    const char *text = string_in(update, key);
    jslm_status status = text ? jslm_idset_parse(text, &ranks, &error) : JSLM_OK;
    if (status == JSLM_NO_MEMORY && !scheduler->is_ready)
        give_up(scheduler, "out of memory");
    else if (status != JSLM_OK)
        log_line(scheduler, LOG_ERR, "cannot read `%s` of resource.acquire: %s", key, error.message);
    return ranks;
}

static bool add_all(jslm_idset *set, const jslm_idset *more)
{
    for (size_t i = 0; i < more->range_count; i++)
        if (jslm_idset_add(set, more->ranges[i].first, more->ranges[i].last) != JSLM_OK)
            return false;
    return true;
}

static bool remove_all(jslm_idset *set, const jslm_idset *gone)
{
    jslm_idset rest = {0};
    bool ok = true;
    for (size_t i = 0; i < set->range_count; i++)
        for (uint64_t rank = set->ranges[i].first; ok && rank <= set->ranges[i].last; rank++)
            ok = jslm_idset_contains(gone, (uint32_t)rank) ||
                 jslm_idset_add(&rest, (uint32_t)rank, (uint32_t)rank) == JSLM_OK;
    jslm_idset_free(set);
    *set = rest;
    return ok;
}

void follow_hosts(Scheduler *scheduler)
{
    jslm_idset down = {0};
    jslm_vertex_info host;
    bool ok = true;
    for (uint32_t i = 0;
         ok && jslm_cluster_vertex(scheduler->cluster, jslm_cluster_host(scheduler->cluster, i), &host);
         i++) {
        uint32_t rank = (uint32_t)host.rank;
        ok = jslm_idset_contains(&scheduler->up, rank) || jslm_idset_add(&down, rank, rank) == JSLM_OK;
    }
    dispatcher_set_down(scheduler->dispatcher, &down, true);
    jslm_idset_free(&down);
    scheduler->follows_hosts = true;
    if (!ok)
        give_up(scheduler, "out of memory");
}

static void lose(Scheduler *scheduler, const jslm_idset *ranks)
{
    scheduler->lost_text.length = 0;
    if (!add_all(&scheduler->lost, ranks) ||
        jslm_idset_format(&scheduler->lost, &scheduler->lost_text) != JSLM_OK)
        scheduler->lost_text.length = 0;
    if (scheduler->follows_hosts) {
        dispatcher_set_down(scheduler->dispatcher, ranks, true);
        deny_stranded_jobs(scheduler);
    }
}

static void take_update(Scheduler *scheduler, const json_t *update)
{
    jslm_idset up = ranks_in(scheduler, update, "up"), down = ranks_in(scheduler, update, "down");
    jslm_idset lost = ranks_in(scheduler, update, "shrink");
    const json_t *expiration = json_object_get(update, "expiration");
    if (scheduler->follows_hosts) {
        dispatcher_set_down(scheduler->dispatcher, &up, false);
        dispatcher_set_down(scheduler->dispatcher, &down, true);
    } else if (!add_all(&scheduler->up, &up) || (down.range_count && !remove_all(&scheduler->up, &down))) {
        give_up(scheduler, "out of memory");
    }
    if (lost.range_count)
        lose(scheduler, &lost);
    if (json_is_number(expiration)) {
        scheduler->expiration = milliseconds_of(json_number_value(expiration));
        log_line(scheduler, LOG_INFO, "resource expiration updated to %.2f", json_number_value(expiration));
    }
    work_soon(scheduler);
    jslm_idset_free(&up);
    jslm_idset_free(&down);
    jslm_idset_free(&lost);
}

static void take_resources(Scheduler *scheduler, const json_t *r)
{
    json_t *execution = json_object_get(r, "execution");
    json_t *plain = json_pack("{s:i s:O}", "version", 1, "execution", execution);
    scheduler->expiration = milliseconds_of(json_number_value(json_object_get(execution, "expiration")));
    scheduler->r = json_dumps(plain, JSON_COMPACT);
    json_decref(plain);
    if (scheduler->r)
        survey_hosts(scheduler, r);
    else
        give_up(scheduler, execution ? "out of memory" : "resource.acquire gave no resources");
}

static void on_acquired(void *context, int errnum, const char *text)
{
    Scheduler *scheduler = context;
    if (scheduler->is_stopped)
        return;
    if (errnum) {
        char fault[256];
        (void)snprintf(fault, sizeof fault, "resource.acquire failed: %s", text);
        log_line(scheduler, LOG_DEBUG, "exiting due to %s", fault);
        give_up(scheduler, scheduler->r || errnum == ECANCELED ? NULL : fault);
        return;
    }
    json_t *update = json_loads(text, 0, NULL);
    if (!update)
        log_line(scheduler, LOG_ERR, "cannot read a response of resource.acquire");
    take_update(scheduler, update);
    if (!scheduler->r && !scheduler->is_stopped)
        take_resources(scheduler, json_object_get(update, "resources"));
    json_decref(update);
}

bool acquire_resources(Scheduler *scheduler)
{
    BrokerRequest request = {.topic = "resource.acquire", .rank = BROKER_ANY_RANK, .is_stream = true};
    return scheduler->broker.request(scheduler->broker.self, request, on_acquired, scheduler);
}
