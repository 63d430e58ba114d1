/* Says a model cluster or job to the library, and to a person. */
#include "tests/unit/match/oracle_model.h"

#include <criterion/criterion.h>
#include <inttypes.h>

/* Each grade as a version and as a quantity. Neither list is in alphabetical order. */
static const char *const versions[MODEL_GRADES] = {"1.2", "1.9", "1.10"};
static const char *const quantities[MODEL_GRADES] = {"512MiB", "8GiB", "40GiB"};

const char *model_kind_name(Kind kind)
{
    static const char *const names[] = {"cluster", "rack", "ssd", "node", "socket", "core", "gpu", "memory"};
    return names[kind];
}

bool model_is_pool(Kind kind)
{
    return kind == MEMORY || kind == SSD;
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
        .unit = model_is_pool(model->kind) ? "GiB" : NULL,
    };
    uint32_t number = 0;
    int first = cluster->forest;
    bool failed = jslm_builder_add_vertex(builder, &vertex, &number, NULL);
    if (model->parent >= first)
        failed |= jslm_builder_add_edge(builder, NULL, (uint32_t)(model->parent - first), number, NULL);
    if (model->grade != ABSENT)
        failed |= jslm_builder_set_attribute(builder, number, "version", versions[model->grade], NULL) ||
                  jslm_builder_set_attribute(builder, number, "cache", quantities[model->grade], NULL);
    if (model->fast)
        failed |= jslm_builder_set_attribute(builder, number, "fast", "", NULL);
    if (failed)
        cr_assert_fail("the builder refused a %s", vertex.type);
}

jslm_cluster *model_build_cluster(const ModelCluster *cluster)
{
    jslm_builder *builder = jslm_builder_new();
    for (int vertex = cluster->forest; vertex < cluster->count; vertex++)
        build_vertex(builder, cluster, &cluster->vertices[vertex]);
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

static jslm_test test_of(const ModelRequest *request)
{
    return (jslm_test){
        .key = request->numeric ? "cache" : "version",
        .comparison = request->comparison,
        .value = (request->numeric ? quantities : versions)[request->grade],
        .numeric = request->numeric,
    };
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
            .type = request->form == JSLM_RESOURCE ? model_kind_name(request->kind) : NULL,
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
    if (model_is_pool(vertex->kind))
        fprintf(out, " %dGiB", vertex->size);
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
        } else {
            fprintf(out, " %s", request->form == JSLM_SLOT ? "slot" : model_kind_name(request->kind));
            print_count(&request->count, out);
        }
        fprintf(out, "%s%s%s", request->unit ? request->unit : "", sharings[request->sharing],
                request->per_node ? " per node" : "");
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
