/*
 * Any bytes, as JSON or YAML jobspecs, give errors at places in the input, or jobs. What is built from those
 * reads back and builds to the same, and the program that is printed for them compiles.
 */
#include "compiler/import/jobspec/jobspec.h"
#include "compiler/base/json.h"
#include "compiler/import/format.h"
#include "compiler/import/print/program.h"
#include "compiler/target/catalog/catalog.h"
#include "fuzz/import_promises.h"

enum { MOST_ALIASES = 12 };

/* With more, a few lines may rightly make millions of nodes. So may a list such as "1-9999999,". */
static bool may_expand_far(const char *text)
{
    size_t aliases = 0;
    for (const char *at = text; *at; at++) {
        size_t digits = *at == '-' ? strspn(at + 1, "0123456789") : 0;
        aliases += *at == '*';
        if (aliases > MOST_ALIASES || (digits >= 5 && digits <= 8))
            return true;
    }
    return false;
}

static void require_inside(const Source *source, Span span)
{
    REQUIRE(span_source(span) == source && span.start <= span.end && span.end <= source->length);
}

static void require_placed_parts(const Source *source, const Jobs *jobs)
{
    EACH (job, *jobs) {
        require_inside(source, (*job)->span);
        EACH_RESOURCE (resource, &(*job)->resources)
            require_inside(source, resource->span);
        EACH (task, (*job)->tasks)
            require_inside(source, task->span);
        EACH (attribute, (*job)->attributes)
            require_inside(source, attribute->span);
        require_placed_parts(source, &(*job)->jobs);
    }
}

/* The jobs as one JSON list, or NULL if v2 refuses one. */
static const char *build(const Program *program, Arena *arena)
{
    const Target *target = target_named("v2");
    const TargetOptions options = {0};
    Diagnostics diagnostics = {.arena = arena};
    EACH (job, program->jobs)
        target_check(target, &options, *job, &diagnostics);
    require_placed(&diagnostics);
    if (diagnostics.errors)
        return NULL;
    Text text = {0};
    EACH (job, program->jobs) {
        text_add_char(&text, text.length ? ',' : '[');
        target_emit(target, &options, *job, &text);
    }
    text_add_char(&text, ']');
    return text_finish(&text, arena);
}

static json_t *parsed(const char *text, Arena *arena)
{
    json_t *value = text ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
    REQUIRE(value);
    return json_owned_by(arena, value);
}

static void require_stable(const Program *program, Arena *arena)
{
    const char *first = build(program, arena);
    if (!first)
        return;
    Diagnostics diagnostics = {.arena = arena};
    REQUIRE(input_format(first, strlen(first)) == FORMAT_JSON);
    const Program *again =
        import_json_jobspecs(source_new(arena, "built", first, strlen(first)), &diagnostics);
    REQUIRE(!diagnostics.list.count);
    REQUIRE(json_equal(parsed(first, arena), parsed(build(again, arena), arena)));
}

static void require_printable(const Program *program, Arena *arena)
{
    Diagnostics diagnostics = {.arena = arena};
    Text text = {0};
    import_program(program, &diagnostics, &text);
    require_placed(&diagnostics);
    require_sound_program(&text, &diagnostics);
    text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Source *source = source_new(&arena, "fuzz", arena_strndup(&arena, (const char *)data, size), size);
    if (!may_expand_far(source->text)) {
        const Program *program = input_format(source->text, size) == FORMAT_JSON
                                     ? import_json_jobspecs(source, &diagnostics)
                                     : import_yaml_jobspecs(source, &diagnostics);
        require_placed(&diagnostics);
        require_placed_parts(source, &program->jobs);
        if (!diagnostics.errors && program->jobs.count) {
            require_stable(program, &arena);
            require_printable(program, &arena);
        }
    }
    arena_free(&arena);
    return 0;
}
