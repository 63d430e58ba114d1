#include "runtime/flux/grant.h"

#include "runtime/flux/shell/slots.h"
#include "runtime/flux/values.h"
#include "runtime/formats/model/records.h"
#include "runtime/formats/rv2/rv2.h"
#include "runtime/util/units.h"

enum { GRANT_VERSION = 1 };

/* ---- R ---- */

static jslm_status write_rv1(const GrantInputs *inputs, const jslm_allocation *allocation, jslm_buffer *r)
{
    double expiration = inputs->end == JSLM_FOREVER ? 0 : (double)inputs->end / 1000;
    return jslm_write_rv1(allocation, inputs->workspace,
                          &(jslm_rv1_options){JSLM_API, (double)inputs->start / 1000, expiration}, r);
}

/* Flux's shell dies on a rank that has no core, such as a rabbit's, or no task. Those stay the job's, but not
 * in R. */
static bool find_unusable(const json_t *whole, const jslm_idset *busy, jslm_idset *unusable)
{
    jslm_idset all = {0};
    bool is_sound = read_ranks(whole, true, unusable) && (!busy || read_ranks(whole, false, &all));
    for (size_t i = 0; is_sound && i < all.range_count; i++)
        for (uint64_t rank = all.ranges[i].first; is_sound && rank <= all.ranges[i].last; rank++)
            is_sound = jslm_idset_contains(busy, (uint32_t)rank) ||
                       jslm_idset_add(unusable, (uint32_t)rank, (uint32_t)rank) == JSLM_OK;
    jslm_idset_free(&all);
    return is_sound;
}

static uint64_t size_of_idset(const char *text)
{
    jslm_idset ids = {0};
    uint64_t count = text && jslm_idset_parse(text, &ids, NULL) == JSLM_OK ? jslm_idset_count(&ids) : 0;
    jslm_idset_free(&ids);
    return count;
}

static uint64_t cores_in(const char *r)
{
    json_t *whole = json_loads(r, 0, NULL);
    const json_t *entries = json_object_get(json_object_get(whole, "execution"), "R_lite");
    uint64_t cores = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        cores += size_of_idset(string_in(entry, "rank")) *
                 size_of_idset(string_in(json_object_get(entry, "children"), "core"));
    }
    json_decref(whole);
    return cores;
}

/* No string in R has a quote without a backslash before it, and R ends with two braces. */
static jslm_status set_nslots(jslm_buffer *r, size_t start, uint64_t count)
{
    static const char key[] = ",\"nslots\":";
    char *old = strstr(r->data + start, key);
    if (old) {
        size_t length = strlen(key) + strspn(old + strlen(key), "0123456789");
        memmove(old, old + length, strlen(old + length) + 1);
        r->length -= length;
    }
    r->length -= strlen("}}");
    Writer out = writer_open(r);
    if (count)
        json_out_number_member(&out, "nslots", (int64_t)count);
    write_text(&out, "}}");
    return jslm_writer_close(&out);
}

static jslm_status leave_out_unusable(const GrantInputs *inputs, const jslm_idset *busy, jslm_buffer *r,
                                      size_t start)
{
    json_t *whole = json_loads(r->data + start, 0, NULL);
    jslm_idset unusable = {0};
    jslm_allocation *rest = NULL;
    jslm_status status = find_unusable(whole, busy, &unusable) ? JSLM_OK : JSLM_NO_MEMORY;
    if (status == JSLM_OK && unusable.range_count)
        status = jslm_allocation_without_ranks(inputs->allocation, &unusable, &rest, NULL);
    if (rest) {
        r->length = start;
        status = write_rv1(inputs, rest, r);
    }
    if (rest && status == JSLM_OK) /* what is left of an allocation has no slots */
        status = set_nslots(r, start, jslm_allocation_slot_count(inputs->allocation));
    jslm_allocation_free(rest);
    jslm_idset_free(&unusable);
    json_decref(whole);
    return status;
}

/*
 * The shell starts `nslots` tasks unless the envelope counts them itself, and dies if that is above the
 * cores. The plugin runs none if the count is not the grant's. `busy` is NULL if every rank will have a task.
 */
static jslm_status write_r(const GrantInputs *inputs, const jslm_idset *busy, int64_t task_count,
                           jslm_buffer *r, jslm_error *error)
{
    size_t start = r->length;
    jslm_status status = write_rv1(inputs, inputs->allocation, r);
    if (status == JSLM_OK && (busy || strstr(r->data + start, "\"core\":\"\"")))
        status = leave_out_unusable(inputs, busy, r, start);
    if (status == JSLM_OK && task_count) {
        uint64_t cores = cores_in(r->data + start);
        status = set_nslots(r, start, cores < (uint64_t)task_count ? cores : (uint64_t)task_count);
    }
    if (status != JSLM_OK)
        return out_of_memory(error);
    if (strstr(r->data + start, "\"R_lite\":[]"))
        return jslm_fail(error, JSLM_INVALID, "it asks for no core, and Flux runs no task without one");
    return JSLM_OK;
}

/* ---- Memory ---- */

typedef struct {
    uint64_t mebibytes;
    uint32_t rank;
} Share;

static uint64_t bytes_of(const jslm_cluster *cluster, uint32_t pool, uint64_t amount)
{
    const char *unit;
    Ratio ratio;
    jslm_cluster_amount(cluster, pool, &unit);
    return *unit && jslm_unit_ratio(unit, "B", &ratio) ? jslm_scale_up(amount, ratio) : 0;
}

/* The bytes of memory at or beneath a vertex. */
static uint64_t memory_in(const jslm_cluster *cluster, uint32_t first)
{
    uint64_t bytes = 0;
    const char *unit;
    jslm_vertex_info info;
    jslm_cluster_vertex(cluster, first, &info);
    for (uint32_t vertex = first, end = info.end; vertex < end; vertex++)
        if (jslm_cluster_vertex(cluster, vertex, &info) && strcmp(info.type, "memory") == 0)
            bytes = plus(bytes, bytes_of(cluster, vertex, jslm_cluster_amount(cluster, vertex, &unit)));
    return bytes;
}

typedef struct {
    uint32_t host, vertex, end;
    uint64_t amount; /* 0 for all that is in the vertex */
} Piece;

static int by_place(const void *left, const void *right)
{
    const Piece *a = left, *b = right;
    return a->vertex != b->vertex ? (a->vertex > b->vertex) - (a->vertex < b->vertex)
                                  : (a->amount > b->amount) - (a->amount < b->amount);
}

static int by_amount(const void *left, const void *right)
{
    const Share *a = left, *b = right;
    return (a->mebibytes > b->mebibytes) - (a->mebibytes < b->mebibytes);
}

/* Amounts of memory, and whatever is held whole and might have memory in it. */
static bool list_pieces(const GrantInputs *inputs, jslm_buffer *pieces)
{
    jslm_cursor cursor = {0};
    jslm_vertex_info info;
    for (jslm_grant grant; jslm_allocation_next(inputs->allocation, &cursor, &grant);) {
        if (grant.slot || !jslm_cluster_vertex(inputs->cluster, grant.vertex, &info))
            continue;
        bool is_memory = info.pool && strcmp(info.type, "memory") == 0;
        Piece piece = {info.host, grant.vertex, info.end, is_memory ? grant.amount : 0};
        if ((is_memory || (grant.exclusive && info.end > grant.vertex + 1)) &&
            !buffer_append(pieces, &piece, sizeof piece))
            return false;
    }
    jslm_sort(pieces->data, RECORD_COUNT(*pieces, Piece), sizeof(Piece), by_place);
    return true;
}

static bool list_shares(const jslm_cluster *cluster, const Piece *pieces, size_t count, jslm_buffer *shares)
{
    uint32_t covered = 0; /* the vertices before this lie in something that was counted whole */
    for (size_t i = 0; i < count;) {
        uint32_t host = pieces[i].host;
        uint64_t bytes = 0;
        for (; i < count && pieces[i].host == host; i++) {
            const Piece *piece = &pieces[i];
            if (piece->vertex < covered)
                continue;
            covered = piece->amount ? covered : piece->end;
            if (host != JSLM_NONE && piece->vertex != host)
                bytes = plus(bytes, piece->amount ? bytes_of(cluster, piece->vertex, piece->amount)
                                                  : memory_in(cluster, piece->vertex));
        }
        jslm_vertex_info info;
        if (bytes && jslm_cluster_vertex(cluster, host, &info) &&
            !buffer_append(shares, &(Share){bytes >> 20, (uint32_t)info.rank}, sizeof(Share)))
            return false;
    }
    jslm_sort(shares->data, RECORD_COUNT(*shares, Share), sizeof(Share), by_amount);
    return true;
}

static void write_shares(Writer *out, const Share *shares, size_t count)
{
    out_json(out, "memory", "{");
    for (size_t i = 0; i < count;) {
        jslm_idset ranks = {0};
        uint64_t mebibytes = shares[i].mebibytes;
        for (; i < count && shares[i].mebibytes == mebibytes; i++)
            writer_check(out, jslm_idset_add(&ranks, shares[i].rank, shares[i].rank) == JSLM_OK);
        json_out_separate(out);
        json_out_idset(out, &ranks);
        write_text(out, ":");
        jslm_write_number(out, mebibytes, 0);
        jslm_idset_free(&ranks);
    }
    write_text(out, "}");
}

static void write_memory(const GrantInputs *inputs, Writer *out)
{
    jslm_buffer pieces = {0}, shares = {0};
    if (writer_check(out,
                     list_pieces(inputs, &pieces) && list_shares(inputs->cluster, RECORDS(pieces, Piece),
                                                                 RECORD_COUNT(pieces, Piece), &shares)) &&
        shares.length)
        write_shares(out, RECORDS(shares, Share), RECORD_COUNT(shares, Share));
    jslm_buffer_free(&pieces);
    jslm_buffer_free(&shares);
}

/* ---- The grant ---- */

/* "rv2" comes last, so that a task's wrapper can cut it out without a reader of JSON. */
static void write_for_tasks(const GrantInputs *inputs, const GrantedSlots *slots, jslm_buffer *grant,
                            Writer *out)
{
    char *tasks = slots->task_count ? json_dumps(slots->part, JSON_COMPACT) : NULL;
    if (slots->task_count && writer_check(out, tasks != NULL))
        out_json(out, "tasks", tasks);
    free(tasks);
    if (!inputs->is_from_jsl)
        return;
    Rv2Options options = {.starttime = (double)inputs->start / 1000, .as_array = true};
    json_out_key(out, "rv2");
    writer_check(out, rv2_write_allocation(inputs->cluster, inputs->allocation, &options, grant) == JSLM_OK);
}

static jslm_status write_grant(const GrantInputs *inputs, const GrantedSlots *slots, jslm_buffer *grant,
                               jslm_error *error)
{
    Writer out = writer_open(grant);
    write_text(&out, "{");
    json_out_number_member(&out, "version", GRANT_VERSION);
    out_text(&out, "digest", inputs->digest);
    out_time(&out, "starttime", inputs->start);
    out_allocation(&out, "allocation", inputs->allocation);
    out_text(&out, "name", inputs->name);
    out_text(&out, "bank", inputs->bank);
    out_text(&out, "reservation", inputs->reservation);
    write_memory(inputs, &out);
    write_for_tasks(inputs, slots, grant, &out);
    write_text(&out, "}");
    return jslm_writer_close(&out) == JSLM_OK ? JSLM_OK : out_of_memory(error);
}

/* A batch starts a broker on each of its nodes, whether or not it will have tasks there. */
static bool is_batch(const json_t *request)
{
    const json_t *system = json_object_get(json_object_get(request, "attributes"), "system");
    return json_is_true(json_object_get(json_object_get(system, "jsl"), "batch"));
}

jslm_status grant_write(const GrantInputs *inputs, jslm_buffer *r, jslm_buffer *grant, jslm_error *error)
{
    json_t *request = inputs->request ? json_loads(inputs->request, JSON_ALLOW_NUL, NULL) : NULL;
    GrantedSlots slots = {0};
    jslm_status status = JSLM_OK;
    if (inputs->request &&
        (!request || granted_slots_find(inputs->cluster, inputs->allocation,
                                        json_object_get(request, "tasks"), &slots) != JSLM_OK))
        status = out_of_memory(error);
    if (status == JSLM_OK && slots.task_count > INT32_MAX)
        status = jslm_fail(error, JSLM_TOO_LARGE, TOO_MANY_TASKS);
    if (status == JSLM_OK)
        status = write_r(inputs, slots.task_count && !is_batch(request) ? &slots.busy_ranks : NULL,
                         slots.task_count, r, error);
    if (status == JSLM_OK)
        status = write_grant(inputs, &slots, grant, error);
    granted_slots_free(&slots);
    json_decref(request);
    return status;
}

jslm_status grant_allocation(const json_t *grant, const jslm_cluster *cluster, const char *digest,
                             int64_t start, jslm_allocation **allocation)
{
    const char *written_for = string_in(grant, "digest");
    if (json_integer_value(json_object_get(grant, "version")) != GRANT_VERSION || !written_for ||
        strcmp(written_for, digest) != 0 ||
        milliseconds_of(json_number_value(json_object_get(grant, "starttime"))) != start)
        return JSLM_INVALID;
    return read_allocation(string_in(grant, "allocation"), cluster, allocation);
}
