/* Writes a state file: a booking a line, with what a person wants to know ahead of the encoded parts. */
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "compiler/base/base64.h"
#include "compiler/base/json.h"
#include "compiler/schedule/state.h"

typedef VECTOR(uint32_t) Vertices;

static jslm_vertex_info info_of(const jslm_cluster *cluster, uint32_t vertex)
{
    jslm_vertex_info info = {0};
    jslm_cluster_vertex(cluster, vertex, &info);
    return info;
}

static const char *hostlist_of(Arena *arena, const jslm_cluster *cluster, const Vertices *hosts)
{
    Strings names = {0};
    for (uint32_t i = 0; i < hosts->count; i++)
        if (i == 0 || hosts->items[i] != hosts->items[i - 1])
            PUSH(arena, names, info_of(cluster, hosts->items[i]).name);
    jslm_buffer list = {0};
    if (jslm_hostlist_format(names.items, names.count, &list) == JSLM_NO_MEMORY)
        out_of_memory();
    const char *text = arena_strdup(arena, list.data ? list.data : "");
    jslm_buffer_free(&list);
    return text;
}

/* A cluster goes by the name of its root, or else by its hosts. */
static const char *cluster_name(Arena *arena, const jslm_cluster *cluster)
{
    jslm_vertex_info root = info_of(cluster, 0);
    if (same_text(root.type, "cluster") && root.name)
        return root.name;
    Vertices hosts = {0};
    for (uint32_t i = 0; i < jslm_cluster_host_count(cluster); i++)
        PUSH(arena, hosts, jslm_cluster_host(cluster, i));
    return hostlist_of(arena, cluster, &hosts);
}

ClusterIdentity cluster_identity(Arena *arena, const jslm_cluster *cluster)
{
    return (ClusterIdentity){.name = cluster_name(arena, cluster),
                             .digest = arena_printf(arena, "%016" PRIx64, jslm_cluster_digest(cluster)),
                             .host_count = jslm_cluster_host_count(cluster)};
}

/* The checksum is FNV-1a of 64 bits. */
void state_add_seal(Text *text, const char *before, size_t length)
{
    uint64_t checksum = 0xcbf29ce484222325U;
    for (size_t i = 0; i < length; i++)
        checksum = (checksum ^ (unsigned char)before[i]) * 0x100000001b3U;
    text_printf(text, "  \"checksum\": \"%016" PRIx64 "\"\n}\n", checksum);
}

static int by_number(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static const char *hosts_of(Arena *arena, const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    Vertices hosts = {0};
    jslm_grant grant;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot)
            continue;
        uint32_t end = grant.exclusive ? info_of(cluster, grant.vertex).end : grant.vertex + 1;
        for (uint32_t vertex = grant.vertex; vertex < end;) {
            jslm_vertex_info info = info_of(cluster, vertex);
            if (info.host != JSLM_NONE && (hosts.count == 0 || hosts.items[hosts.count - 1] != info.host))
                PUSH(arena, hosts, info.host);
            vertex = info.host == JSLM_NONE ? vertex + 1 : info.end;
        }
    }
    if (hosts.count)
        qsort(hosts.items, hosts.count, sizeof *hosts.items, by_number);
    return hostlist_of(arena, cluster, &hosts);
}

static void add_string(Text *text, const char *key, const char *value)
{
    if (!value)
        return;
    text_printf(text, ", \"%s\": ", key);
    text_add_json_string(text, value);
}

static void add_strings(Text *text, const char *key, const Strings *values)
{
    if (!values->count)
        return;
    text_printf(text, ", \"%s\": [", key);
    EACH (value, *values) {
        text_add(text, value == values->items ? "" : ", ");
        text_add_json_string(text, *value);
    }
    text_add_char(text, ']');
}

static void add_date(Text *text, const char *key, int64_t seconds)
{
    time_t time = (time_t)seconds;
    struct tm parts;
    char date[40];
    if (gmtime_r(&time, &parts) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts))
        add_string(text, key, date);
}

static void add_bytes(Text *text, const char *key, const void *bytes, size_t size)
{
    text_printf(text, ", \"%s\": \"", key);
    text_add_base64(text, bytes, size);
    text_add_char(text, '"');
}

static void add_description(Text *text, const jslm_cluster *cluster, const Booking *booking)
{
    Arena scratch = {0};
    text_add(text, "\"name\": ");
    text_add_json_string(text, booking->name);
    add_string(text, "kind", booking->is_reservation ? "reservation" : "job");
    add_string(text, "hosts", hosts_of(&scratch, cluster, booking->allocation));
    add_date(text, "from", booking->start);
    if (booking->end != FOREVER)
        add_date(text, "until", booking->end);
    add_string(text, "user", booking->user);
    add_string(text, "bank", booking->bank);
    add_strings(text, "users", &booking->users);
    add_strings(text, "groups", &booking->groups);
    arena_free(&scratch);
}

static void add_holding(Text *text, const Booking *booking)
{
    if (booking->by_shape)
        text_add(text, ", \"by_shape\": true");
    text_printf(text, ", \"start\": %" PRId64, booking->start);
    if (booking->end != FOREVER)
        text_printf(text, ", \"end\": %" PRId64, booking->end);
    add_bytes(text, "plan", booking->plan.bytes, booking->plan.size);
    jslm_buffer encoded = {0};
    if (jslm_allocation_encode(booking->allocation, &encoded) != JSLM_OK)
        out_of_memory();
    add_bytes(text, "allocation", encoded.data, encoded.length);
    jslm_buffer_free(&encoded);
}

static void add_bookings(Text *text, Arena *scratch, const Schedule *schedule)
{
    typedef struct {
        const Booking *booking;
        uint32_t index;
    } Written;
    VECTOR(Written) reservations = {0};
    uint32_t index = 0;
    EACH (each, schedule->bookings) {
        const Booking *booking = *each;
        if (!booking->allocation)
            continue;
        text_add(text, index ? ",\n    {" : "\n    {");
        add_description(text, schedule->cluster, booking);
        for (uint32_t i = 0; booking->within && i < reservations.count; i++)
            if (reservations.items[i].booking == booking->within)
                text_printf(text, ", \"within\": %" PRIu32, reservations.items[i].index);
        add_holding(text, booking);
        text_add_char(text, '}');
        if (booking->is_reservation)
            PUSH(scratch, reservations, (Written){booking, index});
        index++;
    }
}

void state_write(Text *text, const Schedule *schedule)
{
    Arena scratch = {0};
    ClusterIdentity cluster = cluster_identity(&scratch, schedule->cluster);
    text_printf(text,
                "{\n  \"format\": \"%s\",\n  \"version\": %d,\n  \"cluster\": {\"name\": ", STATE_FORMAT,
                STATE_VERSION);
    text_add_json_string(text, cluster.name);
    text_printf(text, ", \"hosts\": %" PRIu32 ", \"digest\": \"%s\"},\n  \"bookings\": [", cluster.host_count,
                cluster.digest);
    add_bookings(text, &scratch, schedule);
    text_add(text, "\n  ],\n");
    state_add_seal(text, text->data, text->length);
    arena_free(&scratch);
}
