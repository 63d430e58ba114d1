/*
 * The compiler, from text to every target. Spans lie in their source, each diagnostic has a note and a fix,
 * tokens cover the text in order, emitted JSON reloads, and emitted plans validate.
 */
#include "compiler/compile.h"
#include "compiler/base/limits.h"
#include "compiler/syntax/parse.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/emit_promises.h"
#include "fuzz/memory_files.h"

enum { EMITTED_JOBS = 4, ALLOWED_STEPS = 100000 };

static void require_tokens_cover(const Source *source, Arena *arena)
{
    const SyntaxTree *tree = parse(source, &(Diagnostics){.arena = arena});
    uint32_t at = source_start(source);
    if (tree->has_errors)
        return;
    EACH (token, tree->tokens) {
        REQUIRE(token->start >= at && token->end >= token->start);
        REQUIRE(at + strspn(source->text + at, " \t\r\n") >= token->start);
        at = token->end;
    }
    REQUIRE(at == source->length);
}

static bool is_per_job(const Target *target)
{
    return target->emit || target->form;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Source *source = source_new(&arena, "fuzz.jsl", arena_strndup(&arena, (const char *)data, size), size);
    require_tokens_cover(source, &arena);
    const Program *program =
        compile(source,
                &(CompileOptions){.loader = {load_memory_file, source, glob_memory_files},
                                  .spent_steps = MAX_STEPS - ALLOWED_STEPS},
                &diagnostics);
    EACH (diagnostic, diagnostics.list) {
        require_sound_diagnostic(*diagnostic);
        REQUIRE((*diagnostic)->fixes.count || (*diagnostic)->code == W_TOO_MANY_DIAGNOSTICS);
    }
    for (uint32_t i = 0; i < program->jobs.count && i < EMITTED_JOBS; i++) {
        Job *job = program->jobs.items[i];
        REQUIRE(diagnostics.errors || !job->damaged);
        for (size_t t = 0; target_at(t) && !job->damaged; t++)
            if (is_per_job(target_at(t)))
                require_sound_output(target_at(t), &(Shipment){.jobs = {&job, 1, 1}}, &arena);
    }
    bool is_shipped = !diagnostics.errors && program->jobs.count && program->jobs.count <= EMITTED_JOBS;
    for (size_t t = 0; target_at(t) && is_shipped; t++)
        if (!is_per_job(target_at(t)))
            require_sound_output(target_at(t), &(Shipment){program->jobs, program->reservations}, &arena);
    arena_free(&arena);
    return 0;
}
