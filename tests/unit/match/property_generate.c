/*
 * Clusters are uneven, so that a greedy choice is often wrong, yet repeat some nodes, so that the library
 * finds shapes to share. Jobs are small enough that about half fit.
 */
#include "tests/unit/match/property_generate.h"

#include <string.h>

enum { MOST_NODES = 5, LARGEST_NODE = 20 };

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
}

/* ---- Constraints -------------------------------------------------------------------------------------- */

/* Each of these writes a constraint and returns the nodes that pass it. */

static VertexSet generate_host_test(Dice *dice, const ModelCluster *cluster, ModelConstraint *constraint)
{
    int low = dice_roll(dice, 0, 2), high = low + dice_roll(dice, 1, 2);
    bool fast = dice_chance(dice, 50), by_property = constraint->kind == JSLM_PROPERTIES;
    if (by_property)
        snprintf(constraint->value, sizeof constraint->value, "%sfast", fast ? "" : "^");
    else if (constraint->kind == JSLM_HOSTLIST)
        snprintf(constraint->value, sizeof constraint->value, "n[%d-%d]", low, high);
    else
        snprintf(constraint->value, sizeof constraint->value, "%d-%d", low, high);
    VertexSet passing = 0;
    for (int number = 0; number < cluster->count; number++) {
        const ModelVertex *vertex = &cluster->vertices[number];
        if (by_property ? vertex->fast == fast : vertex->rank >= low && vertex->rank <= high)
            passing |= ONLY(number);
    }
    return passing;
}

static VertexSet generate_constraint(Dice *dice, const ModelCluster *cluster, ModelJob *job, int number)
{
    ModelConstraint *constraint = &job->constraints[number];
    if (job->constraint_count + 2 > MODEL_CONSTRAINTS || dice_chance(dice, 65)) {
        constraint->kind = (jslm_constraint_kind)dice_roll(dice, JSLM_PROPERTIES, JSLM_RANKS);
        return generate_host_test(dice, cluster, constraint);
    }
    constraint->kind = (jslm_constraint_kind)dice_roll(dice, JSLM_AND, JSLM_NOT);
    constraint->first_operand = job->constraint_count;
    constraint->operand_count = dice_roll(dice, 1, 2);
    job->constraint_count += constraint->operand_count;
    VertexSet all = ~(VertexSet)0, any = 0;
    for (int i = 0; i < constraint->operand_count; i++) {
        VertexSet passing = generate_constraint(dice, cluster, job, constraint->first_operand + i);
        all &= passing;
        any |= passing;
    }
    return constraint->kind == JSLM_AND ? all : constraint->kind == JSLM_OR ? any : ~all;
}

/* ---- Jobs --------------------------------------------------------------------------------------------- */

typedef struct {
    Dice *dice;
    const ModelCluster *cluster;
    ModelJob *job;
    int spare; /* requests that may be added beyond those that a slot or a choice needs */
    bool has_choice, names_no_node;
} Writer;

static jslm_count generate_count(Dice *dice, int most, int range_percent)
{
    static const uint64_t listed[] = {1, 3, 4};
    uint64_t min = dice_chance(dice, 45) ? 1 : (uint64_t)dice_roll(dice, 1, most);
    if (!dice_chance(dice, range_percent))
        return (jslm_count){.kind = JSLM_COUNT_EXACT, .min = min};
    jslm_count range = {.kind = JSLM_COUNT_RANGE, .min = min, .op = '+', .operand = 1};
    switch (dice_roll(dice, 0, 5)) {
    case 0:
        return (jslm_count){.kind = JSLM_COUNT_LIST, .values = listed, .value_count = 3};
    case 1:
        return (jslm_count){
            .kind = JSLM_COUNT_RANGE, .min = min, .max = 8, .op = "*^"[min > 1], .operand = 2};
    case 2:
        return range;
    default:
        range.operand = (uint64_t)dice_roll(dice, 1, 2);
        range.max = min + (uint64_t)dice_roll(dice, 1, 3);
        return range;
    }
}

static void generate_amount(Dice *dice, ModelRequest *request)
{
    static const char *const units[] = {NULL, "GiB", "GB", "MiB"};
    int unit = dice_roll(dice, 0, 3);
    request->unit = units[unit];
    request->count = generate_count(dice, 6, unit == 3 || request->per_node ? 0 : 12);
    if (unit == 3)
        request->count.min = request->count.min * 512 + (uint64_t)dice_roll(dice, 0, 1);
}

static int add_request(Writer *writer, int parent, jslm_request_kind form)
{
    writer->job->requests[writer->job->count] =
        (ModelRequest){.form = form, .parent = parent, .grade = ABSENT};
    return writer->job->count++;
}

static bool spend(Writer *writer, int requests, int percent)
{
    if (writer->spare < requests || !dice_chance(writer->dice, percent))
        return false;
    writer->spare -= requests;
    return true;
}

/* Mostly a kind that the cluster has. */
static Kind generate_kind(Writer *writer, Kind within)
{
    static const Kind weighted[] = {RACK, SSD,  NODE, NODE, NODE, NODE, SOCKET, SOCKET,
                                    CORE, CORE, CORE, CORE, GPU,  GPU,  MEMORY, MEMORY};
    for (;;) {
        Kind kind = weighted[dice_roll(writer->dice, 0, sizeof weighted / sizeof *weighted - 1)];
        if (kind > within && !(writer->names_no_node && kind <= NODE) &&
            (writer->cluster->of_kind[kind] || dice_chance(writer->dice, 5)))
            return kind;
    }
}

static void generate_children(Writer *writer, int parent, Kind within, int slots_above);

static void generate_resource(Writer *writer, int parent, Kind within, int slots_above)
{
    Dice *dice = writer->dice;
    int number = add_request(writer, parent, JSLM_RESOURCE);
    ModelRequest *request = &writer->job->requests[number];
    Kind kind = request->kind = generate_kind(writer, within);
    if (dice_chance(dice, 12)) {
        request->grade = dice_roll(dice, 0, MODEL_GRADES - 1);
        request->comparison = (jslm_comparison)dice_roll(dice, JSLM_EQUAL, JSLM_GREATER_EQUAL);
        request->numeric = dice_chance(dice, 30);
    }
    if (model_is_pool(kind)) {
        generate_amount(dice, request);
        return;
    }
    request->count = generate_count(dice, kind == CORE ? 4 : 2, 12);
    if (dice_chance(dice, 20))
        request->sharing = slots_above ? JSLM_SHARED : JSLM_EXCLUSIVE;
    if (kind < CORE && spend(writer, 1, 75))
        generate_children(writer, number, kind, slots_above);
}

static void generate_slot(Writer *writer, int parent, Kind within, int slots_above)
{
    int number = add_request(writer, parent, JSLM_SLOT);
    writer->job->requests[number].count = generate_count(writer->dice, 3, 15);
    generate_children(writer, number, within, slots_above + 1);
}

static void generate_request(Writer *writer, int parent, Kind within, int slots_above)
{
    if (!writer->has_choice && spend(writer, 4, 7)) {
        int choice = add_request(writer, parent, JSLM_CHOICE);
        writer->has_choice = true;
        generate_slot(writer, choice, within, slots_above);
        generate_slot(writer, choice, within, slots_above);
    } else if (spend(writer, 1, slots_above ? 10 : 45)) {
        generate_slot(writer, parent, within, slots_above);
    } else {
        generate_resource(writer, parent, within, slots_above);
    }
}

static void generate_children(Writer *writer, int parent, Kind within, int slots_above)
{
    do
        generate_request(writer, parent, within, slots_above);
    while (spend(writer, 1, parent == ABSENT ? 15 : 35));
}

static void generate_per_node(Writer *writer)
{
    ModelRequest *request = &writer->job->requests[add_request(writer, ABSENT, JSLM_RESOURCE)];
    request->per_node = true;
    request->kind = dice_chance(writer->dice, 60) ? MEMORY : GPU;
    if (request->kind == MEMORY) {
        generate_amount(writer->dice, request);
    } else {
        request->count = generate_count(writer->dice, 2, 0);
        request->sharing = JSLM_EXCLUSIVE;
    }
}

void generate_job(Dice *dice, const ModelCluster *cluster, ModelJob *job)
{
    memset(job, 0, sizeof *job);
    Writer writer = {.dice = dice, .cluster = cluster, .job = job, .spare = dice_roll(dice, 2, 8)};
    writer.names_no_node = dice_chance(dice, 10);
    if (writer.names_no_node) {
        generate_slot(&writer, ABSENT, ROOT, 0);
        generate_per_node(&writer);
    } else {
        generate_children(&writer, ABSENT, ROOT, 0);
    }
    if (dice_chance(dice, 20)) {
        job->constraint_count = 1;
        job->forbidden = cluster->of_kind[NODE] & ~generate_constraint(dice, cluster, job, 0);
    }
}
