/* The formatter keeps tokens, comments, scripts and the compiled output, and is idempotent. */
#include "fuzz/format_promises.h"
#include "fuzz/require.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    Source *source = source_new(&arena, "fuzz.jsl", arena_strndup(&arena, (const char *)data, size), size);
    const char *broken = broken_promise(source, &arena);
    if (broken)
        fprintf(stderr, "%s\n", broken);
    REQUIRE(!broken);
    arena_free(&arena);
    return 0;
}
