/* What an imported block says of hosts: their names and ranks, and by name their attributes and state. */
#include <inttypes.h>
#include <string.h>

#include "compiler/import/cluster/parts.h"
#include "compiler/import/print/names.h"
#include "runtime/util/property.h"

/* The nodes that have one attribute. */
typedef struct {
    jslm_attribute attribute;
    Items nodes;
} Holders;

static jslm_vertex_info info_of(const Importer *importer, uint32_t item)
{
    return outline_vertex(&importer->outline, outline_item(&importer->outline, item)->vertex);
}

static Items find_hosts(const Importer *importer, bool nodes)
{
    Items hosts = {0};
    for (uint32_t i = OUTLINE_TOP; i != JSLM_NONE; i = outline_next(&importer->outline, i))
        if (outline_item(&importer->outline, i)->host && outline_item(&importer->outline, i)->listed == nodes)
            PUSH(importer->arena, hosts, i);
    return hosts;
}

/* Also gives the hosts names of their own, as a block requires. */
static bool name_hosts(Importer *importer, const Items *hosts, Map *taken)
{
    bool ascend = true;
    int64_t last_rank = -1;
    EACH (host, *hosts) {
        jslm_vertex_info info = info_of(importer, *host);
        const char *name = info.name;
        if (map_get(taken, name))
            name = arena_printf(importer->arena, "other-%s", name);
        while (map_get(taken, name))
            name = arena_printf(importer->arena, "%s-%" PRId64, name, info.rank);
        map_put(importer->arena, taken, name, name);
        importer->host_names[*host] = name;
        ascend = ascend && info.rank > last_rank;
        last_rank = info.rank;
    }
    return ascend;
}

void plan_hosts(Importer *importer)
{
    Map taken = {0};
    for (int nodes = 1; nodes >= 0; nodes--) {
        Items hosts = find_hosts(importer, nodes);
        if (name_hosts(importer, &hosts, &taken))
            continue;
        /* Ranks ascend among siblings, so an entry with one parent can list its own. */
        importer->ranks_by_entry |= nodes;
        EACH (host, hosts)
            outline_item(&importer->outline, outline_item(&importer->outline, *host)->parent)->apart = true;
    }
}

void write_idset(Importer *importer, const char *word, jslm_idset *set)
{
    jslm_buffer spelling = {0};
    must_have_memory(jslm_idset_format(set, &spelling) == JSLM_OK);
    text_printf(&importer->text, "%s \"%s\"\n", word, spelling.data);
    jslm_buffer_free(&spelling);
    jslm_idset_free(set);
}

static void write_ranks(Importer *importer, const Items *hosts)
{
    jslm_idset ranks = {0};
    EACH (host, *hosts) {
        uint32_t rank = (uint32_t)info_of(importer, *host).rank;
        must_have_memory(jslm_idset_add(&ranks, rank, rank) == JSLM_OK);
    }
    write_idset(importer, "ranks", &ranks);
}

void write_names(Importer *importer, const char *before, const Items *hosts, const char *after)
{
    Strings names = {0};
    EACH (host, *hosts)
        PUSH(importer->arena, names, importer->host_names[*host]);
    jslm_buffer list = {0};
    must_have_memory(jslm_hostlist_format(names.items, names.count, &list) == JSLM_OK);
    text_printf(&importer->text, "%s%s%s", before, spell_string(importer->arena, list.data), after);
    jslm_buffer_free(&list);
}

void write_own_lists(Importer *importer, const Items *hosts)
{
    bool is_node = outline_item(&importer->outline, hosts->items[0])->listed;
    if (!is_node)
        write_names(importer, "hosts ", hosts, "\n");
    if (!is_node || importer->ranks_by_entry)
        write_ranks(importer, hosts);
}

void write_attribute(Importer *importer, jslm_attribute attribute)
{
    Arena *arena = importer->arena;
    bool is_bare = same_text(block_name(arena, attribute.key), attribute.key);
    text_printf(&importer->text, "attr %s = %s\n",
                is_bare ? attribute.key : spell_string(arena, attribute.key),
                spell_string(arena, attribute.value));
}

static void write_holders(Importer *importer, const Holders *holders)
{
    if (*holders->attribute.value || strpbrk(holders->attribute.key, NOT_IN_PROPERTIES ",")) {
        write_names(importer, "on ", &holders->nodes, " {\n");
        size_t start = importer->text.length;
        write_attribute(importer, holders->attribute);
        close_block(&importer->text, start);
        return;
    }
    text_printf(&importer->text, "properties %s", spell_string(importer->arena, holders->attribute.key));
    if (holders->nodes.count < jslm_cluster_host_count(importer->outline.cluster))
        write_names(importer, " on ", &holders->nodes, "");
    text_add(&importer->text, "\n");
}

static void write_marks(Importer *importer, const Items *nodes)
{
    Arena *arena = importer->arena;
    Map attributes = {0};
    Items down = {0};
    EACH (node, *nodes) {
        jslm_attribute attribute;
        uint32_t vertex = outline_item(&importer->outline, *node)->vertex;
        for (uint32_t i = 0; jslm_cluster_attribute(importer->outline.cluster, vertex, i, &attribute); i++) {
            const char *key =
                arena_printf(arena, "%zu %s%s", strlen(attribute.key), attribute.key, attribute.value);
            Holders *holders = map_get(&attributes, key);
            if (!holders)
                map_put(arena, &attributes, key, holders = NEW(arena, Holders));
            holders->attribute = attribute;
            PUSH(arena, holders->nodes, *node);
        }
        if (info_of(importer, *node).down)
            PUSH(arena, down, *node);
    }
    EACH (entry, attributes.entries)
        write_holders(importer, entry->value);
    if (down.count)
        write_names(importer, "down ", &down, "\n");
}

void write_node_lists(Importer *importer)
{
    Items nodes = find_hosts(importer, true);
    if (!nodes.count)
        return;
    write_names(importer, "hosts ", &nodes, "\n");
    if (!importer->ranks_by_entry && info_of(importer, nodes.items[nodes.count - 1]).rank != nodes.count - 1)
        write_ranks(importer, &nodes);
    write_marks(importer, &nodes);
}
