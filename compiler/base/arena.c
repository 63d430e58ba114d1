#include "compiler/base/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 8, SMALLEST_CHUNK = 4096, LARGEST_CHUNK = 1 << 20 };

typedef struct ArenaChunk {
    struct ArenaChunk *previous;
} ArenaChunk;

typedef struct ArenaCleanup {
    struct ArenaCleanup *previous;
    void (*run)(void *);
    void *object;
} ArenaCleanup;

void out_of_memory(void)
{
    fputs("jsl: out of memory\n", stderr);
    _Exit(2);
}

void *checked_realloc(void *block, size_t size)
{
    void *grown = realloc(block, size ? size : 1);
    if (!grown)
        out_of_memory();
    return grown;
}

static char *add_chunk(Arena *arena, size_t size)
{
    ArenaChunk *chunk = checked_realloc(NULL, sizeof *chunk + size);
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return (char *)(chunk + 1);
}

static void *take(Arena *arena, size_t size)
{
    size_t padded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    arena->used += padded;
    if (SANITIZED) /* each object is its own allocation, so overruns show */
        return add_chunk(arena, size);
    if (!arena->next || padded > (size_t)(arena->end - arena->next)) {
        size_t chunk_size = SMALLEST_CHUNK + (arena->used < LARGEST_CHUNK ? arena->used : LARGEST_CHUNK);
        if (padded > chunk_size / 4)
            return add_chunk(arena, padded);
        arena->next = add_chunk(arena, chunk_size);
        arena->end = arena->next + chunk_size;
    }
    arena->next += padded;
    return arena->next - padded;
}

void *arena_alloc(Arena *arena, size_t size)
{
    return memset(take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size)
{
    void *copy = take(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strndup(Arena *arena, const char *text, size_t length)
{
    char *copy = take(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_strdup(Arena *arena, const char *text)
{
    return arena_strndup(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments)
{
    char small[256];
    va_list again;
    va_copy(again, arguments);
    int printed = vsnprintf(small, sizeof small, format, arguments);
    size_t length = printed < 0 ? 0 : (size_t)printed;
    char *text = length < sizeof small ? arena_strndup(arena, small, length) : take(arena, length + 1);
    if (length >= sizeof small)
        vsnprintf(text, length + 1, format, again);
    va_end(again);
    return text;
}

char *arena_printf(Arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size)
{
    if (items && count < *capacity)
        return items;
    *capacity = count ? count * 2 : item_size > sizeof(void *) ? 1 : 2;
    void *grown = take(arena, *capacity * item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}

#if SANITIZED
void check_walk(const void *first, const void *end, const void *items, size_t size, const char *vector,
                const char *file, int line)
{
    size_t was = (size_t)((const char *)end - (const char *)first);
    if (items == first && size == was)
        return;
    fprintf(stderr, "%s:%d: `%s` %s while EACH walked it\n", file, line, vector,
            size > was   ? "grew"
            : size < was ? "shrank"
                         : "moved");
    abort();
}
#endif

void arena_defer(Arena *arena, void (*cleanup)(void *), void *object)
{
    ArenaCleanup entry = {arena->cleanups, cleanup, object};
    arena->cleanups = arena_copy(arena, &entry, sizeof entry);
}

void arena_free(Arena *arena)
{
    for (ArenaCleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->previous)
        cleanup->run(cleanup->object);
    while (arena->chunks) {
        ArenaChunk *previous = arena->chunks->previous;
        free(arena->chunks);
        arena->chunks = previous;
    }
    *arena = (Arena){0};
}
