#include "compiler/cli/json_memory.h"

#include "compiler/base/json.h"

#include <malloc.h>
#include <stdlib.h>

/* Shelf n holds blocks of at least n * GRAIN bytes. */
enum { GRAIN = 8, SHELVES = 32, SHELF_ROOM = 256 };

typedef struct Block {
    struct Block *next;
} Block;

typedef struct {
    Block *first;
    size_t count;
} Shelf;

static Shelf shelves[SHELVES + 1];

static void *take_block(size_t size)
{
    if (size > (size_t)(SHELVES - 1) * GRAIN)
        return checked_realloc(NULL, size);
    /* malloc rounds sizes up, so the block that it gave for this size may lie one shelf further. */
    Shelf *shelf = &shelves[(size + GRAIN - 1) / GRAIN];
    shelf += !shelf->first;
    Block *block = shelf->first;
    if (!block)
        return checked_realloc(NULL, size);
    *shelf = (Shelf){block->next, shelf->count - 1};
    return block;
}

static void return_block(void *memory)
{
    size_t index = malloc_usable_size(memory) / GRAIN;
    if (index == 0 || index >= SHELVES || shelves[index].count == SHELF_ROOM) {
        free(memory);
        return;
    }
    Block *block = memory;
    block->next = shelves[index].first;
    shelves[index] = (Shelf){block, shelves[index].count + 1};
}

void json_use_recycling_allocator(void)
{
#ifdef __SANITIZE_ADDRESS__
    const bool sanitized = true; /* a block on a shelf would hide its use after free */
#else
    const bool sanitized = false;
#endif
    if (sanitized)
        json_use_checked_allocator();
    else
        json_set_alloc_funcs(take_block, return_block);
}
