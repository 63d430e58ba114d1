/* Writes an entry on one line, with what a person wants to know ahead of the encoded parts. */
#include <time.h>

#include "runtime/formats/base64.h"
#include "runtime/formats/json/out.h"
#include "runtime/schedule/entry.h"

void write_hostlist(Writer *out, const jslm_cluster *cluster, const uint32_t *hosts, size_t count)
{
    const char **names = new_array(count, sizeof *names);
    jslm_vertex_info info;
    size_t named = 0;
    for (size_t i = 0; names && i < count; i++)
        if ((i == 0 || hosts[i] != hosts[i - 1]) && jslm_cluster_vertex(cluster, hosts[i], &info))
            names[named++] = info.name;
    writer_check(out, names && jslm_hostlist_format(names, named, out->buffer) != JSLM_NO_MEMORY);
    free(names);
}

static void write_key(Writer *out, const char *key)
{
    write_text(out, ", \"");
    write_text(out, key);
    write_text(out, "\": ");
}

static void write_string(Writer *out, const char *text)
{
    jslm_write_json_string(out, text, strlen(text), ESCAPE_READABLY);
}

static void add_string(Writer *out, const char *key, const char *value)
{
    if (!value)
        return;
    write_key(out, key);
    write_string(out, value);
}

static void add_number(Writer *out, const char *key, int64_t value)
{
    write_key(out, key);
    json_out_number(out, value);
}

static void add_flag(Writer *out, const char *key, bool value)
{
    if (!value)
        return;
    write_key(out, key);
    write_text(out, "true");
}

static void add_names(Writer *out, const char *key, Names names)
{
    if (!names.count)
        return;
    write_key(out, key);
    for (uint32_t i = 0; i < names.count; i++) {
        write_text(out, i ? ", " : "[");
        write_string(out, names.items[i]);
    }
    write_text(out, "]");
}

static void add_date(Writer *out, const char *key, int64_t seconds)
{
    struct tm parts;
    char date[40];
    if (gmtime_r(&(time_t){seconds}, &parts) && strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", &parts))
        add_string(out, key, date);
}

static void add_bytes(Writer *out, const char *key, const void *bytes, size_t size)
{
    write_key(out, key);
    write_text(out, "\"");
    char *digits = buffer_push(out->buffer, base64_length(size));
    if (writer_check(out, digits))
        base64_write(bytes, size, digits);
    write_text(out, "\"");
}

static int by_number(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

/* A host may come more than once. */
static void list_hosts(Writer *hosts, const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    uint32_t last = JSLM_NONE;
    jslm_grant grant;
    jslm_vertex_info info;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot || !jslm_cluster_vertex(cluster, grant.vertex, &info))
            continue;
        uint32_t end = grant.exclusive ? info.end : grant.vertex + 1;
        for (uint32_t vertex = grant.vertex; vertex < end && jslm_cluster_vertex(cluster, vertex, &info);) {
            if (info.host != JSLM_NONE && info.host != last) {
                last = info.host;
                write_bytes(hosts, &last, sizeof last);
            }
            vertex = info.host == JSLM_NONE ? vertex + 1 : info.end;
        }
    }
}

static void add_hosts(Writer *out, const jslm_cluster *cluster, const jslm_allocation *allocation)
{
    jslm_buffer hosts = {0}, text = {0};
    Writer list = writer_open(&hosts), hostlist = writer_open(&text);
    list_hosts(&list, cluster, allocation);
    size_t count = hosts.length / sizeof(uint32_t);
    if (count)
        qsort(hosts.data, count, sizeof(uint32_t), by_number);
    write_hostlist(&hostlist, cluster, (const uint32_t *)hosts.data, count);
    if (writer_check(out, !list.failed && !hostlist.failed))
        add_string(out, "hosts", writer_text(&hostlist));
    jslm_buffer_free(&hosts);
    jslm_buffer_free(&text);
}

static void add_waits(Writer *out, Waits waits, bool as_before)
{
    if (waits.kind == WAIT_NONE)
        return;
    add_string(out, "waits_for", wait_kind_name(waits.kind));
    add_flag(out, "awaited_as_before", as_before);
    if (as_before || !waits.jobs)
        return;
    write_key(out, "awaited");
    for (uint32_t i = 0; i < waits.jobs->count; i++) {
        write_text(out, i ? ", " : "[");
        write_string(out, waits.jobs->items[i].name);
    }
    write_text(out, "]");
}

void entry_write(Writer *out, const jslm_cluster *cluster, const Booking *booking, bool waits_as_before)
{
    write_text(out, "{\"name\": ");
    write_string(out, booking->name);
    add_string(out, "kind", booking->is_reservation ? "reservation" : "job");
    add_string(out, "title", booking->title);
    add_hosts(out, cluster, booking->allocation);
    add_date(out, "from", booking->start);
    if (booking->end != JSLM_FOREVER)
        add_date(out, "until", booking->end);
    add_string(out, "user", booking->user);
    add_string(out, "bank", booking->bank);
    add_names(out, "users", booking->users);
    add_names(out, "groups", booking->groups);
    if (booking->within && !booking->within->is_live)
        add_number(out, "within", booking->within->written_index);
    add_flag(out, "by_shape", booking->by_shape);
    add_flag(out, "continues", booking->continues);
    add_waits(out, booking->waits, waits_as_before);
    add_number(out, "start", booking->start);
    if (booking->end != JSLM_FOREVER)
        add_number(out, "end", booking->end);
    add_bytes(out, "plan", booking->plan.bytes, booking->plan.size);
    jslm_buffer encoded = {0};
    if (writer_check(out, jslm_allocation_encode(booking->allocation, &encoded) == JSLM_OK))
        add_bytes(out, "allocation", encoded.data, encoded.length);
    jslm_buffer_free(&encoded);
    write_text(out, "}");
}
