/* Reads an Rv2 stream: the first object makes the vertices, and each later one adds to them. */
#include "runtime/formats/rv2/reader.h"
#include "runtime/formats/rv2/rv2.h"

/* Each level of a tree is an object and an array, and slots may double the levels. */
enum { MAX_JSON_DEPTH = 4 * JSLM_MAX_DEPTH + 8 };

typedef struct {
    Rv2Reader reader;
    JsonCollector header, later; /* the first object lasts throughout */
    bool in_array;
} Stream;

static bool read_header(Rv2Reader *reader, const JsonValue *object, const char *type)
{
    ClusterError *error = reader->error;
    reader->header = object;
    if (strcmp(type, "R") != 0)
        return JSON_FAIL(error, object, "the first object of Rv2 must have the type \"R\", not \"%.64s\"",
                         type);
    const JsonValue *version = json_value_required(object, "version", TOKEN_NUMBER, error);
    int64_t number;
    if (version && !(json_value_integer(version, &number) && number == 2))
        return JSON_FAIL(error, version, "this is version %.32s of R; only 1 and 2 are known", version->text);
    const JsonValue *resources = json_value_required(object, "resources", TOKEN_OBJECT | TOKEN_ARRAY, error);
    return version && resources && rv2_read_entries(reader, resources) && rv2_expand(reader) &&
           rv2_read_hosts(reader);
}

static bool read_object(Rv2Reader *reader, const JsonValue *object)
{
    if (object->kind != TOKEN_OBJECT)
        return JSON_FAIL(reader->error, object, "Rv2 is a stream of objects, and this is none");
    const JsonValue *type = json_value_required(object, "type", TOKEN_STRING, reader->error);
    if (!type)
        return false;
    if (!reader->header)
        return read_header(reader, object, type->text);
    if (strcmp(type->text, "edge") == 0)
        return rv2_add_edge(reader, object);
    if (strcmp(type->text, "attribute") == 0)
        return rv2_add_attribute(reader, object);
    if (strcmp(type->text, "queue") == 0)
        return rv2_add_queue(reader, object);
    return strcmp(type->text, "R") != 0 ||
           JSON_FAIL(reader->error, object,
                     "a second \"R\" starts here; a file holds one cluster or allocation");
}

/* Gathers each value of the stream, or of the array that holds it, and reads it. */
static bool read_token(void *context, const JsonToken *token)
{
    Stream *stream = context;
    JsonCollector *collector = stream->reader.header ? &stream->later : &stream->header;
    if (!collector->open && token->kind == (stream->in_array ? TOKEN_END : TOKEN_ARRAY)) {
        stream->in_array = !stream->in_array;
        return true;
    }
    if (!json_collect(collector, token))
        return false;
    if (collector->open)
        return true;
    bool ok = read_object(&stream->reader, collector->root);
    json_collector_free(&stream->later);
    stream->later = (JsonCollector){.error = stream->reader.error};
    return ok;
}

static jslm_cluster *finish(Rv2Reader *reader, jslm_position end)
{
    if (!reader->header) {
        cluster_fail(reader->error, CLUSTER_INVALID, end, "the stream holds no object");
        return NULL;
    }
    jslm_cluster *cluster = NULL;
    jslm_error cause = {.vertex = JSLM_NONE};
    if (!rv2_finish_edges(reader) ||
        jslm_builder_finish(reader->assembly.builder, &cluster, &cause) == JSLM_OK)
        return cluster;
    bool blames_vertex = cause.vertex < RECORD_COUNT(reader->vertices, Rv2Vertex);
    const JsonValue *place = blames_vertex ? rv2_vertex(reader, cause.vertex)->entry->source : reader->header;
    cluster_accepted(reader->error, cause.status, &cause, place->position);
    return NULL;
}

static void close_reader(Rv2Reader *reader)
{
    assembly_close(&reader->assembly);
    rv2_free_entries(reader->top.first_child);
    name_table_free(&reader->types);
    name_table_free(&reader->host_names);
    name_table_free(&reader->subsystems);
    jslm_buffer_free(&reader->vertices);
    jslm_buffer_free(&reader->replicas);
    jslm_buffer_free(&reader->tree_order);
    jslm_buffer_free(&reader->rosters[RV2_NODES]);
    jslm_buffer_free(&reader->rosters[RV2_OTHER_HOSTS]);
    jslm_buffer_free(&reader->hosts);
    jslm_buffer_free(&reader->edges);
    jslm_buffer_free(&reader->by_id);
    free(reader->first_child);
    free(reader->next_sibling);
}

jslm_cluster *rv2_read(Input *input, ClusterError *error)
{
    Stream stream = {.reader.error = error, .header.error = error};
    JsonLimits limits = {.depth = MAX_JSON_DEPTH, .length = JSON_STREAM_MAX_STRING};
    bool ok = assembly_open(&stream.reader.assembly, NOWHERE, error) &&
              json_stream_read_all(input, limits, read_token, &stream, error);
    jslm_cluster *cluster = ok ? finish(&stream.reader, input->position) : NULL;
    close_reader(&stream.reader);
    json_collector_free(&stream.later);
    json_collector_free(&stream.header);
    return cluster;
}
