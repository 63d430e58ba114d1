/* What any user may ask: which scheduler this is, its cluster, and its plan. */
#include "runtime/flux/parts.h"
#include "runtime/formats/rv2/rv2.h"
#include "runtime/util/version.h"

enum { MOST_JOBS_A_PAGE = 1000, MOST_BYTES_A_PAGE = 1 << 20 };

static void out_path(Writer *out, const char *key, const char *path)
{
    if (path)
        out_text(out, key, path);
    else
        out_json(out, key, "null");
}

void on_info(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    (void)payload;
    Writer out = open_object(scheduler);
    json_out_number_member(&out, "version", 1);
    out_text(&out, "jsl", JSL_VERSION);
    out_path(&out, "module", scheduler->setup.module);
    out_path(&out, "program", scheduler->setup.program);
    out_names(&out, "arguments", scheduler->setup.arguments);
    respond_with(scheduler, message, &out);
}

void on_cluster(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    (void)payload;
    const jslm_cluster *cluster = scheduler->cluster;
    Writer out = open_object(scheduler);
    if (writer_check(&out, scheduler->rv2.length || rv2_write_cluster(cluster, &scheduler->rv2) == JSLM_OK))
        out_text(&out, "rv2", scheduler->rv2.data);
    else
        jslm_buffer_free(&scheduler->rv2);
    jslm_idset down = {0};
    jslm_vertex_info host;
    for (uint32_t i = 0; jslm_cluster_vertex(cluster, jslm_cluster_host(cluster, i), &host); i++)
        if (dispatcher_is_down(scheduler->dispatcher, host.host))
            writer_check(&out, jslm_idset_add(&down, (uint32_t)host.rank, (uint32_t)host.rank) == JSLM_OK);
    json_out_idset_member(&out, "down", &down);
    out_text(&out, "digest", scheduler->digest);
    respond_with(scheduler, message, &out);
    jslm_idset_free(&down);
}

static void open_item(Writer *out)
{
    json_out_separate(out);
    write_text(out, "{");
}

static void list_reservations(const Scheduler *scheduler, Writer *out)
{
    out_json(out, "reservations", "[");
    const LiveReservation *reservation;
    for (uint32_t i = 0; (reservation = dispatcher_reservation(scheduler->dispatcher, i)); i++) {
        open_item(out);
        out_reservation(out, reservation);
        out_text(out, "trouble", reservation->trouble);
        write_text(out, "}");
    }
    for (const Unplaced *unplaced = scheduler->unplaced; unplaced; unplaced = unplaced->next) {
        open_item(out);
        out_text(out, "name", unplaced->name);
        out_text(out, "trouble", unplaced->trouble);
        write_text(out, "}");
    }
    write_text(out, "]");
}

static void list_job(Writer *out, const LiveJob *live)
{
    const Job *job = live->context;
    open_item(out);
    json_out_number_member(out, "id", (int64_t)live->id);
    json_out_number_member(out, "userid", job->userid);
    out_text(out, "name", job->name);
    out_text(out, "bank", job->bank);
    out_json(out, "running", live->is_running ? "true" : "false");
    if (live->allocation) {
        out_time(out, "start", live->start);
        out_time(out, "end", live->end);
        out_allocation(out, "allocation", live->allocation);
    }
    out_text(out, "within", live->within ? live->within->name : NULL);
    if (!live->is_running) {
        out_time(out, "estimate", live->estimate);
        out_text(out, "reason", live->reason);
    }
    write_text(out, "}");
}

void on_plan(Scheduler *scheduler, BrokerMessage message, const json_t *payload)
{
    const json_t *given = json_object_get(payload, "after");
    if (given && (!json_is_integer(given) || json_integer_value(given) < 0)) {
        refuse(scheduler, message, EPROTO, "`after` must be a job id, or 0");
        return;
    }
    uint64_t after = (uint64_t)json_integer_value(given);
    Writer out = open_object(scheduler);
    out_time(&out, "now", time_now(scheduler));
    out_text(&out, "digest", scheduler->digest);
    if (!after)
        list_reservations(scheduler, &out);
    out_json(&out, "jobs", "[");
    size_t full = scheduler->text.length + MOST_BYTES_A_PAGE;
    const LiveJob *live;
    for (size_t count = 0; (live = dispatcher_next_job(scheduler->dispatcher, after)) &&
                           count < MOST_JOBS_A_PAGE && scheduler->text.length < full;
         count++) {
        list_job(&out, live);
        after = live->id;
    }
    write_text(&out, "]");
    if (live)
        json_out_number_member(&out, "next", (int64_t)after);
    respond_with(scheduler, message, &out);
}
