#include "runtime/match/state/rooms.h"

enum { GROUP_BITS = 4, GROUP_SIZE = 1 << GROUP_BITS, MOST_LEVELS = 8, MANTISSA_BITS = 9 };

/* How far each lane is known to fall short of the most that it can say, so that zeroed memory knows nothing.
 */
typedef struct {
    int16_t lanes[ROOM_LANES];
} Lack;

struct Rooms {
    const jslm_cluster *cluster;
    uint32_t types[ROOM_LANES];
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
    count = FIRST_SUPPLY_LANE;
    /* Forgetting goes by a pool's first owner alone. */
    for (uint32_t i = 0; i < cluster->type_count && count < ROOM_LANES; i++)
        if (cluster->types[i].flows_in ? !cluster->types[i].jointly_owned
                                       : cluster->types[i].supplied_locally)
            rooms->types[count++] = i;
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

uint32_t jslm_room_lane(const Rooms *rooms, uint32_t type)
{
    uint32_t lane = 0;
    while (lane < ROOM_LANES && rooms->types[lane] != type)
        lane++;
    return lane;
}

/* ---- Forgetting ---- */

/* In one lane, or for ROOM_LANES in all. */
static void forget_hosts(Rooms *rooms, Range hosts, uint32_t lane)
{
    hosts = (Range){(uint32_t)larger(hosts.first, rooms->measured.first),
                    (uint32_t)smaller(hosts.end, rooms->measured.end)};
    for (uint32_t level = 0; level <= rooms->top && hosts.first < hosts.end; level++) {
        for (Lack *lack = rooms->levels[level] + hosts.first; lack < rooms->levels[level] + hosts.end; lack++)
            if (lane == ROOM_LANES)
                *lack = (Lack){{0}};
            else
                lack->lanes[lane] = 0;
        hosts = (Range){hosts.first / GROUP_SIZE, (hosts.end - 1) / GROUP_SIZE + 1};
    }
}

static void forget_supplied(Rooms *rooms, uint32_t supplier, uint32_t lane)
{
    const jslm_cluster *cluster = rooms->cluster;
    if (!is_local_supplier(cluster, supplier))
        return;
    Range edges = neighbours_of(&cluster->supplied, supplier);
    forget_hosts(rooms,
                 (Range){cluster->vertices[cluster->supplied.items[edges.first].vertex].host,
                         cluster->vertices[cluster->supplied.items[edges.end - 1].vertex].host + 1},
                 lane);
}

/* For a pool outside the hosts. */
static void forget_supply(Rooms *rooms, uint32_t pool)
{
    const jslm_cluster *cluster = rooms->cluster;
    uint32_t lane = jslm_room_lane(rooms, shape_of(cluster, pool)->type), owner = owner_of(cluster, pool);
    if (lane == ROOM_LANES)
        return;
    if (owner == JSLM_NONE) {
        for (uint32_t above = pool; (above = cluster->vertices[above].parent) != ROOT;)
            forget_supplied(rooms, above, lane);
        return;
    }
    uint32_t host = cluster->vertices[owner].host;
    if (host != JSLM_NONE)
        forget_hosts(rooms, (Range){host, host + 1}, lane);
    forget_supplied(rooms, owner, lane);
}

static bool holds_suppliers(const jslm_cluster *cluster, uint32_t vertex)
{
    const uint32_t *starts = cluster->supplied.starts;
    return starts && starts[vertex + 1] < starts[cluster->vertices[vertex].end];
}

void jslm_rooms_forget(Rooms *rooms, uint32_t vertex)
{
    const jslm_cluster *cluster = rooms->cluster;
    if (rooms->measured.first >= rooms->measured.end)
        return;
    uint32_t host = cluster->vertices[vertex].host;
    if (host != JSLM_NONE) {
        forget_hosts(rooms, (Range){host, host + 1}, ROOM_LANES);
    } else if (vertex != ROOT && is_leaf(cluster, vertex) && is_pool(cluster, vertex)) {
        forget_supply(rooms, vertex);
        forget_supplied(rooms, vertex, ROOM_LANES);
    } else if (vertex == ROOT || holds_suppliers(cluster, vertex)) {
        forget_hosts(rooms, rooms->measured, ROOM_LANES);
        rooms->measured = nothing;
    } else {
        forget_hosts(rooms, jslm_hosts_under(cluster, vertex), ROOM_LANES);
        for (; vertex != ROOT; vertex = cluster->vertices[vertex].parent)
            forget_supplied(rooms, vertex, ROOM_LANES);
    }
}

void jslm_rooms_forget_word(Rooms *rooms, uint32_t word, uint64_t bits)
{
    const jslm_cluster *cluster = rooms->cluster;
    while (bits && rooms->measured.first < rooms->measured.end) {
        uint64_t run = bits & ~(bits + (bits & -bits));
        uint32_t position = word * WORD_BITS + lowest_bit(run), first = cluster->vertex_at[position];
        uint32_t last = cluster->vertex_at[word * WORD_BITS + WORD_BITS - 1 - __builtin_clzll(run)];
        uint32_t type = shape_of(cluster, first)->type, host = cluster->vertices[first].host;
        if (!cluster->types[type].outside_hosts && host != JSLM_NONE &&
            shape_of(cluster, last)->type == type) {
            forget_hosts(rooms, (Range){host, cluster->vertices[last].host + 1}, ROOM_LANES);
            bits &= ~run;
            continue;
        }
        if (host != JSLM_NONE)
            forget_hosts(rooms, (Range){host, host + 1}, ROOM_LANES);
        else if (position < cluster->pool_positions)
            forget_supply(rooms, first);
        bits &= bits - 1;
    }
}

/* ---- Measuring ---- */

/* Falls as the amount grows: exactly up to 1,023, and beyond that as a floating-point number does. */
static int16_t lack_of(uint64_t amount)
{
    unsigned shift =
        amount >> (MANTISSA_BITS + 1) ? 63 - MANTISSA_BITS - (unsigned)__builtin_clzll(amount) : 0;
    return (int16_t)(INT16_MAX - (shift << MANTISSA_BITS) - (amount >> shift));
}

static uint64_t left_in(const Availability *available, const jslm_cluster *cluster, uint32_t pool)
{
    uint32_t position = cluster->vertices[pool].position;
    return bitset_has(&available->open, position)
               ? shape_of(cluster, pool)->amount - available->drawn[position]
               : 0;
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
        total += left_in(available, cluster, cluster->vertex_at[range.first]);
    return total;
}

uint64_t jslm_left_at_owner(const Availability *available, const jslm_cluster *cluster, uint32_t owner,
                            uint32_t type)
{
    uint64_t left = 0;
    bool owns = false;
    for (Range pools = neighbours_of(&cluster->pools, owner); pools.first < pools.end; pools.first++) {
        uint32_t pool = cluster->pools.items[pools.first].vertex;
        if (shape_of(cluster, pool)->type == type) {
            left += left_in(available, cluster, pool);
            owns = true;
        }
    }
    return owns ? left : UINT64_MAX;
}

/* A flow is drawn from every supplier, and an amount is taken from one. */
static uint64_t supply_of(const Availability *available, const jslm_cluster *cluster, uint32_t host,
                          uint32_t type)
{
    uint32_t subsystem = cluster->types[type].flows_in;
    uint64_t supply = subsystem ? jslm_left_at_owner(available, cluster, host, type) : 0;
    for (Range edges = neighbours_of(&cluster->suppliers, host); edges.first < edges.end; edges.first++) {
        Neighbour supplier = cluster->suppliers.items[edges.first];
        if (!subsystem)
            supply = larger(supply, free_beneath(available, cluster, supplier.vertex, type));
        else if (supplier.subsystem == subsystem && is_local_supplier(cluster, supplier.vertex))
            supply = smaller(supply, jslm_left_at_owner(available, cluster, supplier.vertex, type));
    }
    return supply;
}

static uint64_t room_in(const Availability *available, uint32_t host, uint32_t lane)
{
    const Rooms *rooms = available->rooms;
    const jslm_cluster *cluster = rooms->cluster;
    if (lane < SOCKET_LANE)
        return free_beneath(available, cluster, host, rooms->types[lane]);
    if (lane == HOST_LANE)
        return bitset_has(&available->idle, cluster->vertices[host].position);
    if (lane >= FIRST_SUPPLY_LANE)
        return supply_of(available, cluster, host, rooms->types[lane]);
    uint64_t best = 0;
    for (Range sockets = range_beneath(cluster, host, cluster->socket_type); sockets.first < sockets.end;
         sockets.first++)
        best = larger(
            best, free_beneath(available, cluster, cluster->vertex_at[sockets.first], cluster->core_type));
    return best;
}

/* Tightens some lanes of a host. One that is held whole has nothing to give in any. */
static void measure(const Availability *available, uint32_t host, uint32_t lanes, Lack *lack)
{
    const jslm_cluster *cluster = available->rooms->cluster;
    uint32_t vertex = cluster->hosts[host].vertex, own_type = shape_of(cluster, vertex)->type;
    if (cluster->types[own_type].inside_hosts || own_type == cluster->socket_type ||
        own_type == cluster->core_type)
        return; /* it may itself be what is needed */
    if (!bitset_has(&available->open, cluster->vertices[vertex].position)) {
        for (int lane = 0; lane < ROOM_LANES; lane++)
            lack->lanes[lane] = lack_of(0);
        return;
    }
    for (; lanes; lanes &= lanes - 1)
        lack->lanes[lowest_bit(lanes)] = lack_of(room_in(available, vertex, lowest_bit(lanes)));
}

/* Half of a Lack, as one register. */
typedef int16_t Lanes __attribute__((vector_size(sizeof(Lack) / 2), aligned(2), may_alias));

static inline bool is_within(const Lack *lack, const Lack *allowed)
{
    typedef uint64_t Words __attribute__((vector_size(sizeof(Lanes))));
    const Lanes *has = (const Lanes *)lack, *most = (const Lanes *)allowed;
    Words over = (Words)((has[0] > most[0]) | (has[1] > most[1]));
    return !(over[0] | over[1]);
}

static inline Lanes least_of(Lanes a, Lanes b)
{
    return a ^ ((a ^ b) & (b < a));
}

static void tighten(Lack *group, const Lack *members, uint32_t count)
{
    const Lanes *lanes = (const Lanes *)members;
    Lanes low = lanes[0], high = lanes[1];
    for (const Lanes *end = (const Lanes *)(members + count); (lanes += 2) < end;) {
        low = least_of(low, lanes[0]);
        high = least_of(high, lanes[1]);
    }
    ((Lanes *)group)[0] = low;
    ((Lanes *)group)[1] = high;
}

typedef struct {
    const Availability *available;
    Lack allowed;
    uint32_t lanes, from;
} Query;

static bool try_host(const Query *query, uint32_t host)
{
    Rooms *rooms = query->available->rooms;
    Lack *own = &rooms->levels[0][host];
    measure(query->available, host, query->lanes, own);
    rooms->measured = (Range){(uint32_t)smaller(host, rooms->measured.first),
                              (uint32_t)larger(host + 1, rooms->measured.end)};
    return is_within(own, &query->allowed);
}

/* Looks in a group, or at a host, whose bounds allow it. One that disappoints has its bounds tightened. */
static uint32_t find_in(const Query *query, uint32_t level, uint32_t index)
{
    Rooms *rooms = query->available->rooms;
    if (level == 0)
        return try_host(query, index) ? index : JSLM_NONE;
    const Lack *members = rooms->levels[level - 1], allowed = query->allowed;
    uint32_t first = index * GROUP_SIZE, end = (uint32_t)smaller(first + GROUP_SIZE, rooms->sizes[level - 1]);
    uint32_t from = (uint32_t)larger(first, query->from >> ((level - 1) * GROUP_BITS));
    bool has_learnt = from == first;
    for (const Lack *member = members + from; member < members + end; member++) {
        if (!is_within(member, &allowed))
            continue;
        uint32_t host = find_in(query, level - 1, (uint32_t)(member - members));
        if (host != JSLM_NONE)
            return host;
        has_learnt = true;
    }
    if (has_learnt)
        tighten(&rooms->levels[level][index], members + first, end - first);
    return JSLM_NONE;
}

uint32_t jslm_next_roomy_host(const Availability *available, const Needs *needs, uint32_t from)
{
    const Rooms *rooms = available->rooms;
    if (from >= rooms->sizes[0])
        return JSLM_NONE;
    if (!needs->lanes)
        return from;
    Query query = {available, {{0}}, needs->lanes, from};
    for (int lane = 0; lane < ROOM_LANES; lane++)
        query.allowed.lanes[lane] = lack_of(0);
    for (uint32_t lanes = needs->lanes; lanes; lanes &= lanes - 1)
        query.allowed.lanes[lowest_bit(lanes)] = lack_of(needs->amounts[lowest_bit(lanes)]);
    return find_in(&query, rooms->top, 0);
}
