/* The part of layout.h that says which rank runs on which node. */
#include <inttypes.h>

#include "compiler/base/arithmetic.h"
#include "compiler/base/text.h"
#include "compiler/ir/layout.h"

static int64_t counted_out(int64_t tasks, int64_t places, int64_t place)
{
    return tasks / places + (place < tasks % places);
}

Share share_at(Share share, int64_t places, int64_t place)
{
    return (Share){counted_out(share.first, places, place), counted_out(share.end, places, place),
                   counted_out(share.all, places, place)};
}

static int64_t places_of(const TaskKind *kind)
{
    return kind->nodes ? kind->nodes : kind->slots;
}

Share kind_share_on_node(const TaskKind *kind, int64_t node)
{
    int64_t each = kind->nodes_per_slot;
    return share_at(share_at(kind->share, places_of(kind) / each, node / each), each, node % each);
}

bool kind_is_even(const TaskKind *kind)
{
    return kind->count % places_of(kind) == 0;
}

bool layout_is_listable(const Layout *layout)
{
    EACH (kind, layout->kinds)
        if (!kind_is_even(kind) && places_of(kind) > MOST_LISTED_NODES)
            return false;
    return layout->kinds.count < 2 || layout->nodes <= MOST_LISTED_NODES;
}

void kind_add_blocks(Arena *arena, const TaskKind *kind, Blocks *blocks)
{
    int64_t nodes = places_of(kind), each = kind->count / nodes;
    int64_t rounds = kind->is_cyclic ? each : 0;
    if (rounds)
        PUSH(arena, *blocks, (Block){kind->first_node, nodes, 1, rounds});
    else if (kind_is_even(kind))
        PUSH(arena, *blocks, (Block){kind->first_node, nodes, each, 1});
    Block *last = NULL;
    for (int64_t node = 0; node < nodes && !kind_is_even(kind); node++) {
        Share share = kind_share_on_node(kind, node);
        int64_t tasks = share.end - share.first - rounds;
        if (last && last->tasks == tasks) {
            last->nodes++;
            continue;
        }
        if (tasks)
            PUSH(arena, *blocks, (Block){saturating_sum(kind->first_node, node), 1, tasks, 1});
        last = tasks ? &blocks->items[blocks->count - 1] : NULL;
    }
}

static Blocks all_blocks(Arena *arena, const Layout *layout)
{
    Blocks blocks = {0};
    EACH (kind, layout->kinds)
        if (kind->nodes)
            kind_add_blocks(arena, kind, &blocks);
    return blocks;
}

Integers layout_tasks_by_node(Arena *arena, const Layout *layout)
{
    Integers tasks = {arena_alloc(arena, (size_t)layout->nodes * sizeof(int64_t)), layout->nodes,
                      layout->nodes};
    Blocks blocks = all_blocks(arena, layout);
    EACH (block, blocks)
        for (int64_t node = block->first_node; node < block->first_node + block->nodes; node++)
            tasks.items[node] = saturating_sum(tasks.items[node], block->tasks * block->rounds);
    return tasks;
}

const char *layout_task_map(Arena *arena, const Layout *layout)
{
    Blocks blocks = all_blocks(arena, layout);
    Text map = {0};
    text_add_char(&map, '[');
    EACH (block, blocks)
        text_printf(&map, "%s[%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]",
                    block > blocks.items ? "," : "", block->first_node, block->nodes, block->tasks,
                    block->rounds);
    text_add_char(&map, ']');
    return text_finish(&map, arena);
}
