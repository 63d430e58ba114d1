/*
 * Clusters are uneven, so that a greedy choice is often wrong, yet repeat some nodes, so that the library
 * finds shapes to share.
 */
#include "tests/unit/runtime/match/property/generate.h"

#include <stdlib.h>

enum { MOST_NODES = 5, LARGEST_NODE = 20 };

long dice_setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : otherwise;
}

/* SplitMix64. */
int dice_roll(Dice *dice, int low, int high)
{
    uint64_t value = dice->state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return low + (int)((value ^ value >> 31) % (uint64_t)(high - low + 1));
}

bool dice_chance(Dice *dice, int percent)
{
    return dice_roll(dice, 1, 100) <= percent;
}

int dice_pick(Dice *dice, VertexSet set)
{
    for (int skip = dice_roll(dice, 0, __builtin_popcountll(set) - 1); skip > 0; skip--)
        set &= set - 1;
    return __builtin_ctzll(set);
}

/* ---- Clusters ----------------------------------------------------------------------------------------- */

/* Ids count up within a node, and outside nodes within the cluster. */
static int next_id(const ModelCluster *cluster, int parent, Kind kind)
{
    while (parent > 0 && cluster->vertices[parent].kind != NODE)
        parent = cluster->vertices[parent].parent;
    return parent < 0 ? 0 : __builtin_popcountll(cluster->of_kind[kind] & cluster->vertices[parent].subtree);
}

static int add_vertex(Dice *dice, ModelCluster *cluster, int parent, Kind kind)
{
    int number = cluster->count++;
    ModelVertex *vertex = &cluster->vertices[number];
    *vertex = (ModelVertex){.kind = kind, .parent = parent, .rank = ABSENT};
    vertex->id = next_id(cluster, parent, kind);
    vertex->size = model_is_pool(kind) ? dice_roll(dice, 1, 6) : 1;
    bool graded = kind != ROOT && dice_chance(dice, kind == CORE ? 25 : 75);
    vertex->grade = graded ? dice_roll(dice, 0, MODEL_GRADES - 1) : ABSENT;
    cluster->of_kind[kind] |= ONLY(number);
    for (int above = number; above != ABSENT; above = cluster->vertices[above].parent)
        cluster->vertices[above].subtree |= ONLY(number);
    return number;
}

static void add_some(Dice *dice, ModelCluster *cluster, int parent, Kind kind, int low, int high)
{
    for (int left = dice_roll(dice, low, high); left > 0; left--)
        add_vertex(dice, cluster, parent, kind);
}

/* Nodes of one `design` are alike. */
static void add_node(Dice *dice, ModelCluster *cluster, int parent, int rank, Dice design)
{
    int node = add_vertex(&design, cluster, parent, NODE), sockets = dice_roll(&design, 0, 3);
    cluster->vertices[node].rank = rank;
    cluster->vertices[node].fast = dice_chance(dice, 50);
    for (int i = 0; i < sockets; i++) {
        int socket = add_vertex(&design, cluster, node, SOCKET);
        add_some(&design, cluster, socket, CORE, 1, sockets == 3 ? 2 : 3);
        add_some(&design, cluster, socket, GPU, 0, 1);
        add_some(&design, cluster, socket, MEMORY, 0, 1);
    }
    add_some(&design, cluster, node, CORE, sockets ? -3 : 1, sockets ? 1 : 4);
    add_some(&design, cluster, node, GPU, sockets ? -2 : 0, sockets ? 1 : 2);
    add_some(&design, cluster, node, MEMORY, sockets ? -1 : 0, 2);
}

void generate_cluster(Dice *dice, ModelCluster *cluster)
{
    *cluster = (ModelCluster){.forest = dice_chance(dice, 15)};
    int parent = add_vertex(dice, cluster, ABSENT, ROOT), nodes = dice_roll(dice, 1, MOST_NODES);
    bool racks = dice_chance(dice, 75), ranks_descend = dice_chance(dice, 20);
    Dice design = {0};
    add_some(dice, cluster, parent, SSD, -2, 1);
    for (int i = 0; i < nodes && cluster->count + 3 + LARGEST_NODE <= MODEL_VERTICES; i++) {
        if (racks && (i == 0 || dice_chance(dice, 45))) {
            parent = dice_chance(dice, 90) ? add_vertex(dice, cluster, 0, RACK) : 0;
            add_some(dice, cluster, parent, SSD, 0, 2);
        }
        if (i == 0 || dice_chance(dice, 65))
            design.state = (uint64_t)dice_roll(dice, 0, 1 << 30);
        add_node(dice, cluster, parent, ranks_descend ? nodes - 1 - i : i, design);
    }
    model_derive(cluster);
}

/* ---- Clusters with subsystems -------------------------------------------------------------------------- */

/* Some owners have no pool, and a few have two. */
static void add_flow(Dice *dice, ModelCluster *cluster, int owner, Kind kind, int most, int percent)
{
    for (; cluster->count < MODEL_VERTICES && dice_chance(dice, percent); percent /= 8) {
        ModelVertex *pool = &cluster->vertices[add_vertex(dice, cluster, owner, kind)];
        pool->apart = true;
        pool->grade = ABSENT;
        pool->size = dice_roll(dice, most / 3 + 1, most);
    }
}

/* At the top, it may stand outside containment. */
static void add_supplier(Dice *dice, ModelCluster *cluster, int parent, Kind kind)
{
    int number = add_vertex(dice, cluster, parent, kind);
    cluster->vertices[number].apart = parent == 0 && kind != RABBIT && dice_chance(dice, 50);
    if (kind == RABBIT)
        add_some(dice, cluster, number, SSD, dice_chance(dice, 85), 2);
    else
        add_flow(dice, cluster, number, kind == PFS ? BANDWIDTH : POWER, kind == PANEL ? 18 : 10, 80);
}

static void add_small_node(Dice *dice, ModelCluster *cluster, int parent, int rank, Dice design)
{
    int node = add_vertex(&design, cluster, parent, NODE), inner = node;
    cluster->vertices[node].rank = rank;
    cluster->vertices[node].fast = dice_chance(dice, 50);
    if (dice_chance(&design, 25)) {
        inner = add_vertex(&design, cluster, node, SOCKET);
        add_flow(&design, cluster, inner, POWER, 4, 30);
    }
    add_some(&design, cluster, inner, CORE, 1, 3);
    add_some(&design, cluster, node, GPU, -1, 1);
    add_some(&design, cluster, node, MEMORY, 0, 1);
    add_flow(&design, cluster, node, POWER, 7, 65);
    add_flow(&design, cluster, node, BANDWIDTH, 5, 25);
}

/* Gives a vertex a supplier, rarely none or two. Where supply is `aligned`, one beside it if there is any. */
static void supply(Dice *dice, ModelCluster *cluster, int number, Kind kind, bool aligned)
{
    ModelVertex *vertex = &cluster->vertices[number];
    VertexSet all = cluster->of_kind[kind], near = all & cluster->vertices[vertex->parent].subtree;
    for (int percent = 92; all && dice_chance(dice, percent); percent /= 8)
        vertex->suppliers[model_subsystem(kind)] |= ONLY(dice_pick(dice, aligned && near ? near : all));
}

/* A rack may be supplied as a whole, in place of its nodes. */
static void supply_all(Dice *dice, ModelCluster *cluster, Kind kind)
{
    bool aligned = dice_chance(dice, 50);
    for (int number = 1; number < cluster->count; number++) {
        const ModelVertex *vertex = &cluster->vertices[number];
        bool whole_rack = vertex->kind == RACK && kind != RABBIT && dice_chance(dice, 15);
        bool node =
            vertex->kind == NODE && !cluster->vertices[vertex->parent].suppliers[model_subsystem(kind)];
        if (kind == PANEL ? vertex->kind == PDU : whole_rack || node)
            supply(dice, cluster, number, kind, aligned);
    }
}

static int add_rack(Dice *dice, ModelCluster *cluster)
{
    int rack = add_vertex(dice, cluster, 0, RACK);
    add_flow(dice, cluster, rack, POWER, 12, 25);
    if (dice_chance(dice, 60))
        add_supplier(dice, cluster, rack, PDU);
    if (dice_chance(dice, 70))
        add_supplier(dice, cluster, rack, RABBIT);
    return rack;
}

void generate_linked_cluster(Dice *dice, ModelCluster *cluster)
{
    enum { LARGEST_RACK_AND_NODE = 24 };
    *cluster = (ModelCluster){.forest = dice_chance(dice, 15)};
    int parent = add_vertex(dice, cluster, ABSENT, ROOT), nodes = dice_roll(dice, 2, MOST_NODES);
    bool racks = dice_chance(dice, 70);
    static const Kind suppliers[] = {PFS, PANEL, PDU, RABBIT};
    for (size_t i = 0; i < sizeof suppliers / sizeof *suppliers; i++)
        for (int left =
                 dice_roll(dice, !racks || suppliers[i] <= PANEL, racks && suppliers[i] != PANEL ? 1 : 2);
             left > 0; left--)
            add_supplier(dice, cluster, 0, suppliers[i]);
    Dice design = {0};
    for (int i = 0; i < nodes && cluster->count + LARGEST_RACK_AND_NODE <= MODEL_VERTICES; i++) {
        if (racks && (i == 0 || dice_chance(dice, 40)))
            parent = add_rack(dice, cluster);
        if (i == 0 || dice_chance(dice, 45))
            design.state = (uint64_t)dice_roll(dice, 0, 1 << 30);
        add_small_node(dice, cluster, parent, i, design);
    }
    for (size_t i = 0; i < sizeof suppliers / sizeof *suppliers; i++)
        supply_all(dice, cluster, suppliers[i]);
    model_derive(cluster);
}
