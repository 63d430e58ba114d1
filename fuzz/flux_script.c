/* A script with `# flux:` lines. Diagnostics have their places, and the program is sound. */
#include "compiler/import/script/dialect.h"
#include "compiler/import/script/script.h"
#include "fuzz/import_promises.h"

/* Options come in order, each from a directive. Only letters in one word share a start. */
static void require_ordered(const Source *source, Arena *arena)
{
    Script script = {.dialect = &flux_dialect,
                     .source = source,
                     .diagnostics = &(Diagnostics){.arena = arena},
                     .arena = arena};
    script_cut_lines(&script);
    ScriptComponents components = script_read_directives(&script);
    REQUIRE(components.count == 1);
    Span before = {0};
    EACH (option, components.items[0]) {
        Span span = option->span;
        REQUIRE(before.end <= span.start || before.start == span.start);
        REQUIRE(span.start < span.end && span.end <= source->length);
        REQUIRE(option->line->is_taken && option->line->span.start < span.start &&
                span.start < option->line->span.end);
        before = span;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Source *source =
        source_new(&arena, "fuzz.sh", arena_strndup(&arena, (const char *)data, size), size);
    if (utf8_valid_prefix(source->text, size) == size)
        require_ordered(source, &arena);
    Text out = {0};
    import_script(source, &diagnostics, &out);
    require_placed(&diagnostics);
    require_parsed(&diagnostics);
    require_sound_program(&out, &diagnostics);
    text_free(&out);
    arena_free(&arena);
    return 0;
}
