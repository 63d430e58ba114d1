/*
 * Follows a stream of tokens through a JGF document. Tables say which members each kind of object has and
 * what to do with their values; others are skipped. Only the vertex or edge being read is held.
 */
#include "runtime/formats/jgf/jgf.h"

#include <stdlib.h>
#include <strings.h>

#include "runtime/formats/error.h"
#include "runtime/formats/jgf/element.h"
#include "runtime/formats/model/queue_json.h"

/* The objects and arrays that we look into. */
typedef enum {
    IN_FILE,
    IN_DOCUMENT,
    IN_GRAPH,
    IN_GRAPH_METADATA,
    IN_VERTICES,
    IN_VERTEX,
    IN_VERTEX_METADATA,
    IN_PATHS,
    IN_PAIRS,
    IN_PROPERTY_LIST,
    IN_EDGES,
    IN_EDGE,
    IN_EDGE_METADATA,
    PLACE_COUNT,
} Place;

typedef bool Action(JgfReader *reader, const JsonToken *value, int argument);

typedef struct {
    const char *key;      /* NULL stands for every member or item */
    unsigned kinds;       /* of token that the value may be */
    const char *expected; /* the same in words */
    Action *action;       /* NULL ends a table */
    int argument;
} Member;

typedef struct {
    Place place;
    unsigned seen; /* a bit for each of its members */
} Level;

struct JgfReader {
    Graph graph;
    Level levels[PLACE_COUNT]; /* no place lies within itself */
    unsigned depth;
    const Member *member; /* whose value comes next; NULL if that is to be skipped */
    unsigned skipping;    /* open objects and arrays of a skipped value */
    jslm_buffer key;      /* the latest, where any key is allowed */
    JgfElement element;
    JsonCollector queues;
    jslm_position start; /* of the graph, or else the document */
};

/* ---- What to do with a value -------------------------------------------------------------------------- */

static bool append_text(JgfReader *reader, jslm_buffer *buffer, const JsonToken *token)
{
    return (token->is_plain || json_token_check_text(token, reader->graph.error)) &&
           cluster_append(reader->graph.error, buffer, token->text, token->length);
}

static bool fail_value(JgfReader *reader, const JsonToken *value, const char *expected)
{
    const char *quote = value->kind == TOKEN_STRING ? "\"" : "";
    return cluster_fail(reader->graph.error, CLUSTER_INVALID, json_token_position(value),
                        "\"%s\" must be %s, not %s%.*s%s", reader->member->key, expected, quote,
                        value->length < 64 ? (int)value->length : 64, value->text, quote);
}

static bool enter(JgfReader *reader, const JsonToken *value, int place)
{
    if (place == IN_DOCUMENT || place == IN_GRAPH)
        reader->start = json_token_position(value);
    if (place == IN_VERTEX || place == IN_EDGE)
        jgf_element_start(&reader->element, json_token_position(value));
    reader->levels[++reader->depth] = (Level){.place = (Place)place};
    return true;
}

static bool keep_text(JgfReader *reader, const JsonToken *value, int which)
{
    reader->element.texts[which].length = 0;
    return append_text(reader, &reader->element.texts[which], value);
}

static bool keep_number(JgfReader *reader, const JsonToken *value, int which)
{
    int64_t *number = &reader->element.numbers[which];
    if (!json_token_integer(value, number))
        return fail_value(reader, value, "a whole number in plain digits, below 2^63");
    return which != JGF_SIZE || *number >= 1 || fail_value(reader, value, "at least 1");
}

static bool spells(const JsonToken *token, const char *word)
{
    return token->length == strlen(word) && strncasecmp(token->text, word, token->length) == 0;
}

static bool keep_status(JgfReader *reader, const JsonToken *value, int unused)
{
    (void)unused;
    int64_t status = spells(value, "up") ? 0 : 1;
    bool known = spells(value, "up") || spells(value, "down") || json_token_integer(value, &status);
    reader->element.down = status == 1;
    return (known && (status == 0 || status == 1)) || fail_value(reader, value, reader->member->expected);
}

static bool keep_path(JgfReader *reader, const JsonToken *value, int which)
{
    JgfElement *element = &reader->element;
    if (strcmp(reader->key.data, CONTAINMENT) == 0) {
        element->in_containment = true;
        element->has_parent = value->length > 2 && memchr(value->text + 1, '/', value->length - 2);
        return true;
    }
    jslm_buffer *subsystem = &element->texts[which];
    return subsystem->length > 0 ||
           cluster_append(reader->graph.error, subsystem, reader->key.data, reader->key.length);
}

static bool keep_pair(JgfReader *reader, const JsonToken *value, int which)
{
    jslm_buffer *pairs = &reader->element.texts[which];
    return cluster_append(reader->graph.error, pairs, reader->key.data, reader->key.length + 1) &&
           append_text(reader, pairs, value) && cluster_append(reader->graph.error, pairs, "", 1);
}

static bool keep_pair_without_value(JgfReader *reader, const JsonToken *value, int which)
{
    jslm_buffer *pairs = &reader->element.texts[which];
    return append_text(reader, pairs, value) && cluster_append(reader->graph.error, pairs, "\0", 2);
}

static bool enter_properties(JgfReader *reader, const JsonToken *value, int place)
{
    return enter(reader, value, value->kind == TOKEN_OBJECT ? place : IN_PROPERTY_LIST);
}

/* An edge's "name" is its relation or, in older files, an object with its relation in each subsystem. */
static bool keep_edge_name(JgfReader *reader, const JsonToken *value, int which)
{
    return value->kind == TOKEN_OBJECT ? enter(reader, value, IN_PAIRS) : keep_text(reader, value, which);
}

/* Other programs may keep anything there. */
static bool enter_if_object(JgfReader *reader, const JsonToken *value, int place)
{
    reader->skipping = value->kind == TOKEN_ARRAY;
    return value->kind != TOKEN_OBJECT || enter(reader, value, place);
}

static bool collect_queues(JgfReader *reader, const JsonToken *value, int unused)
{
    (void)unused;
    reader->queues.error = reader->graph.error;
    return json_collect(&reader->queues, value);
}

/* ---- The shape of a document -------------------------------------------------------------------------- */

#define OBJECT TOKEN_OBJECT, "an object"
#define ARRAY TOKEN_ARRAY, "an array"
#define STRING TOKEN_STRING, "a string"
#define NUMBER TOKEN_NUMBER, "a number"
#define VERTEX_ID TOKEN_STRING | TOKEN_NUMBER, "a string"
#define SCALAR TOKEN_STRING | TOKEN_NUMBER | TOKEN_BOOLEAN | TOKEN_NULL, "a string, number or boolean"
#define MEMBERS(...) ((const Member[]){__VA_ARGS__, {0}})

/* clang-format off */
static const struct {
    const char *item; /* what to call a value that has no key of its own */
    const Member *members;
} places[PLACE_COUNT] = {
    [IN_FILE] = {"a JGF cluster", MEMBERS({NULL, OBJECT, enter, IN_DOCUMENT})},
    [IN_DOCUMENT] = {NULL, MEMBERS({"graph", OBJECT, enter, IN_GRAPH})},
    [IN_GRAPH] = {NULL, MEMBERS(
        {"nodes", ARRAY, enter, IN_VERTICES},
        {"edges", ARRAY, enter, IN_EDGES},
        {"metadata", ~0U, "anything", enter_if_object, IN_GRAPH_METADATA})},
    [IN_GRAPH_METADATA] = {NULL, MEMBERS({JGF_QUEUES, ARRAY, collect_queues, 0})},
    [IN_VERTICES] = {"a vertex", MEMBERS({NULL, OBJECT, enter, IN_VERTEX})},
    [IN_VERTEX] = {NULL, MEMBERS(
        {"id", VERTEX_ID, keep_text, JGF_KEY},
        {"metadata", OBJECT, enter, IN_VERTEX_METADATA})},
    [IN_VERTEX_METADATA] = {NULL, MEMBERS(
        {"type", STRING, keep_text, JGF_TYPE},
        {"id", NUMBER, keep_number, JGF_ID},
        {"rank", NUMBER, keep_number, JGF_RANK},
        {"paths", OBJECT, enter, IN_PATHS},
        {"name", STRING, keep_text, JGF_NAME},
        {"basename", STRING, keep_text, JGF_BASENAME},
        {"uniq_id", NUMBER, keep_number, JGF_UNIQUE_ID},
        {"size", NUMBER, keep_number, JGF_SIZE},
        {"unit", STRING, keep_text, JGF_UNIT},
        {"status", TOKEN_NUMBER | TOKEN_STRING, "0 (up) or 1 (down)", keep_status, 0},
        {"properties", TOKEN_OBJECT | TOKEN_ARRAY, "an object", enter_properties, IN_PAIRS})},
    [IN_PATHS] = {"a path", MEMBERS({NULL, STRING, keep_path, JGF_SUBSYSTEM})},
    [IN_PAIRS] = {"a property or relation", MEMBERS({NULL, SCALAR, keep_pair, JGF_PAIRS})},
    [IN_PROPERTY_LIST] = {"a property", MEMBERS({NULL, STRING, keep_pair_without_value, JGF_PAIRS})},
    [IN_EDGES] = {"an edge", MEMBERS({NULL, OBJECT, enter, IN_EDGE})},
    [IN_EDGE] = {NULL, MEMBERS(
        {"source", VERTEX_ID, keep_text, JGF_SOURCE},
        {"target", VERTEX_ID, keep_text, JGF_TARGET},
        {"metadata", OBJECT, enter, IN_EDGE_METADATA},
        {"relation", STRING, keep_text, JGF_RELATION})},
    [IN_EDGE_METADATA] = {NULL, MEMBERS(
        {"subsystem", STRING, keep_text, JGF_SUBSYSTEM},
        {"relationship", STRING, keep_text, JGF_RELATION},
        {"name", TOKEN_STRING | TOKEN_OBJECT, "a string or an object", keep_edge_name, JGF_RELATION})},
};
/* clang-format on */

/* ---- Following the tokens ----------------------------------------------------------------------------- */

static bool is_key(const JsonToken *token, const char *key)
{
    size_t same = 0;
    while (same < token->length && key[same] && key[same] == token->text[same])
        same++;
    return same == token->length && !key[same];
}

static bool read_key(JgfReader *reader, const JsonToken *token)
{
    Level *level = &reader->levels[reader->depth];
    const Member *members = places[level->place].members;
    if (!members->key) {
        reader->key.length = 0;
        return append_text(reader, &reader->key, token);
    }
    reader->member = NULL;
    for (unsigned i = 0; members[i].action; i++) {
        if (!is_key(token, members[i].key))
            continue;
        if (level->seen & 1U << i)
            return cluster_fail(reader->graph.error, CLUSTER_INVALID, json_token_position(token),
                                "\"%s\" is given twice in one object", members[i].key);
        level->seen |= 1U << i;
        reader->member = &members[i];
        break;
    }
    return true;
}

static bool read_value(JgfReader *reader, const JsonToken *token)
{
    Place place = reader->levels[reader->depth].place;
    const Member *member = places[place].item ? places[place].members : reader->member;
    if (!member || (member->key && token->kind == TOKEN_NULL)) {
        reader->skipping = (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
        return true;
    }
    if (member->kinds & token->kind)
        return member->action(reader, token, member->argument);
    const char *quote = member->key ? "\"" : "";
    return cluster_fail(reader->graph.error, CLUSTER_INVALID, json_token_position(token),
                        "%s%s%s must be %s, not %s", quote, member->key ? member->key : places[place].item,
                        quote, member->expected, json_token_description(token));
}

static bool leave(JgfReader *reader)
{
    Place place = reader->levels[reader->depth--].place;
    if (place == IN_VERTEX)
        return jgf_element_add_vertex(&reader->element, &reader->graph);
    if (place == IN_EDGE)
        return jgf_element_add_edge(&reader->element, &reader->graph);
    return true;
}

bool jgf_reader_token(void *context, const JsonToken *token)
{
    JgfReader *reader = context;
    if (reader->queues.open)
        return json_collect(&reader->queues, token);
    if (reader->skipping) {
        reader->skipping += (token->kind & (TOKEN_OBJECT | TOKEN_ARRAY)) != 0;
        reader->skipping -= token->kind == TOKEN_END;
        return true;
    }
    if (token->kind == TOKEN_KEY)
        return read_key(reader, token);
    return token->kind == TOKEN_END ? leave(reader) : read_value(reader, token);
}

static JgfReader *new_reader(ClusterError *error)
{
    JgfReader *reader = calloc(1, sizeof *reader);
    if (reader && graph_open(&reader->graph, error))
        return reader;
    free(reader);
    cluster_fail_memory(error);
    return NULL;
}

JgfReader *jgf_reader_of_graph(const JsonToken *opening, ClusterError *error)
{
    JgfReader *reader = new_reader(error);
    if (reader)
        enter(reader, opening, IN_GRAPH);
    return reader;
}

static bool add_queues(Graph *graph, const JsonValue *queues)
{
    jslm_queue queue;
    for (const JsonValue *object = json_value_first(queues); object; object = object->next)
        if (!queue_read_json(object, &queue, graph->error) ||
            !graph_add_queue(graph, &queue, object->position))
            return false;
    return true;
}

jslm_cluster *jgf_reader_finish(JgfReader *reader)
{
    if (reader->graph.ids.count > 0)
        return add_queues(&reader->graph, reader->queues.root) ? graph_finish(&reader->graph) : NULL;
    cluster_fail(reader->graph.error, CLUSTER_INVALID, reader->start,
                 "the graph has no vertices in \"nodes\"");
    return NULL;
}

void jgf_reader_free(JgfReader *reader)
{
    if (!reader)
        return;
    graph_close(&reader->graph);
    jgf_element_free(&reader->element);
    json_collector_free(&reader->queues);
    jslm_buffer_free(&reader->key);
    free(reader);
}

jslm_cluster *jgf_read(Input *input, ClusterError *error)
{
    JgfReader *reader = new_reader(error);
    bool ok = reader && json_stream_read(input, jgf_reader_token, reader, error);
    jslm_cluster *cluster = ok ? jgf_reader_finish(reader) : NULL;
    jgf_reader_free(reader);
    return cluster;
}
