/* One arena owns everything a compilation makes, so no error path can leak. */
#ifndef JSL_BASE_ARENA_H
#define JSL_BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define VPRINTF_LIKE(format_index) __attribute__((format(printf, format_index, 0)))
#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A zeroed Arena is empty and ready. */
typedef struct {
    struct ArenaChunk *chunks;
    struct ArenaCleanup *cleanups;
    char *next, *end;
    size_t used; /* bytes handed out */
} Arena;

/* Says so and ends the process with status 2. */
_Noreturn void out_of_memory(void);

static inline void must_have_memory(bool ok)
{
    if (!ok)
        out_of_memory();
}
/* Like realloc, but never NULL. */
void *checked_realloc(void *block, size_t size) __attribute__((returns_nonnull));

/* Zeroed, and aligned for pointers, 64-bit integers and doubles. */
void *arena_alloc(Arena *arena, size_t size) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *bytes, size_t size) __attribute__((returns_nonnull));
char *arena_strndup(Arena *arena, const char *text, size_t length);
char *arena_strdup(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) VPRINTF_LIKE(2);

/* Calls `cleanup(object)` when the arena is freed. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *object);
void arena_free(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_alloc(arena, sizeof(Type)))

/* A growable array in an arena; zeroed is empty. PUSH may move the items. */
#define VECTOR(Type)                                                                                         \
    struct {                                                                                                 \
        Type *items;                                                                                         \
        uint32_t count, capacity;                                                                            \
    }

void *arena_make_room(Arena *arena, void *items, uint32_t count, uint32_t *capacity, size_t item_size)
    __attribute__((returns_nonnull));

#define PUSH(arena, vector, ...)                                                                             \
    do {                                                                                                     \
        __typeof__(*(vector).items) pushed_ = __VA_ARGS__;                                                   \
        (vector).items =                                                                                     \
            arena_make_room(arena, (vector).items, (vector).count, &(vector).capacity, sizeof pushed_);      \
        (vector).items[(vector).count++] = pushed_;                                                          \
    } while (0)

/* `item` points at each element in turn. The body may change elements, but not the vector: see below. */
#define EACH(item, vector)                                                                                   \
    for (__typeof__(*(vector).items) *item = (vector).items; item && item < (vector).items + (vector).count; \
         item++)

typedef VECTOR(const char *) Strings;

#if defined(__SANITIZE_ADDRESS__)
#define SANITIZED 1
#elif defined(__has_feature)
#define SANITIZED __has_feature(address_sanitizer)
#else
#define SANITIZED 0
#endif

/*
 * The sanitized build aborts when EACH takes a step in a vector that has moved, shrunk or grown. Growth
 * counts even if the items stayed, since that is the luck of the capacity: walk a growing vector by index. A
 * body may change the vector and then leave the loop.
 */
#if SANITIZED
void check_walk(const void *first, const void *end, const void *items, size_t size, const char *vector,
                const char *file, int line);

#undef EACH
#define EACH(item, vector)                                                                                   \
    for (__typeof__(*(vector).items) *item = (vector).items, *item##_first_ = item,                          \
                                     *item##_end_ = item ? item + (vector).count : item;                     \
         item && item < item##_end_;                                                                         \
         item++, check_walk(item##_first_, item##_end_, (vector).items, (vector).count * sizeof *item,       \
                            #vector, __FILE__, __LINE__))
#endif

#endif
