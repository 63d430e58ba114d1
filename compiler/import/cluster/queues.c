/* The `queue` statements of an imported block. */
#include <inttypes.h>

#include "compiler/base/quantity.h"
#include "compiler/import/cluster/parts.h"
#include "runtime/formats/model/queue_keys.h"

/* In the greatest unit that gives a whole number. */
static const char *spell_bytes(Arena *arena, uint64_t bytes)
{
    const Unit *best = unit_named("B");
    for (size_t i = 0; unit_at(i); i++) {
        const Unit *unit = unit_at(i);
        if (unit->dimension == DIMENSION_BYTES && unit->scale > best->scale &&
            bytes % (uint64_t)unit->scale == 0)
            best = unit;
    }
    return arena_printf(arena, "%" PRIu64 "%s", bytes / (uint64_t)best->scale, best->name);
}

static void write_key(Importer *importer, const QueueKey *key, QueueValue value)
{
    Text *text = &importer->text;
    text_add(text, key->name);
    if (key->kind == QUEUE_SECONDS)
        text_printf(text, " %s", spell_duration(importer->arena, value.seconds));
    else if (key->kind == QUEUE_BYTES)
        text_printf(text, " %s", spell_bytes(importer->arena, value.number));
    else if (key->kind != QUEUE_FLAG)
        text_printf(text, " %" PRIu64, value.number);
    text_add(text, "\n");
}

static void write_hosts(Importer *importer, uint32_t queue, const Items *hosts)
{
    const Outline *outline = &importer->outline;
    Items members = {0};
    EACH (host, *hosts)
        if (jslm_cluster_queue_has(outline->cluster, queue, outline_item(outline, *host)->vertex))
            PUSH(importer->arena, members, *host);
    if (!members.count)
        text_add(&importer->text, " on \"\"");
    else if (members.count < hosts->count)
        write_names(importer, " on ", &members, "");
}

void write_queues(Importer *importer)
{
    const Outline *outline = &importer->outline;
    if (!jslm_cluster_queue_count(outline->cluster))
        return;
    Items hosts = {0};
    for (uint32_t i = OUTLINE_TOP; i != JSLM_NONE; i = outline_next(outline, i))
        if (outline_item(outline, i)->host)
            PUSH(importer->arena, hosts, i);
    jslm_queue queue;
    for (uint32_t i = 0; jslm_cluster_queue(outline->cluster, i, &queue); i++) {
        text_printf(&importer->text, "queue %s", spell_string(importer->arena, queue.name));
        write_hosts(importer, i, &hosts);
        size_t start = open_block(&importer->text);
        QueueValue value;
        /* A block refuses a default that is over the limit. Reading it back tells of the loss. */
        for (size_t k = 0; queue_key_at(k); k++)
            if (queue_get(&queue, queue_key_at(k), &value) && !queue_contradicts(&queue, queue_key_at(k)))
                write_key(importer, queue_key_at(k), value);
        close_block(&importer->text, start);
    }
}
