/*
 * A valid program, made from the bytes, compiles and meets a trial: formatting keeps its meaning, its
 * jobspecs read back, or it keeps the promises of the scheduler, the matcher or one target. The first byte
 * picks the trial. A seed has 0 there, which is all of them, and each input made from it gets one.
 */
#include "compiler/base/timestamp.h"
#include "compiler/import/jobspec/jobspec.h"
#include "fuzz/format_promises.h"
#include "fuzz/generator/program.h"
#include "fuzz/match_promises.h"
#include "fuzz/schedule/promises.h"

/* The scheduler has several, as it has far more to go wrong than a target. The targets follow the last. */
enum {
    EVERY_TRIAL,
    TRIAL_FORMAT,
    TRIAL_RV2,
    TRIAL_JGF,
    TRIAL_RV1,
    TRIAL_SCHEDULE,
    TRIAL_JOBSPECS = TRIAL_SCHEDULE + VIEW_COUNT,
    TRIAL_TARGET
};

enum { MOST_CHOICES = 512 };

static const char *const cluster_formats[] = {[TRIAL_RV2] = "rv2", [TRIAL_JGF] = "jgf", [TRIAL_RV1] = "rv1"};
static unsigned trial_count = TRIAL_TARGET;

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

static void check_target(const Target *target, const Program *program, Arena *arena)
{
    if (!require_sound_output(target, &(Shipment){program->jobs, program->reservations}, arena)) {
        /* A reservation that it refuses must not keep the jobs from it. */
        if (program->reservations.count && target->handlings &&
            require_sound_output(target, &(Shipment){.jobs = program->jobs}, arena))
            reach("target", target->name);
        return;
    }
    reach("target", target->name);
    if (program->reservations.count)
        reach("reservations on", target->name);
}

static void show_diagnostics(const Diagnostics *diagnostics)
{
    Text text = {0};
    EACH (diagnostic, diagnostics->list)
        render_diagnostic(&text, *diagnostic, false);
    fputs(text_string(&text), stderr);
    text_free(&text);
}

static bool includes(unsigned trial, unsigned part)
{
    return trial == EVERY_TRIAL || trial == part;
}

static void check_on_cluster(unsigned trial, const Program *program, ScheduleTerms terms, Arena *arena)
{
    jslm_cluster *cluster = cluster_expand(program->clusters.items[0], &(Diagnostics){.arena = arena});
    REQUIRE(cluster);
    for (unsigned part = TRIAL_RV2; part <= TRIAL_RV1; part++)
        if (includes(trial, part))
            require_same_matches(cluster, cluster_formats[part], &program->jobs, arena);
    for (View view = 0; view < VIEW_COUNT; view++)
        terms.views |= (unsigned)includes(trial, TRIAL_SCHEDULE + view) << view;
    if (terms.views)
        require_sound_schedules(cluster, program, terms);
    jslm_cluster_free(cluster);
}

static ScheduleTerms choose_terms(Generator *generator)
{
    static const int64_t delays[] = {0, 1, 90, 1800, 3600, 5400, 9000, 100000};
    double now;
    REQUIRE(!timestamp_parse(GENERATED_NOW, &now));
    ScheduleTerms terms = {.now = (int64_t)now, .delay = delays[choose(generator, LENGTH_OF(delays))]};
    terms.policy = (jslm_policy_kind)choose(generator, JSLM_BEST_FIT + 1);
    terms.columns = 200 - choose(generator, 200);
    terms.released = choose(generator, 8);
    return terms;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Generator generator = {.at = data, .end = data + size};
    unsigned trial = choose(&generator, trial_count);
    ScheduleTerms terms = choose_terms(&generator);
    const char *text = generate_program(&generator, trial < TRIAL_JOBSPECS, &arena);
    if (getenv("JSL_FUZZ_SHOW")) /* to see the program behind a finding */
        fputs(text, stderr);
    const Source *source = source_new(&arena, "fuzz.jsl", text, strlen(text));
    const Program *program = compile(
        source, &(CompileOptions){.loader = {load_memory_file, NULL, glob_memory_files}}, &diagnostics);
    if (diagnostics.errors)
        show_diagnostics(&diagnostics);
    REQUIRE(!diagnostics.errors);
    if (includes(trial, TRIAL_FORMAT))
        REQUIRE(!broken_promise(source, &arena));
    if (trial != TRIAL_FORMAT && trial < TRIAL_JOBSPECS)
        check_on_cluster(trial, program, terms, &arena);
    if (includes(trial, TRIAL_JOBSPECS))
        check_jobspecs(program, &arena);
    for (unsigned part = TRIAL_TARGET; part < trial_count; part++)
        if (includes(trial, part))
            check_target(target_at(part - TRIAL_TARGET), program, &arena);
    arena_free(&arena);
    return 0;
}

/* ---- For libFuzzer and the sanitizers ----------------------------------------------------------------- */

int LLVMFuzzerInitialize(int *count, char ***arguments);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
void ignore_comparison(void);

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    (void)count, (void)arguments;
    for (const Target *target; (target = target_at(trial_count - TRIAL_TARGET)); trial_count++) {
        expect_reach("target", target->name);
        if (target->handlings && target->handlings[FEATURE_RESERVATION].is_done)
            expect_reach("reservations on", target->name);
    }
    expect_schedules();
    return 0;
}

/* Half of the inputs keep their parent's trial, so that slow trials, which find more, do not take over. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    most = most < MOST_CHOICES ? most : MOST_CHOICES;
    size = LLVMFuzzerMutate(data, size < most ? size : most, most);
    if (size && (data[0] % trial_count == EVERY_TRIAL || rand_r(&seed) % 2))
        data[0] = (uint8_t)(1 + (unsigned)rand_r(&seed) % (trial_count - 1));
    return size;
}

/* fuzz.mk links libFuzzer's tracing of comparisons to this. No byte here is ever compared, only chosen by. */
__attribute__((no_sanitize("coverage"))) void ignore_comparison(void)
{
}

/* Deep stacks for every allocation, and fresh pages for most, cost more than the programs. Leaks need two
 * frames. */
const char *__asan_default_options(void); /* NOLINT(bugprone-reserved-identifier,cert-*) */
const char *__asan_default_options(void)
{
    return "malloc_context_size=2:quarantine_size_mb=16";
}
