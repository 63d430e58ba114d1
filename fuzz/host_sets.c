/*
 * One text as an idset (RFC 22), a hostlist (RFC 29) and a constraint (RFC 35, or RFC 31 if it is JSON). Each
 * agrees with a plain model, and reads back once written. A constraint leaves a job just the model's hosts.
 */
#include <ctype.h>

#include "compiler/import/jobspec/jobspec.h"
#include "compiler/syntax/constraint.h"
#include "fuzz/long_range.h"
#include "fuzz/matching.h"

enum { HOSTS = 8, MOST_NAMES = 500 };

/* ---- Idsets ------------------------------------------------------------------------------------------- */

static bool model_id(const char **at, uint64_t *id)
{
    if (!isdigit((unsigned char)**at) || (**at == '0' && isdigit((unsigned char)(*at)[1])))
        return false;
    *id = strtoull(*at, (char **)at, 10);
    return *id <= UINT32_MAX;
}

/* How many members the text has, or -1 if it is no idset; and whether `id` is one. */
static int64_t model_idset(const char *text, uint64_t id, bool *has_id)
{
    bool is_bracketed = *text == '[';
    const char *at = text + is_bracketed;
    int64_t count = 0;
    *has_id = false;
    for (uint64_t first, last, least = 0; !same_text(at, is_bracketed ? "]" : ""); least = last + 1) {
        if ((count && *at++ != ',') || !model_id(&at, &first))
            return -1;
        last = first;
        bool is_range = *at == '-';
        at += is_range;
        if ((is_range && !model_id(&at, &last)) || first < least || last < first)
            return -1;
        count += (int64_t)(last - first) + 1;
        *has_id |= first <= id && id <= last;
    }
    return count;
}

static void require_written_idset(const jslm_idset *set)
{
    jslm_buffer text = {0};
    jslm_idset again;
    REQUIRE(jslm_idset_format(set, &text) == JSLM_OK);
    REQUIRE(jslm_idset_parse(text.length ? text.data : "", &again, NULL) == JSLM_OK);
    REQUIRE(again.range_count == set->range_count);
    REQUIRE(!set->range_count || !memcmp(again.ranges, set->ranges, set->range_count * sizeof *set->ranges));
    jslm_idset_free(&again);
    jslm_buffer_free(&text);
}

static void check_idset(const char *text)
{
    bool has_id;
    int64_t count = model_idset(text, 0, &has_id);
    jslm_idset set;
    jslm_error error;
    if (jslm_idset_parse(text, &set, &error) != JSLM_OK) {
        REQUIRE((count < 0 || count > JSLM_MAX_MEMBERS) && error.message[0]);
        return;
    }
    REQUIRE(count == (int64_t)jslm_idset_count(&set) && count <= JSLM_MAX_MEMBERS);
    for (size_t r = 0; r < set.range_count; r++) {
        const jslm_id_range *range = &set.ranges[r];
        const uint32_t edges[] = {range->first - 1, range->first, range->last, range->last + 1};
        for (size_t i = 0; i < LENGTH_OF(edges); i++) {
            model_idset(text, edges[i], &has_id);
            REQUIRE(has_id == jslm_idset_contains(&set, edges[i]));
        }
    }
    require_written_idset(&set);
    jslm_idset_free(&set);
}

/* Each byte is a short range, so they come in any order and overlap. */
static void check_adding(const uint8_t *data, size_t size)
{
    jslm_idset set = {0};
    uint64_t members = 0;
    for (size_t i = 0; i < size && i < 16; i++) {
        uint32_t first = data[i] % 60, length = data[i] / 64 + 1;
        REQUIRE(jslm_idset_add(&set, first, first + length - 1) == JSLM_OK);
        members |= ((1ULL << length) - 1) << first;
    }
    for (uint32_t id = 0; id < 64; id++)
        REQUIRE(jslm_idset_contains(&set, id) == (members >> id & 1));
    require_written_idset(&set);
    jslm_idset_free(&set);
}

/* ---- Hostlists ---------------------------------------------------------------------------------------- */

typedef struct {
    Arena *arena;
    Strings names;
} Gathered;

static jslm_status gather(void *context, const char *name)
{
    Gathered *gathered = context;
    PUSH(gathered->arena, gathered->names, arena_strdup(gathered->arena, name));
    return gathered->names.count > MOST_NAMES ? JSLM_TOO_LARGE : JSLM_OK;
}

/* False if it is no hostlist, or too long to be worth expanding. */
static bool expand(Arena *arena, const char *hostlist, Strings *names)
{
    Gathered gathered = {.arena = arena};
    bool is_whole = jslm_hostlist_each(hostlist, gather, &gathered, NULL) == JSLM_OK;
    *names = gathered.names;
    return is_whole;
}

static void check_hostlist(Arena *arena, const char *text)
{
    Strings names, again;
    size_t count;
    jslm_error error;
    bool is_whole = expand(arena, text, &names);
    if (jslm_hostlist_count(text, &count, &error) != JSLM_OK) {
        REQUIRE(!is_whole && !names.count && error.message[0]);
        return;
    }
    REQUIRE(is_whole ? count == names.count : count > MOST_NAMES);
    if (!is_whole || !count)
        return;
    jslm_buffer written = {0};
    REQUIRE(jslm_hostlist_format(names.items, count, &written) == JSLM_OK);
    REQUIRE(expand(arena, written.data, &again) && again.count == count);
    for (size_t i = 0; i < count; i++)
        REQUIRE(same_text(names.items[i], again.items[i]));
    jslm_buffer_free(&written);
}

/* ---- Constraints -------------------------------------------------------------------------------------- */

/* Host nR has rank R, and the properties that the bits of R pick. */
static const char *const properties[] = {"a", "b", "ssd"};

static jslm_cluster *build_hosts(void)
{
    jslm_builder *builder = jslm_builder_new();
    for (uint32_t rank = 0, node; rank < HOSTS; rank++) {
        jslm_vertex vertex = {
            .type = "node", .name = (char[]){'n', (char)('0' + rank), 0}, .id = -1, .rank = rank};
        REQUIRE(jslm_builder_add_vertex(builder, &vertex, &node, NULL) == JSLM_OK);
        for (size_t i = 0; i < LENGTH_OF(properties); i++)
            REQUIRE(!(rank >> i & 1) ||
                    jslm_builder_set_attribute(builder, node, properties[i], "", NULL) == JSLM_OK);
    }
    jslm_cluster *cluster;
    REQUIRE(jslm_builder_finish(builder, &cluster, NULL) == JSLM_OK);
    jslm_builder_free(builder);
    return cluster;
}

/* `KEY=VALUE` asks for an attribute, and a property is one whose value is empty. */
static bool has_property(const char *name, unsigned rank)
{
    for (size_t i = 0; i < LENGTH_OF(properties); i++)
        if (starts_with(name, properties[i]) &&
            (!name[strlen(properties[i])] || same_text(name + strlen(properties[i]), "=")))
            return rank >> i & 1;
    return false;
}

static jslm_status mark_host(void *hosts, const char *name)
{
    if (name[0] == 'n' && name[1] >= '0' && name[1] < '0' + HOSTS && !name[2])
        *(uint8_t *)hosts |= 1U << (name[1] - '0');
    return JSLM_OK;
}

/* These give a bit for each host. */
static uint8_t hosts_of_term(const char *kind, const char *value)
{
    uint8_t hosts = 0;
    if (same_text(kind, "hostlist")) {
        REQUIRE(jslm_hostlist_each(value, mark_host, &hosts, NULL) == JSLM_OK);
        return hosts;
    }
    for (unsigned rank = 0; rank < HOSTS; rank++) {
        bool passes = has_property(value + (*value == '^'), rank) != (*value == '^');
        REQUIRE(same_text(kind, "properties") || model_idset(value, rank, &passes) >= 0);
        hosts |= passes << rank;
    }
    return hosts;
}

static uint8_t hosts_allowed(json_t *constraint)
{
    uint8_t allowed = UINT8_MAX;
    const char *kind;
    json_t *operands;
    json_object_foreach(constraint, kind, operands)
    {
        uint8_t all = UINT8_MAX, any = same_text(kind, "or") && !json_array_size(operands) ? UINT8_MAX : 0;
        for (size_t i = 0; i < json_array_size(operands); i++) {
            json_t *operand = json_array_get(operands, i);
            const char *value = json_string_value(operand);
            uint8_t hosts = value ? hosts_of_term(kind, value) : hosts_allowed(operand);
            all &= hosts;
            any |= hosts;
        }
        bool needs_all = same_text(kind, "and") || same_text(kind, "properties");
        allowed &= needs_all ? all : same_text(kind, "not") ? ~all : any;
    }
    return allowed;
}

static uint8_t hosts_granted(const Job *job, Arena *arena)
{
    static jslm_cluster *cluster;
    if (!cluster)
        cluster = build_hosts();
    jslm_binding *binding = bind_job(cluster, job, arena);
    jslm_state *state = jslm_state_new(cluster);
    jslm_workspace *workspace = jslm_workspace_new(cluster);
    jslm_result result;
    REQUIRE(binding && jslm_match(state, binding, workspace, NULL, &result, NULL) == JSLM_OK);
    REQUIRE(result.verdict == JSLM_ALLOCATED || result.verdict == JSLM_NEVER);
    uint8_t hosts = 0;
    jslm_grant grant;
    jslm_vertex_info host;
    for (jslm_cursor cursor = {0};
         result.allocation && jslm_allocation_next(result.allocation, &cursor, &grant);)
        if (!grant.slot && jslm_cluster_vertex(cluster, grant.vertex, &host))
            hosts |= 1U << host.rank;
    jslm_workspace_free(workspace);
    jslm_state_free(state);
    jslm_binding_free(binding);
    return hosts;
}

/* Asks for every node that the constraint allows. False if a jobspec may not hold it. */
static bool check_match(Arena *arena, json_t *constraint)
{
    Text jobspec = {0};
    text_add(&jobspec, "{\"version\": 2, \"resources\": [{\"type\": \"slot\", \"label\": \"s\", \"count\": "
                       "{\"min\": 1}, \"with\": [{\"type\": \"node\", \"count\": 1}]}], \"tasks\": "
                       "[{\"command\": [\"a\"], \"slot\": \"s\", \"count\": {\"per_slot\": 1}}], "
                       "\"attributes\": {\"system\": {\"duration\": 0, \"constraints\": ");
    text_add_json(&jobspec, constraint, JSON_ONE_LINE);
    text_add(&jobspec, "}}}");
    const char *text = text_finish(&jobspec, arena);
    Diagnostics diagnostics = {.arena = arena};
    const Program *program =
        import_json_jobspecs(source_new(arena, "fuzz", text, strlen(text)), &diagnostics);
    if (!diagnostics.errors)
        REQUIRE(hosts_granted(program->jobs.items[0], arena) == hosts_allowed(constraint));
    return !diagnostics.errors;
}

static void check_constraint(Arena *arena, const char *text)
{
    json_t *constraint = *text == '{' ? json_loads(text, 0, NULL) : NULL;
    if (constraint) {
        check_match(arena, json_owned_by(arena, constraint));
        return;
    }
    const char *fault;
    constraint = constraint_parse(arena, text, &fault);
    REQUIRE(constraint ? !fault : fault && *fault);
    if (!constraint)
        return;
    REQUIRE(check_match(arena, constraint));
    json_t *negation = constraint_parse(arena, arena_printf(arena, "not (%s)", text), &fault);
    REQUIRE(negation ? json_equal(json_array_get(json_object_get(negation, "not"), 0), constraint)
                     : strstr(fault, "nesting") != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena arena = {0};
    const char *text = arena_strndup(&arena, (const char *)data, size);
    check_idset(text);
    check_adding(data, size);
    check_hostlist(&arena, text);
    if (utf8_valid_prefix(text, size) == size && !has_long_range(data, size, 5))
        check_constraint(&arena, text);
    arena_free(&arena);
    return 0;
}
