/* Writes a state. A run of bookings that have not changed goes to the sink straight from the old text. */
#include <inttypes.h>
#include <stdio.h>

#include "runtime/schedule/entry.h"
#include "runtime/schedule/state.h"
#include "runtime/util/table.h"

enum { FLUSH_SIZE = 256 * 1024 };

#define SEPARATOR ",\n    "

/* What is still to go to the sink is `fresh`, and after that the old text from `run` to `run_end`. */
typedef struct {
    Schedule *schedule;
    StateSink *sink;
    void *context;
    jslm_error *error;
    jslm_buffer fresh;
    const char *run, *run_end;
    const Booking *previous; /* the last that was written */
    uint64_t sum;            /* of all so far, sent or not */
} Draft;

jslm_status state_cluster_name(const jslm_cluster *cluster, jslm_buffer *out)
{
    Writer writer = writer_open(out);
    jslm_vertex_info root;
    if (jslm_cluster_vertex(cluster, 0, &root) && strcmp(root.type, "cluster") == 0 && root.name)
        return jslm_buffer_append(out, root.name, strlen(root.name));
    uint32_t count = jslm_cluster_host_count(cluster), *hosts = new_array(count, sizeof *hosts);
    for (uint32_t i = 0; hosts && i < count; i++)
        hosts[i] = jslm_cluster_host(cluster, i);
    if (writer_check(&writer, hosts))
        write_hostlist(&writer, cluster, hosts, count);
    free(hosts);
    return jslm_writer_close(&writer);
}

StateSeal state_seal(uint64_t checksum)
{
    StateSeal seal;
    (void)snprintf(seal.text, sizeof seal.text, "  \"checksum\": \"%016" PRIx64 "\"\n}\n", checksum);
    return seal;
}

static jslm_status flush(Draft *draft)
{
    jslm_status status =
        draft->fresh.length ? draft->sink(draft->context, draft->fresh.data, draft->fresh.length) : JSLM_OK;
    if (status == JSLM_OK && draft->run)
        status = draft->sink(draft->context, draft->run, (size_t)(draft->run_end - draft->run));
    draft->fresh.length = 0;
    draft->run = NULL;
    return status;
}

static jslm_status add_text(Draft *draft, const char *text, size_t length)
{
    jslm_status status = draft->run || draft->fresh.length >= FLUSH_SIZE ? flush(draft) : JSLM_OK;
    draft->sum = hash_fnv1a_from(draft->sum, text, length);
    return status == JSLM_OK ? jslm_buffer_append(&draft->fresh, text, length) : status;
}

static jslm_status add_head(Draft *draft, jslm_buffer *scratch)
{
    const jslm_cluster *cluster = draft->schedule->cluster;
    jslm_buffer name = {0};
    char text[128];
    Writer out = writer_open(scratch);
    (void)snprintf(text, sizeof text,
                   "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"cluster\": {\"name\": ", STATE_FORMAT,
                   STATE_VERSION);
    write_text(&out, text);
    if (writer_check(&out, state_cluster_name(cluster, &name) == JSLM_OK))
        jslm_write_json_string(&out, name.data, name.length, ESCAPE_READABLY);
    jslm_buffer_free(&name);
    (void)snprintf(text, sizeof text,
                   ", \"hosts\": %" PRIu32 ", \"digest\": \"%016" PRIx64 "\"},\n  \"bookings\": [",
                   jslm_cluster_host_count(cluster), jslm_cluster_digest(cluster));
    write_text(&out, text);
    return out.failed ? JSLM_NO_MEMORY : add_text(draft, scratch->data, scratch->length);
}

static jslm_status copy_entry(Draft *draft, const StoredBooking *stored, const char *separator)
{
    size_t gap = strlen(separator);
    if (draft->run && stored->text - draft->run_end == (ptrdiff_t)gap &&
        memcmp(draft->run_end, separator, gap) == 0) {
        draft->sum = hash_fnv1a_from(draft->sum, separator, gap);
    } else {
        jslm_status status = add_text(draft, separator, gap);
        if (status != JSLM_OK)
            return status;
        draft->run = stored->text;
    }
    draft->run_end = stored->text + stored->length;
    /* Until the first change, the reader has done this sum already. */
    draft->sum = draft->sum == stored->sum_before ? stored->sum_after
                                                  : hash_fnv1a_from(draft->sum, stored->text, stored->length);
    return JSLM_OK;
}

/* So a sweep that waits for a sweep names its jobs once, and not once for each of its own. */
static bool waits_as_before(const Draft *draft, const Booking *booking)
{
    enum { FEW_NAMES = 4 };
    const Booking *previous = draft->previous;
    const AwaitedList *jobs = booking->waits.jobs;
    return jobs && jobs->count > FEW_NAMES && previous && previous->waits.jobs == jobs &&
           previous->waits.kind == booking->waits.kind && previous->start == booking->start;
}

static jslm_status encode_entry(Draft *draft, Booking *booking, const char *separator, jslm_buffer *scratch)
{
    const jslm_cluster *cluster = draft->schedule->cluster;
    jslm_status status = state_recall(draft->schedule, booking, draft->error);
    if (status != JSLM_OK)
        return status;
    scratch->length = 0;
    Writer out = writer_open(scratch);
    write_text(&out, separator);
    entry_write(&out, cluster, booking, waits_as_before(draft, booking));
    if (out.failed)
        return JSLM_NO_MEMORY;
    Booking again = {0};
    size_t gap = strlen(separator);
    status = entry_read(cluster, scratch->data + gap, scratch->length - gap, booking->written_index, &again,
                        draft->error);
    booking_free_details(&again);
    return status == JSLM_OK ? add_text(draft, scratch->data, scratch->length) : status;
}

static jslm_status add_bookings(Draft *draft, jslm_buffer *scratch)
{
    uint32_t index = 0;
    jslm_status status = JSLM_OK;
    EACH_BOOKING (item, draft->schedule) {
        Booking *booking = *item;
        if (status != JSLM_OK || !booking_is_placed(booking) || booking->is_live)
            continue;
        const char *separator = index ? SEPARATOR : &SEPARATOR[1];
        const Booking *within = booking->within;
        booking->written_index = index++;
        if (booking->stored.text && (!within || within->written_index == within->stored.index) &&
            (!booking->stored.waits_as_before || waits_as_before(draft, booking)))
            status = copy_entry(draft, &booking->stored, separator);
        else
            status = encode_entry(draft, booking, separator, scratch);
        draft->previous = booking;
    }
    return status;
}

jslm_status state_write(Schedule *schedule, StateSink *sink, void *context, jslm_error *error)
{
    static const char closing[] = "\n  ],\n";
    Draft draft = {schedule, sink, context, error, .sum = FNV1A_START};
    jslm_buffer scratch = {0};
    jslm_status status = add_head(&draft, &scratch);
    if (status == JSLM_OK)
        status = add_bookings(&draft, &scratch);
    if (status == JSLM_OK)
        status = add_text(&draft, closing, strlen(closing));
    if (status == JSLM_OK)
        status = add_text(&draft, state_seal(draft.sum).text, STATE_SEAL_SIZE);
    if (status == JSLM_OK)
        status = flush(&draft);
    jslm_buffer_free(&scratch);
    jslm_buffer_free(&draft.fresh);
    return status == JSLM_NO_MEMORY ? out_of_memory(error) : status;
}
