/* Jobs are small enough that about half fit. */
#include "tests/unit/runtime/match/property/generate.h"

#include <string.h>

#include "tests/unit/runtime/match/oracle/oracle.h"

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
    Kind labelled;                  /* the kind of the request that edges may name, or ROOT */
    Kind flow;                      /* the kind that most of the job's flows are of */
    int link_percent, flow_percent; /* the chance of each in a block */
    bool spanning;                  /* flows may stand where they are drawn for several hosts at once */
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

static void generate_test(Dice *dice, ModelRequest *request, int percent)
{
    if (!dice_chance(dice, percent))
        return;
    request->grade = dice_roll(dice, 0, MODEL_GRADES - 1);
    request->comparison = (jslm_comparison)dice_roll(dice, JSLM_EQUAL, JSLM_GREATER_EQUAL);
    request->numeric = dice_chance(dice, 30);
}

static int add_request(Writer *writer, int parent, jslm_request_kind form)
{
    writer->job->requests[writer->job->count] =
        (ModelRequest){.form = form, .parent = parent, .grade = ABSENT, .target = ABSENT};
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
    generate_test(dice, request, 12);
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

static void maybe_constrain(Writer *writer)
{
    if (!dice_chance(writer->dice, 20))
        return;
    writer->job->constraint_count = 1;
    writer->job->forbidden =
        writer->cluster->of_kind[NODE] & ~generate_constraint(writer->dice, writer->cluster, writer->job, 0);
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
    maybe_constrain(&writer);
}

/* ---- Jobs with links and flows ------------------------------------------------------------------------- */

/* What is optional is left out once there is only room for what is not. */
static bool maybe(Writer *writer, int percent)
{
    return writer->job->count < MODEL_REQUESTS / 2 && dice_chance(writer->dice, percent);
}

static int add_counted(Writer *writer, int parent, jslm_request_kind form, Kind kind, int most)
{
    int number = add_request(writer, parent, form);
    writer->job->requests[number].kind = kind;
    writer->job->requests[number].count = generate_count(writer->dice, most, form == JSLM_EDGE ? 0 : 12);
    return number;
}

static int add_resource(Writer *writer, int parent, Kind kind, int most)
{
    int number = add_counted(writer, parent, JSLM_RESOURCE, kind, most);
    if (kind < CORE && kind != SSD) {
        generate_test(writer->dice, &writer->job->requests[number], 5);
        if (dice_chance(writer->dice, 10))
            writer->job->requests[number].sharing = JSLM_EXCLUSIVE;
    }
    return number;
}

/* Its target is filled in once the labelled request has a number. */
static void add_link(Writer *writer, int parent)
{
    static const Kind weighted[] = {RABBIT, RABBIT, RABBIT, RABBIT, PDU, PANEL, PFS};
    bool to_label = writer->labelled != ROOT && dice_chance(writer->dice, 80);
    Kind kind = to_label ? writer->labelled
                         : weighted[dice_roll(writer->dice, 0, sizeof weighted / sizeof *weighted - 1)];
    int number = add_counted(writer, parent, JSLM_EDGE, kind, 1);
    ModelRequest *edge = &writer->job->requests[number];
    if (kind == RABBIT && dice_chance(writer->dice, to_label ? 30 : 60))
        add_resource(writer, number, SSD, 3);
    if (to_label) {
        edge->target = 0;
        return;
    }
    generate_test(writer->dice, edge, 20);
    edge->sharing = dice_chance(writer->dice, 15) ? JSLM_EXCLUSIVE : JSLM_SHARING_DEFAULT;
    if (kind == PFS && writer->flow != BANDWIDTH && dice_chance(writer->dice, 60))
        add_resource(writer, number, BANDWIDTH, 3);
}

static void add_flows(Writer *writer, int parent)
{
    if (maybe(writer, writer->flow_percent))
        add_resource(writer, parent, writer->flow, 4);
    if (writer->flow != POWER && maybe(writer, writer->flow_percent / 2))
        add_resource(writer, parent, POWER, 4);
}

static void add_links_and_flows(Writer *writer, int parent, bool flows)
{
    for (int percent = writer->link_percent; maybe(writer, percent); percent /= 5)
        add_link(writer, parent);
    if (flows)
        add_flows(writer, parent);
}

static void add_slot_in_node(Writer *writer, int parent)
{
    int slot = add_counted(writer, parent, JSLM_SLOT, ROOT, 3);
    add_resource(writer, slot, CORE, 2);
    if (maybe(writer, 12))
        add_resource(writer, slot, dice_chance(writer->dice, 50) ? GPU : MEMORY, 1);
    add_links_and_flows(writer, slot, true);
}

static void add_node_request(Writer *writer, int parent, int most)
{
    int node = add_resource(writer, parent, NODE, most);
    add_links_and_flows(writer, node, true);
    if (maybe(writer, 25))
        add_slot_in_node(writer, node);
    else if (maybe(writer, 40))
        add_resource(writer, node, CORE, 2);
    else if (maybe(writer, 10))
        add_flows(writer, add_resource(writer, node, SOCKET, 1));
}

static void add_some_slot(Writer *writer, int parent)
{
    if (writer->names_no_node || dice_chance(writer->dice, 50)) {
        add_slot_in_node(writer, parent);
        return;
    }
    int slot = add_counted(writer, parent, JSLM_SLOT, ROOT, 2);
    add_node_request(writer, slot, 2);
    if (maybe(writer, 30))
        add_links_and_flows(writer, slot, writer->spanning);
}

static void add_compute(Writer *writer, int parent)
{
    if (!writer->has_choice && maybe(writer, 12)) {
        int choice = add_request(writer, parent, JSLM_CHOICE);
        writer->has_choice = true;
        add_some_slot(writer, choice);
        add_some_slot(writer, choice);
    } else if (writer->names_no_node || dice_chance(writer->dice, 40)) {
        add_some_slot(writer, parent);
    } else {
        add_node_request(writer, parent, 3);
    }
}

/* The compute, with the labelled request before or after it. */
static void add_compute_and_label(Writer *writer, int parent)
{
    ModelJob *job = writer->job;
    bool label_first = dice_chance(writer->dice, 50);
    if (!label_first)
        add_compute(writer, parent);
    int labelled = writer->labelled == ROOT ? ABSENT : add_resource(writer, parent, writer->labelled, 2);
    if (writer->labelled == RABBIT && maybe(writer, 40))
        add_resource(writer, labelled, SSD, 4);
    if (label_first)
        add_compute(writer, parent);
    if (maybe(writer, 12))
        add_compute(writer, parent);
    for (int i = 0; i < job->count; i++)
        if (job->requests[i].target != ABSENT)
            job->requests[i].target = labelled;
    writer->labelled = ROOT;
}

/* Levels above the nodes, by containment or down a subsystem. */
static void add_outer_levels(Writer *writer)
{
    static const Kind weighted[] = {RACK, RACK, PDU, PDU, PDU, PANEL, PANEL, RABBIT, PFS};
    Kind kind = weighted[dice_roll(writer->dice, 0, sizeof weighted / sizeof *weighted - 1)];
    if (kind != RACK)
        writer->labelled = ROOT;
    int outer = add_resource(writer, ABSENT, kind, kind == PFS ? 1 : 2);
    if (kind == PANEL && maybe(writer, 70)) {
        add_flows(writer, outer);
        outer = add_resource(writer, outer, PDU, 2);
    }
    if (kind != RABBIT && (kind == RACK || (kind == PFS) == (writer->flow == BANDWIDTH)) &&
        maybe(writer, writer->flow_percent))
        add_resource(writer, outer, writer->flow, 4);
    add_compute_and_label(writer, outer);
}

/* What the flows of one kind in a request's block draw at least, if it holds any, or else those deeper in. */
static uint64_t least_flow_in(const ModelJob *job, int parent, Kind kind, int except)
{
    uint64_t total = 0;
    for (int i = parent + 1; i < job->count; i++) {
        const ModelRequest *request = &job->requests[i];
        if (request->parent != parent || i == except)
            continue;
        uint64_t count = request->form == JSLM_CHOICE ? 1 : oracle_least_count(&request->count);
        if (oracle_is_flow(request) && request->kind == kind)
            return count;
        total += count * least_flow_in(job, i, kind, except);
    }
    return total;
}

/* Makes each budget about as large as what is inside it, from the inside out. */
static void settle_budgets(Writer *writer, int parent)
{
    ModelJob *job = writer->job;
    for (int i = parent + 1; i < job->count; i++)
        if (job->requests[i].parent == parent)
            settle_budgets(writer, i);
    for (int i = parent + 1; i < job->count; i++) {
        ModelRequest *request = &job->requests[i];
        uint64_t inside = request->parent == parent && oracle_is_flow(request)
                              ? least_flow_in(job, parent, request->kind, i)
                              : 0;
        if (inside)
            request->count = (jslm_count){.min = inside + (uint64_t)dice_roll(writer->dice, 0, 2)};
    }
}

/* More hosts have fewer suppliers in common, so with such a flow no count is the largest that fits. */
static void make_counts_exact(ModelJob *job)
{
    for (int i = 0; i < job->count; i++)
        job->requests[i].count = (jslm_count){.min = oracle_least_count(&job->requests[i].count)};
}

void generate_linked_job(Dice *dice, const ModelCluster *cluster, ModelJob *job)
{
    memset(job, 0, sizeof *job);
    Writer writer = {.dice = dice, .cluster = cluster, .job = job};
    writer.link_percent = dice_chance(dice, 55) ? 70 : 0;
    writer.flow_percent = dice_chance(dice, writer.link_percent ? 30 : 90) ? 70 : 0;
    writer.flow = dice_chance(dice, 85) ? POWER : BANDWIDTH;
    writer.spanning = writer.flow_percent && dice_chance(dice, 25);
    writer.names_no_node = dice_chance(dice, 12);
    if (writer.link_percent && !writer.names_no_node && dice_chance(dice, 40))
        writer.labelled = dice_chance(dice, 75) ? RABBIT : PDU;
    if (!writer.names_no_node && dice_chance(dice, 35))
        add_outer_levels(&writer);
    else
        add_compute_and_label(&writer, ABSENT);
    if (writer.spanning)
        add_flows(&writer, ABSENT);
    if (writer.link_percent && maybe(&writer, 12))
        add_link(&writer, ABSENT);
    settle_budgets(&writer, ABSENT);
    if (writer.names_no_node && !writer.flow_percent && dice_chance(dice, 70))
        job->requests[add_resource(&writer, ABSENT, POWER, 4)].per_node = true;
    else if (writer.names_no_node)
        generate_per_node(&writer);
    if (writer.spanning)
        make_counts_exact(job);
    maybe_constrain(&writer);
}
