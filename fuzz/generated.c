/*
 * A valid program, made from the bytes, goes the whole way. It compiles, formatting keeps its meaning, every
 * target takes or refuses it, and its jobspecs read back. Its cluster, also once written as Rv2, JGF or Rv1
 * and read again, gives the same verdicts; no core is given twice, and releasing restores the state.
 */
#include "compiler/import/jobspec/jobspec.h"
#include "compiler/lower/cluster.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/emit_promises.h"
#include "fuzz/format_promises.h"
#include "fuzz/generator.h"
#include "fuzz/matching.h"
#include "runtime/formats/rv2/rv2.h"

enum { ROUNDS = 2, BUDGET = 5000 };

static const char *jobspecs_of(const Jobs *jobs, Arena *arena)
{
    const Target *target = target_named("v2");
    const TargetOptions options = {0};
    Diagnostics diagnostics = {.arena = arena};
    Text text = {0};
    EACH (job, *jobs) {
        target_check(target, &options, *job, &diagnostics);
        REQUIRE(!diagnostics.errors);
        text_add_char(&text, text.length ? ',' : '[');
        target_emit(target, &options, *job, &text);
    }
    text_add_char(&text, ']');
    return text_finish(&text, arena);
}

static void check_jobspecs(const Program *program, Arena *arena)
{
    const char *first = jobspecs_of(&program->jobs, arena);
    Diagnostics diagnostics = {.arena = arena};
    const Program *again =
        import_json_jobspecs(source_new(arena, "built", first, strlen(first)), &diagnostics);
    REQUIRE(!diagnostics.errors);
    json_t *before = json_owned_by(arena, json_loads(first, 0, NULL));
    REQUIRE(json_equal(before, json_owned_by(arena, json_loads(jobspecs_of(&again->jobs, arena), 0, NULL))));
}

/* A cluster being filled. */
typedef struct {
    Arena *arena;
    const jslm_cluster *cluster;
    jslm_state *state;
    jslm_workspace *workspace;
    VECTOR(jslm_allocation *) held;
    uint32_t *owners; /* of each vertex: the number, from 1, of the allocation that has it to itself */
    Text outcomes;
} Filling;

/* What lies in an exclusive vertex is its holder's too. Only within one job may grants nest. */
static void take_exclusive(Filling *filling, const jslm_allocation *allocation)
{
    bool *is_granted = arena_alloc(filling->arena, jslm_cluster_vertex_count(filling->cluster));
    jslm_grant grant;
    jslm_vertex_info vertex;
    for (jslm_cursor cursor = {0}; jslm_allocation_next(allocation, &cursor, &grant);) {
        if (grant.slot || !grant.exclusive || !jslm_cluster_vertex(filling->cluster, grant.vertex, &vertex) ||
            vertex.pool)
            continue;
        REQUIRE(!same_text(vertex.type, "core") || !is_granted[grant.vertex]);
        is_granted[grant.vertex] = true;
        for (uint32_t *owner = &filling->owners[grant.vertex]; owner < &filling->owners[vertex.end];
             owner++) {
            REQUIRE(!*owner || *owner == filling->held.count);
            *owner = filling->held.count;
        }
    }
}

static void place(Filling *filling, const Job *job)
{
    jslm_binding *binding = bind_job(filling->cluster, job, filling->arena);
    uint64_t before = jslm_state_digest(filling->state);
    jslm_result result;
    REQUIRE(binding && jslm_match(filling->state, binding, filling->workspace,
                                  &(jslm_match_options){.budget = BUDGET}, &result, NULL) == JSLM_OK);
    text_printf(&filling->outcomes, "%s\n", jslm_verdict_name(result.verdict));
    if (result.verdict == JSLM_ALLOCATED) {
        PUSH(filling->arena, filling->held, jslm_allocation_copy(result.allocation));
        take_exclusive(filling, result.allocation);
        jslm_buffer placement = {0};
        REQUIRE(jslm_write_rv1(result.allocation, filling->workspace, NULL, &placement) == JSLM_OK);
        text_printf(&filling->outcomes, "%s\n", placement.data);
        jslm_buffer_free(&placement);
    } else {
        jslm_reason reason;
        REQUIRE(jslm_explain(filling->state, binding, filling->workspace, result.verdict, &reason, NULL) ==
                JSLM_OK);
        REQUIRE(reason.text[0] && jslm_state_digest(filling->state) == before);
    }
    jslm_binding_free(binding);
}

/* Places every job a few times over, and returns each verdict and placement. */
static const char *fill(const jslm_cluster *cluster, const Jobs *jobs, Arena *arena)
{
    Filling filling = {.arena = arena,
                       .cluster = cluster,
                       .state = jslm_state_new(cluster),
                       .workspace = jslm_workspace_new(cluster),
                       .owners = arena_alloc(arena, jslm_cluster_vertex_count(cluster) * sizeof(uint32_t))};
    uint64_t idle = jslm_state_digest(filling.state);
    for (int round = 0; round < ROUNDS; round++)
        EACH (job, *jobs)
            place(&filling, *job);
    EACH (allocation, filling.held) {
        REQUIRE(jslm_release(filling.state, *allocation, NULL) == JSLM_OK);
        jslm_allocation_free(*allocation);
    }
    REQUIRE(jslm_state_digest(filling.state) == idle);
    jslm_workspace_free(filling.workspace);
    jslm_state_free(filling.state);
    return text_finish(&filling.outcomes, arena);
}

static void check_matching(const Program *program, Arena *arena)
{
    static const char *const formats[] = {"rv2", "jgf", "rv1"};
    jslm_cluster *cluster = cluster_expand(program->clusters.items[0], &(Diagnostics){.arena = arena});
    REQUIRE(cluster);
    const char *outcomes = fill(cluster, &program->jobs, arena);
    for (size_t i = 0; i < LENGTH_OF(formats); i++) {
        jslm_buffer text = {0};
        REQUIRE(cluster_writer_named(formats[i])(cluster, &text) == JSLM_OK);
        jslm_cluster *again = cluster_read_bytes(text.data, text.length, &(ClusterError){0});
        REQUIRE(again && same_text(outcomes, fill(again, &program->jobs, arena)));
        jslm_cluster_free(again);
        jslm_buffer_free(&text);
    }
    jslm_cluster_free(cluster);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const char *text = generate_program(data, size, &arena);
    if (getenv("JSL_FUZZ_SHOW")) /* to see the program behind a finding */
        fputs(text, stderr);
    const Source *source = source_new(&arena, "fuzz.jsl", text, strlen(text));
    const Program *program = compile(
        source, &(CompileOptions){.loader = {load_memory_file, NULL, glob_memory_files}}, &diagnostics);
    REQUIRE(!diagnostics.errors);
    REQUIRE(!broken_promise(source, &arena));
    for (size_t t = 0; target_at(t); t++)
        require_sound_output(target_at(t), &(Shipment){.jobs = program->jobs}, &arena);
    check_jobspecs(program, &arena);
    check_matching(program, &arena);
    arena_free(&arena);
    return 0;
}
