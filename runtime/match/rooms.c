#include "runtime/match/rooms.h"

enum { GROUP_BITS = 4, GROUP_SIZE = 1 << GROUP_BITS, MOST_LEVELS = 8, MANTISSA_BITS = 9 };

/* How far each lane is known to fall short of the most that it can say, so that zeroed memory knows nothing.
 */
typedef struct {
    int16_t lanes[ROOM_LANES];
} Lack;

struct Rooms {
    const jslm_cluster *cluster;
    uint32_t types[SOCKET_LANE];
    Range measured; /* holds every host of which something is known */
    uint32_t top, sizes[MOST_LEVELS];
    Lack *levels[MOST_LEVELS]; /* hosts, then groups of those, up to one group of all */
    Lack storage[];
};

static const Range nothing = {UINT32_MAX, 0};

static void choose_types(Rooms *rooms)
{
    const jslm_cluster *cluster = rooms->cluster;
    uint32_t count = 0;
    memset(rooms->types, 0xff, sizeof rooms->types);
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < cluster->type_count && count < SOCKET_LANE; i++) {
            const Type *type = &cluster->types[i];
            bool is_common = i == cluster->core_type || i == cluster->gpu_type || type->pool;
            if (type->inside_hosts && !type->foreign && is_common == (pass == 0))
                rooms->types[count++] = i;
        }
    }
}

Rooms *jslm_rooms_new(const jslm_cluster *cluster)
{
    size_t entries = (size_t)cluster->host_count + cluster->host_count / (GROUP_SIZE - 1) + 2 * MOST_LEVELS;
    Rooms *rooms = new_array(1, sizeof *rooms + entries * sizeof(Lack));
    if (!rooms)
        return NULL;
    rooms->cluster = cluster;
    rooms->measured = nothing;
    rooms->sizes[0] = cluster->host_count;
    rooms->levels[0] = rooms->storage;
    for (uint32_t level = 0; rooms->sizes[level] > 1; rooms->top = ++level) {
        rooms->sizes[level + 1] = (rooms->sizes[level] - 1) / GROUP_SIZE + 1;
        rooms->levels[level + 1] = rooms->levels[level] + rooms->sizes[level];
    }
    choose_types(rooms);
    return rooms;
}

void jslm_rooms_forget(Rooms *rooms, uint32_t vertex)
{
    if (rooms->measured.first >= rooms->measured.end)
        return;
    uint32_t host = rooms->cluster->vertices[vertex].host;
    Range hosts = host != JSLM_NONE ? (Range){host, host + 1} : jslm_hosts_under(rooms->cluster, vertex);
    hosts = (Range){(uint32_t)larger(hosts.first, rooms->measured.first),
                    (uint32_t)smaller(hosts.end, rooms->measured.end)};
    if (vertex == ROOT)
        rooms->measured = nothing;
    for (uint32_t level = 0; level <= rooms->top && hosts.first < hosts.end; level++) {
        for (uint32_t i = hosts.first; i < hosts.end; i++)
            rooms->levels[level][i] = (Lack){{0}};
        hosts = (Range){hosts.first / GROUP_SIZE, (hosts.end - 1) / GROUP_SIZE + 1};
    }
}

const uint32_t *jslm_room_types(const Rooms *rooms)
{
    return rooms->types;
}

/* Falls as the amount grows: exactly up to 1,023, and beyond that as a floating-point number does. */
static int16_t lack_of(uint64_t amount)
{
    unsigned shift =
        amount >> (MANTISSA_BITS + 1) ? 63 - MANTISSA_BITS - (unsigned)__builtin_clzll(amount) : 0;
    return (int16_t)(INT16_MAX - (shift << MANTISSA_BITS) - (amount >> shift));
}

static uint64_t free_beneath(const Availability *available, const jslm_cluster *cluster, uint32_t vertex,
                             uint32_t type)
{
    Range range = range_beneath(cluster, vertex, type);
    uint64_t total = 0;
    if (range.first >= cluster->pool_positions)
        for (; range.first < range.end; range.first = next_word_start(range.first))
            total += count_bits(available->idle.levels[0][range.first / WORD_BITS] &
                                range_mask(range.first, range.end));
    for (; range.first < range.end; range.first++)
        if (bitset_has(&available->open, range.first))
            total +=
                shape_of(cluster, cluster->vertex_at[range.first])->amount - available->drawn[range.first];
    return total;
}

static Lack measure(const Availability *available, uint32_t host)
{
    const Rooms *rooms = available->rooms;
    const jslm_cluster *cluster = rooms->cluster;
    uint32_t vertex = cluster->hosts[host].vertex, own_type = shape_of(cluster, vertex)->type;
    Lack lack = {{0}};
    if (cluster->types[own_type].inside_hosts || own_type == cluster->socket_type ||
        own_type == cluster->core_type)
        return lack; /* it may itself be what is needed */
    for (uint32_t lane = 0; lane < SOCKET_LANE && rooms->types[lane] != JSLM_NONE; lane++)
        lack.lanes[lane] = lack_of(free_beneath(available, cluster, vertex, rooms->types[lane]));
    uint64_t best = 0;
    for (Range sockets = range_beneath(cluster, vertex, cluster->socket_type); sockets.first < sockets.end;
         sockets.first++)
        best = larger(
            best, free_beneath(available, cluster, cluster->vertex_at[sockets.first], cluster->core_type));
    lack.lanes[SOCKET_LANE] = lack_of(best);
    return lack;
}

static inline bool is_within(const Lack *lack, const Lack *allowed)
{
    int16_t over = 0;
    for (int lane = 0; lane < ROOM_LANES; lane++)
        over = (int16_t)(over | (allowed->lanes[lane] - lack->lanes[lane]));
    return over >= 0;
}

/* Looks in a group, or at a host, whose bounds allow it. One that disappoints has its bounds tightened. */
static uint32_t find_in(const Availability *available, const Lack *allowed, uint32_t from, uint32_t level,
                        uint32_t index)
{
    Rooms *rooms = available->rooms;
    Lack *own = &rooms->levels[level][index];
    if (level-- == 0) {
        *own = measure(available, index);
        rooms->measured = (Range){(uint32_t)smaller(index, rooms->measured.first),
                                  (uint32_t)larger(index + 1, rooms->measured.end)};
        return is_within(own, allowed) ? index : JSLM_NONE;
    }
    const Lack *members = rooms->levels[level];
    uint32_t first = index * GROUP_SIZE, end = (uint32_t)smaller(first + GROUP_SIZE, rooms->sizes[level]);
    for (uint32_t i = (uint32_t)larger(first, from >> (level * GROUP_BITS)); i < end; i++) {
        uint32_t host =
            is_within(&members[i], allowed) ? find_in(available, allowed, from, level, i) : JSLM_NONE;
        if (host != JSLM_NONE)
            return host;
    }
    Lack least = members[first];
    for (uint32_t i = first + 1; i < end; i++)
        for (int lane = 0; lane < ROOM_LANES; lane++)
            least.lanes[lane] = (int16_t)(members[i].lanes[lane] < least.lanes[lane] ? members[i].lanes[lane]
                                                                                     : least.lanes[lane]);
    *own = least;
    return JSLM_NONE;
}

uint32_t jslm_next_roomy_host(const Availability *available, const uint64_t needs[ROOM_LANES], uint32_t from)
{
    const Rooms *rooms = available->rooms;
    Lack allowed;
    for (int lane = 0; lane < ROOM_LANES; lane++)
        allowed.lanes[lane] = lack_of(needs[lane]);
    return from < rooms->sizes[0] ? find_in(available, &allowed, from, rooms->top, 0) : JSLM_NONE;
}
