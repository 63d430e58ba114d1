/*
 * The compiler, from text to every target. Spans lie in their source, each diagnostic has a note and a fix,
 * tokens cover the text in order, emitted JSON reloads, and emitted plans validate.
 */
#include "compiler/compile.h"
#include "compiler/base/json.h"
#include "compiler/base/limits.h"
#include "compiler/emit/render.h"
#include "compiler/emit/target.h"
#include "compiler/syntax/parse.h"
#include "fuzz/memory_files.h"
#include "fuzz/require.h"
#include "jslmatch.h"

enum { EMITTED_JOBS = 4, ALLOWED_STEPS = 100000 };

static void require_inside(Span span)
{
    REQUIRE(!span.origin || (span.start <= span.end && span.end <= span_source(span)->length));
}

static void require_json(const Text *text)
{
    json_t *reloaded = json_loadb(text->data, text->length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    REQUIRE(json_is_object(reloaded));
    json_decref(reloaded);
}

static void require_sound_diagnostic(const Diagnostic *diagnostic)
{
    REQUIRE(diagnostic->span.origin && diagnostic->notes.count);
    require_inside(diagnostic->span);
    EACH (note, diagnostic->notes)
        require_inside(note->span);
    EACH (fix, diagnostic->fixes)
        require_inside(fix->span);
    Text text = {0};
    render_diagnostic(&text, diagnostic, false);
    REQUIRE(utf8_valid_prefix(text.data, text.length) == text.length);
    text_truncate(&text, 0);
    render_diagnostic_json(&text, diagnostic);
    require_json(&text);
    text_free(&text);
}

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

static void require_sound_output(const Target *target, const Job *job, Arena *arena)
{
    TargetOptions options = {.lose_all = true};
    Diagnostics diagnostics = {.arena = arena};
    target_check(target, &options, job, &diagnostics);
    EACH (diagnostic, diagnostics.list)
        require_sound_diagnostic(*diagnostic);
    if (diagnostics.errors)
        return;
    Text text = {0};
    jslm_plan plan;
    target_emit(target, &options, job, &text);
    if (target->binary)
        REQUIRE(jslm_plan_open(text.data, text.length, &plan, NULL) == JSLM_OK && plan.size == text.length);
    else
        require_json(&text);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const targets[] = {"v2", "rfc14", "v1", "plan"};
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    Source *source = source_new(&arena, "fuzz.jsl", arena_strndup(&arena, (const char *)data, size), size);
    require_tokens_cover(source, &arena);
    const Program *program = compile(
        source,
        &(CompileOptions){.loader = {load_memory_file, source}, .spent_steps = MAX_STEPS - ALLOWED_STEPS},
        &diagnostics);
    EACH (diagnostic, diagnostics.list) {
        require_sound_diagnostic(*diagnostic);
        REQUIRE((*diagnostic)->fixes.count || (*diagnostic)->code == W_TOO_MANY_DIAGNOSTICS);
    }
    for (uint32_t i = 0; i < program->jobs.count && i < EMITTED_JOBS; i++) {
        const Job *job = program->jobs.items[i];
        REQUIRE(diagnostics.errors || !job->damaged);
        for (size_t t = 0; t < LENGTH_OF(targets) && !job->damaged; t++)
            require_sound_output(target_named(targets[t]), job, &arena);
    }
    arena_free(&arena);
    return 0;
}
