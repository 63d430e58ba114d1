/* Says a model cluster or job to the library, and to a person. */
#include "tests/unit/runtime/match/oracle/model.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <string.h>

/* Each grade as a version and as a quantity. Neither list is in alphabetical order. */
static const char *const versions[MODEL_GRADES] = {"1.2", "1.9", "1.10"};
static const char *const quantities[MODEL_GRADES] = {"512MiB", "8GiB", "40GiB"};

const char *model_kind_name(Kind kind)
{
    static const char *const names[] = {"cluster", "pfs",    "powerpanel", "pdu",      "rack",
                                        "rabbit",  "ssd",    "node",       "socket",   "core",
                                        "gpu",     "memory", "power",      "bandwidth"};
    return names[kind];
}

bool model_is_pool(Kind kind)
{
    return kind == MEMORY || kind == SSD;
}

bool model_is_flow(Kind kind)
{
    return kind == POWER || kind == BANDWIDTH;
}

Subsystem model_subsystem(Kind kind)
{
    if (kind == RABBIT)
        return STORAGE;
    return kind == PFS || kind == BANDWIDTH ? IO : GRID;
}

const char *model_subsystem_name(Subsystem subsystem)
{
    static const char *const names[SUBSYSTEM_COUNT] = {"storage", "power", "io"};
    return names[subsystem];
}

static const char *unit_of(Kind kind)
{
    if (model_is_flow(kind))
        return kind == POWER ? "W" : "Gbps";
    return model_is_pool(kind) ? "GiB" : NULL;
}

static VertexSet reaching(const ModelCluster *cluster, Subsystem subsystem, int vertex)
{
    VertexSet direct = cluster->vertices[vertex].suppliers[subsystem], all = direct;
    for (; direct; direct &= direct - 1)
        all |= reaching(cluster, subsystem, __builtin_ctzll(direct));
    return all;
}

void model_derive(ModelCluster *cluster)
{
    ModelVertex *vertices = cluster->vertices;
    memset(cluster->of_kind, 0, sizeof cluster->of_kind);
    for (int number = 0; number < cluster->count; number++)
        vertices[number].subtree = vertices[number].reach = 0;
    for (int number = 0; number < cluster->count; number++) {
        ModelVertex *vertex = &vertices[number];
        cluster->of_kind[vertex->kind] |= ONLY(number);
        for (int above = number; above != ABSENT; above = vertices[above].parent) {
            vertices[above].subtree |= ONLY(number);
            vertices[above].reach |= ONLY(number);
        }
        for (Subsystem subsystem = 0; subsystem < SUBSYSTEM_COUNT; subsystem++) {
            vertex->upstream[subsystem] = reaching(cluster, subsystem, number);
            if (vertex->parent != ABSENT)
                vertex->upstream[subsystem] |= vertices[vertex->parent].upstream[subsystem];
            for (VertexSet left = vertex->upstream[subsystem]; left; left &= left - 1)
                vertices[__builtin_ctzll(left)].reach |= ONLY(number);
        }
    }
}

VertexSet model_subtrees(const ModelCluster *cluster, VertexSet set)
{
    VertexSet all = 0;
    for (; set; set &= set - 1)
        all |= cluster->vertices[__builtin_ctzll(set)].subtree;
    return all;
}

/* ---- To the library ----------------------------------------------------------------------------------- */

static void build_vertex(jslm_builder *builder, const ModelCluster *cluster, const ModelVertex *model)
{
    char host[16];
    snprintf(host, sizeof host, "n%d", model->rank);
    jslm_vertex vertex = {
        .type = model_kind_name(model->kind),
        .name = model->kind == NODE ? host : NULL,
        .id = model->id,
        .rank = model->rank,
        .size = (uint64_t)model->size,
        .unit = unit_of(model->kind),
        .subsystem = model->apart ? model_subsystem_name(model_subsystem(model->kind)) : NULL,
    };
    uint32_t number = 0;
    int first = cluster->forest;
    bool failed = jslm_builder_add_vertex(builder, &vertex, &number, NULL);
    if (model->parent >= first && (!model->apart || model_is_flow(model->kind)))
        failed |=
            jslm_builder_add_edge(builder, vertex.subsystem, (uint32_t)(model->parent - first), number, NULL);
    if (model->grade != ABSENT)
        failed |= jslm_builder_set_attribute(builder, number, "version", versions[model->grade], NULL) ||
                  jslm_builder_set_attribute(builder, number, "cache", quantities[model->grade], NULL);
    if (model->fast)
        failed |= jslm_builder_set_attribute(builder, number, "fast", "", NULL);
    if (failed)
        cr_assert_fail("the builder refused a %s", vertex.type);
}

static void build_edges_to(jslm_builder *builder, const ModelCluster *cluster, int to)
{
    for (Subsystem subsystem = 0; subsystem < SUBSYSTEM_COUNT; subsystem++)
        for (VertexSet left = cluster->vertices[to].suppliers[subsystem]; left; left &= left - 1)
            if (jslm_builder_add_edge(builder, model_subsystem_name(subsystem),
                                      (uint32_t)(__builtin_ctzll(left) - cluster->forest),
                                      (uint32_t)(to - cluster->forest), NULL))
                cr_assert_fail("the builder refused an edge");
}

jslm_cluster *model_build_cluster(const ModelCluster *cluster)
{
    jslm_builder *builder = jslm_builder_new();
    for (int vertex = cluster->forest; vertex < cluster->count; vertex++)
        build_vertex(builder, cluster, &cluster->vertices[vertex]);
    for (int vertex = cluster->forest; vertex < cluster->count; vertex++)
        build_edges_to(builder, cluster, vertex);
    jslm_cluster *built = NULL;
    jslm_error error;
    if (jslm_builder_finish(builder, &built, &error) != JSLM_OK)
        cr_assert_fail("%s", error.message);
    jslm_builder_free(builder);
    return built;
}

int model_vertex_of(const ModelCluster *cluster, const jslm_cluster *built, uint32_t vertex)
{
    jslm_vertex_info info;
    return jslm_cluster_vertex(built, vertex, &info) ? (int)info.added + cluster->forest : 0;
}

/* Room for a job as the library takes it. */
typedef struct {
    jslm_request requests[MODEL_REQUESTS];
    size_t request_count;
    jslm_test tests[MODEL_REQUESTS];
    jslm_constraint constraints[MODEL_CONSTRAINTS];
    const char *values[MODEL_CONSTRAINTS];
} Description;

const char *model_grade_text(int grade, bool numeric)
{
    return (numeric ? quantities : versions)[grade];
}

static jslm_test test_of(const ModelRequest *request)
{
    return (jslm_test){
        .key = request->numeric ? "cache" : "version",
        .comparison = request->comparison,
        .value = model_grade_text(request->grade, request->numeric),
        .numeric = request->numeric,
    };
}

/* A job has at most one label. */
static const char *label_of(const ModelJob *job, int request)
{
    for (int i = 0; i < job->count; i++)
        if (job->requests[i].target == request)
            return "it";
    return NULL;
}

static const char *type_of(const ModelRequest *request)
{
    bool typed = request->form == JSLM_RESOURCE || (request->form == JSLM_EDGE && request->target == ABSENT);
    return typed ? model_kind_name(request->kind) : NULL;
}

static const jslm_request *describe_children(Description *room, const ModelJob *job, int parent,
                                             size_t *count)
{
    jslm_request *children = room->requests + room->request_count, *child = children;
    *count = 0;
    for (int i = 0; i < job->count; i++)
        *count += job->requests[i].parent == parent;
    room->request_count += *count;
    for (int i = 0; i < job->count; i++) {
        const ModelRequest *request = &job->requests[i];
        if (request->parent != parent)
            continue;
        if (request->grade != ABSENT)
            room->tests[i] = test_of(request);
        *child = (jslm_request){
            .kind = request->form,
            .type = type_of(request),
            .label = label_of(job, i),
            .subsystem =
                request->form == JSLM_EDGE ? model_subsystem_name(model_subsystem(request->kind)) : NULL,
            .target = request->target == ABSENT ? NULL : label_of(job, request->target),
            .count = request->count,
            .unit = request->unit,
            .sharing = request->sharing,
            .per_node = request->per_node,
            .tests = &room->tests[i],
            .test_count = request->grade != ABSENT,
        };
        child->children = describe_children(room, job, i, &child->child_count);
        child++;
    }
    return children;
}

static const jslm_constraint *describe_constraint(Description *room, const ModelJob *job)
{
    for (int i = 0; i < job->constraint_count; i++) {
        const ModelConstraint *constraint = &job->constraints[i];
        room->values[i] = constraint->value;
        room->constraints[i] = (jslm_constraint){
            .kind = constraint->kind,
            .operands = &room->constraints[constraint->first_operand],
            .operand_count = (size_t)constraint->operand_count,
            .values = &room->values[i],
            .value_count = constraint->value[0] != '\0',
        };
    }
    return job->constraint_count ? room->constraints : NULL;
}

jslm_binding *model_bind_job(const ModelJob *job, const jslm_cluster *cluster)
{
    Description room = {0};
    jslm_job description = {.api = JSLM_API, .constraint = describe_constraint(&room, job)};
    description.requests = describe_children(&room, job, ABSENT, &description.request_count);
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_binding *binding = NULL;
    jslm_error error;
    if (jslm_plan_encode(&description, &bytes, &error) ||
        jslm_plan_open(bytes.data, bytes.length, &plan, &error) ||
        jslm_bind(cluster, &plan, &binding, &error)) {
        model_print_job(job, stderr);
        cr_assert_fail("%s", error.message);
    }
    jslm_buffer_free(&bytes);
    return binding;
}

/* ---- To a person -------------------------------------------------------------------------------------- */

static void print_vertex(const ModelCluster *cluster, int number, FILE *out)
{
    const ModelVertex *vertex = &cluster->vertices[number];
    fprintf(out, "%s%s#%d", vertex->kind <= NODE ? "\n    " : " ", model_kind_name(vertex->kind), number);
    if (vertex->kind == NODE)
        fprintf(out, " n%d%s", vertex->rank, vertex->fast ? " fast" : "");
    if (unit_of(vertex->kind))
        fprintf(out, " %d%s", vertex->size, unit_of(vertex->kind));
    else if (vertex->apart)
        fputs(" outside containment", out);
    for (Subsystem subsystem = 0; subsystem < SUBSYSTEM_COUNT; subsystem++)
        for (VertexSet left = vertex->suppliers[subsystem]; left; left &= left - 1)
            fprintf(out, " <-%s #%d", model_subsystem_name(subsystem), __builtin_ctzll(left));
    if (vertex->grade != ABSENT)
        fprintf(out, " (%s)", versions[vertex->grade]);
    if (vertex->subtree == ONLY(number))
        return;
    fputs(" {", out);
    for (int child = number + 1; child < cluster->count; child++)
        if (cluster->vertices[child].parent == number)
            print_vertex(cluster, child, out);
    fputs(" }", out);
}

void model_print_cluster(const ModelCluster *cluster, FILE *out)
{
    print_vertex(cluster, 0, out);
    fputs(cluster->forest ? " without its root\n" : "\n", out);
}

static void print_count(const jslm_count *count, FILE *out)
{
    if (count->kind == JSLM_COUNT_LIST) {
        for (size_t i = 0; i < count->value_count; i++)
            fprintf(out, "%s%" PRIu64, i ? "," : " ", count->values[i]);
        return;
    }
    fprintf(out, " %" PRIu64 "%s", count->min, count->kind == JSLM_COUNT_RANGE ? ".." : "");
    if (count->max)
        fprintf(out, "%" PRIu64 " by %c%" PRIu64, count->max, count->op, count->operand);
}

static void print_requests(const ModelJob *job, int parent, FILE *out)
{
    static const char *const sharings[] = {"", " exclusive", " shared"};
    static const char *const comparisons[] = {"==", "!=", "<", "<=", ">", ">="};
    for (int i = 0; i < job->count; i++) {
        const ModelRequest *request = &job->requests[i];
        if (request->parent != parent)
            continue;
        if (request->form == JSLM_CHOICE) {
            fputs(" either", out);
        } else if (request->form == JSLM_EDGE) {
            fprintf(out, " via %s %s", model_subsystem_name(model_subsystem(request->kind)),
                    request->target == ABSENT ? type_of(request) : label_of(job, request->target));
        } else {
            fprintf(out, " %s", request->form == JSLM_SLOT ? "slot" : model_kind_name(request->kind));
            print_count(&request->count, out);
        }
        fprintf(out, "%s%s%s", request->unit ? request->unit : "", sharings[request->sharing],
                request->per_node ? " per node" : "");
        if (label_of(job, i))
            fprintf(out, " as %s", label_of(job, i));
        if (request->grade != ABSENT)
            fprintf(out, " where %s (%s)", comparisons[request->comparison], versions[request->grade]);
        bool has_children = i + 1 < job->count && job->requests[i + 1].parent == i;
        fputs(has_children ? " {" : "", out);
        print_requests(job, i, out);
        fputs(has_children ? " }" : ";", out);
    }
}

static void print_constraint(const ModelJob *job, int number, FILE *out)
{
    static const char *const names[] = {"and", "or", "not", "properties", "hostlist", "ranks"};
    const ModelConstraint *constraint = &job->constraints[number];
    fprintf(out, " %s(%s", names[constraint->kind], constraint->value);
    for (int i = 0; i < constraint->operand_count; i++)
        print_constraint(job, constraint->first_operand + i, out);
    fputs(")", out);
}

void model_print_job(const ModelJob *job, FILE *out)
{
    print_requests(job, ABSENT, out);
    if (job->constraint_count)
        print_constraint(job, 0, out);
}
