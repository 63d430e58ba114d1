/*
 * An allocation as bytes, version 1. After the magic all is numbers, seven bits a byte, lowest first, with
 * the top bit set in every byte but the last.
 *
 *   header    version, the cluster's vertex count, slot count, request count, pick count, size of the labels
 *   labels    bytes, each label ended by a NUL
 *   requests  hold, flags, each, count, minimum, first child, next sibling, label, subsystem, pick count,
 *             then for each pick: vertex, first, count
 *
 * Vertices go by their portable numbers, and requests by their index plus one, so that 0 is none. Whether
 * what was read makes sense is left to jslm_check_allocation.
 */
#include "runtime/match/state/allocation.h"

#define MAGIC "\x89JSLALOC"

enum { MAGIC_SIZE = sizeof MAGIC - 1, FLOW = 1, RANGED = 2, COVERED = 4, ALL_FLAGS = 7, MORE = 0x80 };

/* ---- Encoding ----------------------------------------------------------------------------------------- */

static void put(Writer *writer, uint64_t number)
{
    unsigned char bytes[10];
    size_t length = 0;
    for (; number >= MORE; number >>= 7)
        bytes[length++] = (unsigned char)(number | MORE);
    bytes[length++] = (unsigned char)number;
    write_bytes(writer, bytes, length);
}

/*
 * A choice's picks served only the search, and are left out. A run of foreign vertices is written one by one,
 * as it may be no run when the cluster is read again.
 */
static uint32_t pieces_of(const jslm_allocation *allocation, const Pick *pick)
{
    if (allocation->requests[pick->request].hold == HOLD_NOTHING && !is_link(allocation, pick))
        return 0;
    bool splits = comes_in_runs(&allocation->requests[pick->request]) && pick->count > 1 &&
                  is_foreign_vertex(allocation->cluster, pick->vertex);
    return splits ? (uint32_t)pick->count : 1;
}

static uint32_t count_pieces(const jslm_allocation *allocation, uint32_t first, uint32_t count)
{
    uint32_t pieces = 0;
    for (uint32_t i = first; i < first + count; i++)
        pieces += pieces_of(allocation, &allocation_picks(allocation)[i]);
    return pieces;
}

static void put_pick(Writer *writer, const jslm_allocation *allocation, const Pick *pick)
{
    const jslm_cluster *cluster = allocation->cluster;
    uint64_t first = pick->first;
    if (is_link(allocation, pick))
        first = link_key(link_request(pick), portable_number(cluster, (uint32_t)pick->first));
    uint32_t pieces = pieces_of(allocation, pick);
    for (uint32_t i = 0; i < pieces; i++) {
        put(writer, portable_number(cluster, pick->vertex + i));
        put(writer, first + i);
        put(writer, pieces > 1 ? 1 : pick->count);
    }
}

static void put_request(Writer *writer, const jslm_allocation *allocation, const Granted *request)
{
    put(writer, request->hold);
    put(writer,
        (request->flow ? FLOW : 0) | (request->ranged ? RANGED : 0) | (request->covered ? COVERED : 0));
    put(writer, request->each);
    put(writer, request->count);
    put(writer, request->minimum);
    put(writer, request->first_child + 1U);
    put(writer, request->next_sibling + 1U);
    put(writer, request->label);
    put(writer, request->subsystem);
    put(writer, count_pieces(allocation, request->first_pick, request->pick_count));
    for (uint32_t i = 0; i < request->pick_count; i++)
        put_pick(writer, allocation, &allocation_picks(allocation)[request->first_pick + i]);
}

jslm_status jslm_allocation_encode(const jslm_allocation *allocation, jslm_buffer *out)
{
    Writer writer = writer_open(out);
    write_text(&writer, MAGIC);
    put(&writer, JSLM_ALLOCATION_VERSION);
    put(&writer, jslm_cluster_vertex_count(allocation->cluster));
    put(&writer, allocation->slot_count);
    put(&writer, allocation->request_count);
    put(&writer, count_pieces(allocation, 0, allocation->pick_count));
    put(&writer, labels_size(allocation));
    write_bytes(&writer, labels_of(allocation), labels_size(allocation));
    for (uint32_t i = 0; i < allocation->request_count; i++)
        put_request(&writer, allocation, &allocation->requests[i]);
    return jslm_writer_close(&writer);
}

/* ---- Decoding ----------------------------------------------------------------------------------------- */

typedef struct {
    const unsigned char *next;
    size_t left;
    bool failed;
} Reader;

/* The next number; 0, and a failure, if there is none or it is over `most`. */
static uint64_t get(Reader *reader, uint64_t most)
{
    uint64_t number = 0;
    for (unsigned shift = 0; reader->left > 0 && shift < 64; shift += 7) {
        unsigned char byte = *reader->next++;
        reader->left--;
        number |= (uint64_t)(byte % MORE) << shift;
        if (byte < MORE && number <= most && (shift < 63 || byte <= 1))
            return number;
        if (byte < MORE)
            break;
    }
    reader->failed = true;
    return 0;
}

static uint32_t get_word(Reader *reader, uint64_t most)
{
    return (uint32_t)get(reader, smaller(most, JSLM_NONE - 1));
}

static Pick get_pick(Reader *reader, const jslm_allocation *allocation, uint32_t request)
{
    const jslm_cluster *cluster = allocation->cluster;
    Pick pick = {.request = request};
    pick.vertex = vertex_numbered(cluster, get_word(reader, cluster->vertex_count - 1));
    pick.first = get(reader, UINT64_MAX);
    pick.count = get(reader, UINT64_MAX);
    if (is_link(allocation, &pick) && (uint32_t)pick.first < cluster->vertex_count)
        pick.first = link_key(link_request(&pick), vertex_numbered(cluster, (uint32_t)pick.first));
    return pick;
}

static Granted get_request(Reader *reader, const jslm_allocation *allocation, uint32_t first_pick)
{
    Granted request = {.first_pick = first_pick, .hold = (Hold)get(reader, HOLD_AMOUNT)};
    uint64_t flags = get(reader, ALL_FLAGS);
    request.flow = flags & FLOW;
    request.ranged = flags & RANGED;
    request.covered = flags & COVERED;
    request.each = get(reader, UINT64_MAX);
    request.count = get(reader, UINT64_MAX);
    request.minimum = get(reader, UINT64_MAX);
    request.first_child = get_word(reader, allocation->request_count) - 1;
    request.next_sibling = get_word(reader, allocation->request_count) - 1;
    request.label = get_word(reader, labels_size(allocation) - 1);
    request.subsystem = get_word(reader, labels_size(allocation) - 1);
    request.pick_count = get_word(reader, allocation->pick_count - first_pick);
    return request;
}

static bool get_body(Reader *reader, jslm_allocation *allocation)
{
    Pick *picks = (Pick *)(allocation->requests + allocation->request_count);
    memcpy(picks + allocation->pick_count, reader->next, labels_size(allocation));
    reader->next += labels_size(allocation);
    reader->left -= labels_size(allocation);
    uint32_t picked = 0;
    for (uint32_t i = 0; i < allocation->request_count; i++) {
        allocation->requests[i] = get_request(reader, allocation, picked);
        for (uint32_t j = 0; j < allocation->requests[i].pick_count; j++)
            picks[picked++] = get_pick(reader, allocation, i);
    }
    return !reader->failed && reader->left == 0 && picked == allocation->pick_count;
}

/* Each count is held to the bytes that are left, so that a few bytes cannot ask for much memory. */
static bool get_counts(Reader *reader, jslm_allocation *header)
{
    header->slot_count = get(reader, UINT64_MAX);
    header->request_count = get_word(reader, reader->left);
    header->pick_count = get_word(reader, reader->left);
    uint32_t labels = get_word(reader, reader->left);
    uint64_t size = sizeof *header + (uint64_t)header->request_count * sizeof(Granted) +
                    (uint64_t)header->pick_count * sizeof(Pick) + labels;
    header->size = (size_t)size;
    return !reader->failed && header->size == size && header->request_count >= 2 && labels > 0 &&
           labels <= reader->left && reader->next[labels - 1] == '\0';
}

static jslm_status malformed(jslm_error *error)
{
    return jslm_fail(error, JSLM_INVALID, "the allocation is cut short or malformed");
}

jslm_status jslm_allocation_decode(const jslm_cluster *cluster, const void *bytes, size_t size,
                                   jslm_allocation **allocation, jslm_error *error)
{
    if (size < MAGIC_SIZE || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
        return jslm_fail(error, JSLM_INVALID, "this is not an allocation");
    Reader reader = {(const unsigned char *)bytes + MAGIC_SIZE, size - MAGIC_SIZE, false};
    uint32_t version = get_word(&reader, JSLM_NONE);
    if (version > JSLM_ALLOCATION_VERSION)
        return jslm_fail(error, JSLM_UNSUPPORTED,
                         "the allocation has format version %u; this release reads up to %d", version,
                         JSLM_ALLOCATION_VERSION);
    uint32_t vertex_count = get_word(&reader, JSLM_NONE);
    jslm_allocation header = {.cluster = cluster};
    if (version == 0 || !get_counts(&reader, &header))
        return malformed(error);
    if (vertex_count != jslm_cluster_vertex_count(cluster))
        return jslm_fail(error, JSLM_INVALID, "the allocation is of a cluster with %u vertices, not %u",
                         vertex_count, jslm_cluster_vertex_count(cluster));
    jslm_allocation *decoded = new_array(1, header.size);
    if (!decoded)
        return out_of_memory(error);
    *decoded = header;
    jslm_status status =
        get_body(&reader, decoded) ? jslm_check_allocation(decoded, error) : malformed(error);
    if (status == JSLM_OK)
        *allocation = decoded;
    else
        free(decoded);
    return status;
}
