#include "runtime/flux/shell/slots.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/flux/shell/devices.h"

/* The slots of one label that runs tasks. */
typedef struct {
    json_t *amounts; /* granted in them, of each type that a task is counted by */
    json_t *places;  /* as the grant lists them */
    int64_t slots, tasks;
} Label;

typedef struct {
    uint32_t label, host; /* indexes */
    uint32_t lap;         /* its number in its slot, if that has several hosts; else on its host */
    bool is_part;
    uint32_t turn;
    Devices devices;
} Place;

typedef struct {
    uint32_t vertex;
    Devices devices;
} Host;

/* A slot that the walk is in. */
typedef struct {
    uint32_t label, depth;
    Place *place; /* its latest, or NULL */
} Open;

typedef struct {
    const jslm_cluster *cluster;
    json_t *indexes; /* of `labels`, by name */
    Label *labels;
    Open *open;
    Host *hosts;
    Place **places;
    uint32_t label_count, open_count, host_count, place_count, place_room;
    uint32_t *host_after; /* by vertex: 1 more than its index in `hosts`, or 0 */
    json_t *linked;       /* "REQUEST VERTEX" of what a `via` led to */
    bool failed;          /* for lack of memory */
} Walk;

static bool check(Walk *walk, bool is_sound)
{
    walk->failed |= !is_sound;
    return is_sound;
}

static Label *label_named(const Walk *walk, const char *name)
{
    const json_t *index = name ? json_object_get(walk->indexes, name) : NULL;
    return index ? &walk->labels[json_integer_value(index)] : NULL;
}

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static const json_t *per_resource_of(const json_t *task)
{
    return json_object_get(json_object_get(task, "count"), "per_resource");
}

static void list_labels(Walk *walk, const json_t *tasks)
{
    for (size_t i = 0; !walk->failed && i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        const char *name = text_at(task, "slot"), *type = text_at(per_resource_of(task), "type");
        if (name && !label_named(walk, name) &&
            check(walk, json_object_set_new(walk->indexes, name, json_integer(walk->label_count)) == 0))
            walk->labels[walk->label_count++] = (Label){.amounts = json_object(), .places = json_array()};
        if (type && label_named(walk, name))
            check(walk, json_object_set_new(label_named(walk, name)->amounts, type, json_integer(0)) == 0);
    }
}

typedef struct {
    char text[24];
} LinkKey;

static LinkKey link_key(uint32_t request, uint32_t vertex)
{
    LinkKey key;
    snprintf(key.text, sizeof key.text, "%u %u", request, vertex);
    return key;
}

static uint32_t host_index(Walk *walk, uint32_t vertex)
{
    if (!walk->host_after[vertex]) {
        walk->hosts[walk->host_count].vertex = vertex;
        walk->host_after[vertex] = ++walk->host_count;
    }
    return walk->host_after[vertex] - 1;
}

static Place *place_on(Walk *walk, Open *slot, uint32_t host)
{
    Place *last = slot->place;
    if (last && last->host == host)
        return last;
    if (walk->place_count == walk->place_room) {
        uint32_t room = 2 * walk->place_room + 16;
        Place **larger = realloc(walk->places, room * sizeof(Place *));
        if (!check(walk, larger))
            return NULL;
        walk->places = larger;
        walk->place_room = room;
    }
    slot->place = malloc(sizeof(Place));
    if (!check(walk, slot->place))
        return NULL;
    *slot->place =
        (Place){slot->label, host, last ? last->lap + 1 : 0, last != NULL, .turn = walk->place_count};
    if (last)
        last->is_part = true;
    return walk->places[walk->place_count++] = slot->place;
}

static bool is_compute(const char *type)
{
    static const char *const types[] = {"node", "socket", "core", "hardware-thread", "gpu"};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (strcmp(type, types[i]) == 0)
            return true;
    return false;
}

static void take_grant(Walk *walk, const jslm_grant *grant, bool holds_grants)
{
    jslm_vertex_info info = {.type = "", .host = JSLM_NONE};
    jslm_cluster_vertex(walk->cluster, grant->vertex, &info);
    Label *label = grant->slot ? label_named(walk, grant->label) : NULL;
    if (label && walk->open_count < walk->label_count) {
        label->slots++;
        Open *slot = &walk->open[walk->open_count++];
        *slot = (Open){(uint32_t)(label - walk->labels), grant->depth, NULL};
        if (info.host != JSLM_NONE)
            place_on(walk, slot, host_index(walk, info.host));
    }
    if (grant->slot)
        return;
    bool counts = info.host != JSLM_NONE && (is_compute(info.type) || (grant->exclusive && holds_grants));
    uint32_t host = counts ? host_index(walk, info.host) : 0;
    check(walk, !counts || devices_add(&walk->hosts[host].devices, walk->cluster, grant, holds_grants));
    for (Open *slot = walk->open; slot < walk->open + walk->open_count; slot++) {
        json_t *amount = json_object_get(walk->labels[slot->label].amounts, info.type);
        json_integer_set(amount, json_integer_value(amount) + (info.pool ? (json_int_t)grant->amount : 1));
        Place *place = counts ? place_on(walk, slot, host) : NULL;
        check(walk, !place || devices_add(&place->devices, walk->cluster, grant, holds_grants));
    }
}

/* No task runs on what a `via` leads to. */
static void walk_grants(Walk *walk, const jslm_allocation *allocation)
{
    jslm_link link;
    for (jslm_cursor cursor = {0}; !walk->failed && jslm_allocation_next_link(allocation, &cursor, &link);)
        check(walk,
              json_object_set_new(walk->linked, link_key(link.request, link.from).text, json_true()) == 0);
    jslm_grant grant, next;
    uint32_t link_depth = UINT32_MAX;
    for (jslm_cursor cursor = {0}; !walk->failed && jslm_allocation_next(allocation, &cursor, &grant);) {
        if (link_depth != UINT32_MAX && grant.depth > link_depth)
            continue;
        while (walk->open_count && walk->open[walk->open_count - 1].depth >= grant.depth)
            walk->open_count--;
        bool is_linked = json_object_size(walk->linked) &&
                         json_object_get(walk->linked, link_key(grant.request, grant.vertex).text);
        link_depth = is_linked ? grant.depth : UINT32_MAX;
        jslm_cursor ahead = cursor;
        if (!is_linked)
            take_grant(walk, &grant,
                       jslm_allocation_next(allocation, &ahead, &next) && next.depth > grant.depth);
    }
}

static int compare(const uint32_t a[3], const uint32_t b[3])
{
    int i = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    return (a[i] > b[i]) - (a[i] < b[i]);
}

static int by_host(const void *left, const void *right)
{
    const Place *a = *(Place *const *)left, *b = *(Place *const *)right;
    return compare((uint32_t[]){a->label, a->host, a->turn}, (uint32_t[]){b->label, b->host, b->turn});
}

static int by_lap(const void *left, const void *right)
{
    const Place *a = *(Place *const *)left, *b = *(Place *const *)right;
    return compare((uint32_t[]){a->label, a->lap, a->turn}, (uint32_t[]){b->label, b->lap, b->turn});
}

/* Tasks go to the nodes in turn and then to each one's slots; or to the slots and then to each one's nodes.
 */
static void number_turns(Walk *walk)
{
    size_t count = walk->place_count;
    Place **order = malloc((count + 1) * sizeof(Place *));
    if (!check(walk, order))
        return;
    for (size_t i = 0; i < count; i++)
        order[i] = walk->places[i];
    qsort(order, count, sizeof(Place *), by_host);
    for (size_t i = 1; i < count; i++)
        if (!order[i]->is_part && order[i]->label == order[i - 1]->label &&
            order[i]->host == order[i - 1]->host)
            order[i]->lap = order[i - 1]->lap + 1;
    qsort(order, count, sizeof(Place *), by_lap);
    for (size_t i = 0; i < count; i++)
        order[i]->turn = i && order[i]->label == order[i - 1]->label ? order[i - 1]->turn + 1 : 0;
    free(order);
}

/* Flux reads a count in 32 bits, so anything above is as good as any other. */
static int64_t capped(double count)
{
    return count > INT32_MAX ? (int64_t)INT32_MAX + 1 : (int64_t)count;
}

static int64_t count_tasks(const json_t *task, const Label *label)
{
    const json_t *count = json_object_get(task, "count"), *per_resource = per_resource_of(task);
    const char *type = text_at(per_resource, "type");
    if (type)
        return capped(json_number_value(json_object_get(per_resource, "count")) *
                      json_number_value(json_object_get(label->amounts, type)));
    return capped(json_number_value(json_object_get(count, "total")) +
                  json_number_value(json_object_get(count, "per_slot")) * (double)label->slots);
}

static void write_kinds(Walk *walk, const json_t *tasks, json_t *kinds, GrantedSlots *slots)
{
    for (size_t i = 0; !walk->failed && i < json_array_size(tasks); i++) {
        const json_t *task = json_array_get(tasks, i);
        const char *name = text_at(task, "slot"), *distribution = text_at(task, "distribution");
        Label *label = label_named(walk, name);
        int64_t count = label && label->slots ? count_tasks(task, label) : 0;
        if (count < 1)
            continue;
        label->tasks += count;
        slots->task_count += count;
        json_t *kind =
            json_pack("{s:I s:s s:I s:b}", "task", (json_int_t)i, "slot", name, "count", (json_int_t)count,
                      "cyclic", distribution && strcmp(distribution, "cyclic") == 0);
        check(walk, json_array_append_new(kinds, kind) == 0 &&
                        json_object_set(json_object_get(slots->part, "slots"), name, label->places) == 0);
    }
}

static void write_places(Walk *walk, jslm_idset *busy_ranks)
{
    for (uint32_t i = 0; !walk->failed && i < walk->place_count; i++) {
        const Place *place = walk->places[i];
        const Label *label = &walk->labels[place->label];
        json_t *entry = json_pack("[I I]", (json_int_t)place->host, (json_int_t)place->turn);
        check(walk, json_array_append_new(label->places, entry) == 0 &&
                        devices_append(&place->devices, entry) &&
                        json_array_append_new(entry, json_integer(place->devices.named_cores)) == 0);
        jslm_vertex_info host;
        if (place->turn < label->tasks &&
            jslm_cluster_vertex(walk->cluster, walk->hosts[place->host].vertex, &host))
            check(walk, jslm_idset_add(busy_ranks, (uint32_t)host.rank, (uint32_t)host.rank) == JSLM_OK);
    }
}

static void write_hosts(Walk *walk, json_t *hosts)
{
    jslm_vertex_info info;
    for (const Host *host = walk->hosts; !walk->failed && host < walk->hosts + walk->host_count; host++) {
        json_t *held = json_array();
        check(walk,
              jslm_cluster_vertex(walk->cluster, host->vertex, &info) &&
                  devices_append(&host->devices, held) &&
                  json_array_append_new(
                      hosts, json_pack("{s:s s:I s:O s:O s:O}", "name", info.name, "rank",
                                       (json_int_t)info.rank, "cores", json_array_get(held, 0), "threads",
                                       json_array_get(held, 1), "gpus", json_array_get(held, 2))) == 0);
        json_decref(held);
    }
}

static void walk_free(Walk *walk)
{
    for (uint32_t i = 0; i < walk->label_count; i++) {
        json_decref(walk->labels[i].amounts);
        json_decref(walk->labels[i].places);
    }
    for (uint32_t i = 0; i < walk->host_count; i++)
        devices_free(&walk->hosts[i].devices);
    for (uint32_t i = 0; i < walk->place_count; i++) {
        devices_free(&walk->places[i]->devices);
        free(walk->places[i]);
    }
    json_decref(walk->indexes);
    json_decref(walk->linked);
    free(walk->labels);
    free(walk->open);
    free(walk->hosts);
    free(walk->places);
    free(walk->host_after);
}

jslm_status granted_slots_find(const jslm_cluster *cluster, const jslm_allocation *allocation,
                               const json_t *tasks, GrantedSlots *slots)
{
    *slots = (GrantedSlots){.part = json_pack("{s:[] s:{} s:[]}", "hosts", "slots", "kinds")};
    Walk walk = {.cluster = cluster,
                 .indexes = json_object(),
                 .labels = calloc(json_array_size(tasks) + 1, sizeof(Label)),
                 .open = calloc(json_array_size(tasks) + 1, sizeof(Open)),
                 .hosts = calloc(jslm_cluster_host_count(cluster) + 1, sizeof(Host)),
                 .host_after = calloc(jslm_cluster_vertex_count(cluster) + 1, sizeof(uint32_t)),
                 .linked = json_object()};
    if (check(&walk, slots->part && walk.indexes && walk.labels && walk.open && walk.hosts &&
                         walk.host_after && walk.linked)) {
        list_labels(&walk, tasks);
        walk_grants(&walk, allocation);
        number_turns(&walk);
        write_kinds(&walk, tasks, json_object_get(slots->part, "kinds"), slots);
        write_places(&walk, &slots->busy_ranks);
        write_hosts(&walk, json_object_get(slots->part, "hosts"));
    }
    walk_free(&walk);
    return walk.failed ? JSLM_NO_MEMORY : JSLM_OK;
}

void granted_slots_free(GrantedSlots *slots)
{
    json_decref(slots->part);
    jslm_idset_free(&slots->busy_ranks);
}
