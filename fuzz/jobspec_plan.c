/*
 * Any bytes, as JSON jobspecs, are taken by libjslformats just if the compiler takes them, and then both make
 * the same plans, byte for byte. Only the compiler judges what ties jobs together. A refusal has a place.
 */
#include "compiler/import/jobspec/jobspec.h"
#include "compiler/import/print/names.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/json_mutator.h"
#include "runtime/formats/jobspec/jobspec.h"
#include "runtime/util/table.h"

typedef struct {
    Arena *arena;
    Map names;
    Text plans;
    size_t count;
    bool has_warning, names_jobs;
    Strings banks, reservations;
} Direct;

/* A list such as "1-9999999," rightly takes long, and past a million numbers only the compiler reads it. */
static bool may_expand_far(const char *text)
{
    for (const char *at = text; (at = strchr(at, '-')); at++) {
        size_t digits = strspn(at + 1, "0123456789\\u");
        if (digits >= 5 && (digits <= 8 || memchr(at, '\\', digits)))
            return true;
    }
    return false;
}

/* Few changes mend a text that is refused, so most start instead from one that was taken lately. */
enum { RECENT_TEXTS = 256 };
static Text recent[RECENT_TEXTS];

static void remember(const uint8_t *data, size_t size)
{
    Text *text = &recent[jslm_hash_bytes(data, size) % RECENT_TEXTS];
    text->length = 0;
    text_add_bytes(text, (const char *)data, size);
}

static const char *kept(Arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static bool add_plan(void *context, jslf_jobspec *jobspec)
{
    Direct *direct = context;
    direct->count++;
    direct->has_warning |= jobspec->has_warning;
    direct->names_jobs |= jobspec->names_jobs;
    PUSH(direct->arena, direct->banks, kept(direct->arena, jobspec->bank));
    PUSH(direct->arena, direct->reservations, kept(direct->arena, jobspec->reservation));
    jobspec->job.name = unused_name(direct->arena, &direct->names, jobspec->job.name, '-');
    jobspec->job.file = "fuzz";
    return jslm_plan_encode(&jobspec->job, &direct->plans, NULL) == JSLM_OK;
}

static int by_place(const void *a, const void *b)
{
    uint32_t first = (*(Job *const *)a)->span.start, second = (*(Job *const *)b)->span.start;
    return (first > second) - (first < second);
}

static void require_same_plans(const Direct *direct, Jobs jobs)
{
    REQUIRE(jobs.count == direct->count);
    if (direct->names_jobs) /* dependencies reorder them */
        qsort(jobs.items, jobs.count, sizeof(Job *), by_place);
    Text plans = {0};
    for (uint32_t i = 0; i < jobs.count; i++) {
        const Job *job = jobs.items[i];
        target_emit(target_named("plan"), &(TargetOptions){0}, job, &plans);
        REQUIRE(direct->names_jobs || !job->dependencies.count);
        REQUIRE(job->bank.text ? same_text(job->bank.text, direct->banks.items[i]) : !direct->banks.items[i]);
        REQUIRE(!job->within.text == !direct->reservations.items[i]);
    }
    REQUIRE(plans.length == direct->plans.length &&
            memcmp(text_string(&plans), text_string(&direct->plans), plans.length) == 0);
    text_free(&plans);
}

/* The public reader takes one jobspec, and no list. */
static void require_same_alone(jslf_reader *reader, const char *text, size_t size, bool is_one)
{
    jslm_buffer bytes = {0};
    jslm_plan plan;
    jslm_error error;
    jslm_status status = jslf_plan_jobspec(reader, text, size, &bytes, &plan, &error);
    REQUIRE((status == JSLM_OK) == is_one || (is_one && text[strcspn(text, "[{")] == '[') ||
            (is_one && strstr(error.message, "more text after")));
    REQUIRE(status == JSLM_OK || (error.status == status && error.message[0] && error.position.line &&
                                  error.position.line <= size + 1 && error.position.column <= size + 1));
    jslm_buffer_free(&bytes);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    static const char spares[] =
        "{\"type\":\"xor_slot\",\"count\":0,\"label\":\"default\",\"per\":\"node\",\"edge\":\"io\",\"id\":"
        "\"1,3\",\"unit\":\"\",\"slot\":\"a\","
        "\"version\":1,\"script\":\" "
        "\",\"exclusive\":true,\"resources\":[{\"type\":\"gpu\",\"count\":0}],\"max\":1,\"operator\":\"^\","
        "\"queue\":\"\",\"name\":\"\",\"files\":{\"jobs.json\":1},\"shell\":{\"options\":1},\"jsl\":{\"id\":"
        "\"a.1\",\"limit\":1},"
        "\"duration\":-0.0,\"dependencies\":[{\"scheme\":\"afterok\",\"value\":\"app\"}],\"ranks\":[-1],"
        "\"total\":1,"
        "\"where\":[{\"key\":\"\",\"op\":\"<\",\"value\":1e21}],\"with\":[],\"user\":{},\"system\":{},"
        "\"and\":[{}],"
        "\"words\":[\"slot\",\"node\",\"default-2\",\"4GiB\",\"[2]\",\"3-1\",\"/"
        "\",9223372036854775807,2.0,null]}";
    const Text *taken = &recent[seed % RECENT_TEXTS];
    if (seed / RECENT_TEXTS % 4 && taken->length && taken->length <= most)
        memcpy(data, taken->data, size = taken->length);
    return mutate_json(data, size, most, seed, spares);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Source *source = source_new(&arena, "fuzz", arena_strndup(&arena, (const char *)data, size), size);
    if (!may_expand_far(source->text)) {
        Direct direct = {.arena = &arena};
        jslf_reader *reader = jslf_reader_new();
        bool is_taken = jobspec_read_each(reader, (const char *)data, size, add_plan, &direct);
        require_same_alone(reader, source->text, size, is_taken && direct.count == 1);
        jslf_reader_free(reader);
        if (is_taken && direct.count == 1)
            remember(data, size);

        const Program *program = import_json_jobspecs(source, &diagnostics);
        EACH (job, program->jobs)
            target_check(target_named("plan"), &(TargetOptions){0}, *job, &diagnostics);
        REQUIRE(diagnostics.errors || is_taken || !program->jobs.count);
        if (is_taken && !direct.names_jobs)
            REQUIRE(!diagnostics.errors && direct.has_warning == (diagnostics.list.count > 0));
        if (is_taken && !diagnostics.errors)
            require_same_plans(&direct, program->jobs);
        text_free(&direct.plans);
    }
    arena_free(&arena);
    return 0;
}
