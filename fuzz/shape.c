/* A shape gives a program or an error. Diagnostics have their places, and the program is sound. */
#include "compiler/import/shape/shape.h"
#include "compiler/import/print/program.h"
#include "fuzz/import_promises.h"

/* An idset such as `1-9999999,...` is written out in full, which is slow and shows nothing more. */
enum { LONGEST_LIST = 1000 };

static bool has_long_list(const Job *job)
{
    EACH_RESOURCE (resource, &job->resources)
        if (resource->count.kind == COUNT_LIST && resource->count.choices->count > LONGEST_LIST)
            return true;
    return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Diagnostics diagnostics = {.arena = &arena};
    const Program *program = import_shape(
        source_new(&arena, "shape", arena_strndup(&arena, (const char *)data, size), size), &diagnostics);
    REQUIRE(!program == (diagnostics.errors > 0));
    if (program && !has_long_list(program->jobs.items[0])) {
        Text out = {0};
        import_program(program, &diagnostics, &out);
        require_sound_program(&out, &diagnostics);
        text_free(&out);
    }
    require_placed(&diagnostics);
    arena_free(&arena);
    return 0;
}
