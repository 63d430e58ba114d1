/* Works from the leaves up: an item's shape is the number of a text that names its children's shapes. */
#include "runtime/formats/model/fold.h"

#include <stdio.h>
#include <string.h>

#include "runtime/formats/json/out.h"

typedef struct {
    Outline *outline;
    NameTable descriptions;
    Writer key;
    jslm_idset ids;
} Folder;

uint32_t fold_next_run(const Outline *outline, uint32_t run)
{
    return outline_item(outline, outline_item(outline, run)->run_last)->next;
}

static bool add_ids(const Outline *outline, uint32_t run, bool only_required, jslm_idset *ids)
{
    for (uint32_t i = run, end = fold_next_run(outline, run); i != end; i = outline_item(outline, i)->next) {
        const OutlineItem *item = outline_item(outline, i);
        if ((item->required || !only_required) && jslm_idset_add(ids, item->id, item->id) != JSLM_OK)
            return false;
    }
    return true;
}

bool fold_ids(const Outline *outline, uint32_t run, jslm_idset *ids)
{
    return add_ids(outline, run, false, ids);
}

bool fold_required_ids(const Outline *outline, uint32_t slots, jslm_idset *ids)
{
    return add_ids(outline, slots, true, ids);
}

bool fold_dealt_ids(const Outline *outline, uint32_t slots, uint32_t nth, jslm_idset *ids)
{
    for (uint32_t i = slots, end = fold_next_run(outline, slots); i != end;
         i = outline_item(outline, i)->next) {
        uint32_t run = outline_item(outline, i)->first_child;
        for (uint32_t passed = 0; passed < nth; passed++)
            run = fold_next_run(outline, run);
        if (!fold_ids(outline, run, ids))
            return false;
    }
    return true;
}

/* ---- Ids that go without saying ----------------------------------------------------------------------- */

static void name_family(const Outline *outline, const OutlineItem *item, char (*name)[32])
{
    snprintf(*name, sizeof *name, "%x %x", item->type, outline_item(outline, item->parent)->type);
}

bool fold_mark_counted(Outline *outline, FoldIdTest *is_default, void *context)
{
    NameTable failing = {0};
    char family[32];
    bool ok = true;
    for (uint32_t i = outline_next(outline, OUTLINE_TOP); ok && i != JSLM_NONE;
         i = outline_next(outline, i)) {
        OutlineItem *item = outline_item(outline, i);
        item->counted = is_default(context, item);
        if (!item->counted) {
            name_family(outline, item, &family);
            ok = name_table_add(&failing, family) != JSLM_NONE;
        }
    }
    for (uint32_t i = 1; ok && i < outline_count(outline); i++) {
        OutlineItem *item = outline_item(outline, i);
        if (item->counted) {
            name_family(outline, item, &family);
            item->counted = name_table_find(&failing, family) == JSLM_NONE;
        }
    }
    name_table_free(&failing);
    return ok;
}

/* ---- Runs --------------------------------------------------------------------------------------------- */

/* Whether the ids of its children can be dealt out together with those of its neighbours. */
static bool is_dealing(const Outline *outline, const OutlineItem *item)
{
    return item->slot && (item->first_child == JSLM_NONE || !outline_item(outline, item->first_child)->slot);
}

static bool continues_run(const Outline *outline, const OutlineItem *last, const OutlineItem *next)
{
    if (last->shape != next->shape || last->id >= next->id)
        return false;
    if (!last->slot)
        return true;
    for (uint32_t before = last->first_child, after = next->first_child; before != JSLM_NONE;
         before = fold_next_run(outline, before), after = fold_next_run(outline, after))
        if (outline_item(outline, outline_item(outline, before)->run_last)->id >=
            outline_item(outline, after)->id)
            return false;
    return is_dealing(outline, last);
}

static void find_runs(const Outline *outline, const OutlineItem *parent)
{
    OutlineItem *run = NULL;
    for (uint32_t i = parent->first_child; i != JSLM_NONE; i = outline_item(outline, i)->next) {
        if (!run || !continues_run(outline, outline_item(outline, run->run_last), outline_item(outline, i))) {
            run = outline_item(outline, i);
            run->run_length = 0;
        }
        run->run_length++;
        run->run_last = i;
    }
}

/* ---- Shapes ------------------------------------------------------------------------------------------- */

static void add_number(Folder *folder, uint64_t number)
{
    json_out_number(&folder->key, number);
    write_text(&folder->key, " ");
}

static void add_text(Folder *folder, const char *text)
{
    add_number(folder, strlen(text));
    write_text(&folder->key, text);
}

/* Of the ids just gathered. */
static void add_gathered(Folder *folder, bool ok)
{
    writer_check(&folder->key, ok);
    json_out_ids(&folder->key, &folder->ids);
    write_text(&folder->key, ";");
    folder->ids.range_count = 0;
}

static uint32_t finish_key(Folder *folder)
{
    uint32_t number = name_table_add(&folder->descriptions, writer_text(&folder->key));
    writer_check(&folder->key, number != JSLM_NONE);
    writer_rewind(&folder->key);
    return number;
}

/* What is to be said of the item itself. */
static uint32_t describe(Folder *folder, uint32_t index)
{
    const OutlineItem *item = outline_item(folder->outline, index);
    jslm_vertex_info info = outline_vertex(folder->outline, item->vertex);
    bool flags[] = {item->slot,    item->ranged, item->exclusive,           item->merged,
                    item->counted, item->host,   info.down && !item->listed};
    uint64_t bits = item->twin;
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        bits = bits << 1 | flags[i];
    add_number(folder, bits);
    add_number(folder, item->apart ? index : 0);
    add_number(folder, item->type);
    add_number(folder, item->tag);
    add_number(folder, item->size);
    add_text(folder, item->slot ? item->label : item->unit);
    add_text(folder, info.name && !item->host ? info.name : "");
    add_text(folder, item->foreign ? info.subsystem : "");
    jslm_attribute attribute;
    for (uint32_t i = 0; !item->listed && i < info.attribute_count; i++) {
        jslm_cluster_attribute(folder->outline->cluster, item->vertex, i, &attribute);
        add_text(folder, attribute.key);
        add_text(folder, attribute.value);
    }
    return finish_key(folder);
}

static void add_slot_ids(Folder *folder, uint32_t run)
{
    add_gathered(folder, fold_ids(folder->outline, run, &folder->ids));
    add_gathered(folder, fold_required_ids(folder->outline, run, &folder->ids));
}

static void add_run_ids(Folder *folder, const OutlineItem *parent, uint32_t run)
{
    const Outline *outline = folder->outline;
    const OutlineItem *item = outline_item(outline, run);
    if (item->slot)
        add_slot_ids(folder, run);
    else if (item->counted || is_dealing(outline, parent))
        add_number(folder, item->run_length);
    else
        add_gathered(folder, fold_ids(outline, run, &folder->ids));
    uint32_t nth = 0;
    for (uint32_t i = item->first_child; is_dealing(outline, item) && i != JSLM_NONE;
         i = fold_next_run(outline, i))
        add_gathered(folder, fold_dealt_ids(outline, run, nth++, &folder->ids));
}

static uint32_t describe_children(Folder *folder, const OutlineItem *parent, uint32_t own, bool with_ids)
{
    write_text(&folder->key, with_ids ? "shape " : "form ");
    add_number(folder, own);
    for (uint32_t run = parent->first_child; run != JSLM_NONE; run = fold_next_run(folder->outline, run)) {
        const OutlineItem *item = outline_item(folder->outline, run);
        add_number(folder, with_ids ? item->shape : item->form);
        if (with_ids)
            add_run_ids(folder, parent, run);
        else if (item->slot)
            add_slot_ids(folder, run);
    }
    return finish_key(folder);
}

static bool fold_item(Folder *folder, uint32_t index)
{
    OutlineItem *item = outline_item(folder->outline, index);
    for (uint32_t i = item->first_child; i != JSLM_NONE; i = outline_item(folder->outline, i)->next)
        if (!fold_item(folder, i))
            return false;
    find_runs(folder->outline, item);
    uint32_t own = describe(folder, index);
    bool is_leaf = item->first_child == JSLM_NONE;
    item->shape = is_leaf ? own : describe_children(folder, item, own, true);
    item->form = is_leaf ? own : describe_children(folder, item, own, false);
    return !folder->key.failed;
}

bool fold_outline(Outline *outline)
{
    jslm_buffer key = {0};
    Folder folder = {.outline = outline, .key = writer_open(&key)};
    bool ok = fold_item(&folder, OUTLINE_TOP);
    name_table_free(&folder.descriptions);
    jslm_buffer_free(&key);
    jslm_idset_free(&folder.ids);
    return ok;
}
