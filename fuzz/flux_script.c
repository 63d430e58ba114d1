/* A script with `# flux:` lines. Diagnostics have their places, and the program is sound. */
#include "compiler/import/flux_directives.h"
#include "compiler/import/script.h"
#include "fuzz/import_promises.h"

/* Directives come in order and apart, and each holds its words. */
static void require_ordered(const Source *source, Arena *arena)
{
    FluxDirectives directives = flux_directives_read(source, &(Diagnostics){.arena = arena});
    uint32_t at = 0;
    EACH (directive, directives) {
        REQUIRE(at <= directive->lines.start && directive->lines.end <= source->length);
        at = directive->lines.start;
        EACH (word, directive->words) {
            REQUIRE(at <= word->span.start && word->span.start < word->span.end);
            at = word->span.end;
        }
        REQUIRE(at <= directive->lines.end);
        at = directive->lines.end;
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
