/* Reads an Rv2 stream: the first object makes the vertices, and each later one adds to them. */
#include <string.h>

#include "runtime/formats/rv2.h"
#include "runtime/formats/rv2_reader.h"

typedef struct {
    Rv2Reader reader;
    const Input *input;
    jslm_cluster *cluster;
} Stream;

static bool read_header(Rv2Reader *reader, const JsonValue *object, const char *type)
{
    ClusterError *error = reader->error;
    reader->header = object;
    if (strcmp(type, "R") != 0)
        return RV2_FAIL(error, object, "the first object of Rv2 must have the type \"R\", not \"%.64s\"",
                        type);
    const JsonValue *version = rv2_required(object, "version", TOKEN_NUMBER, error);
    int64_t number;
    if (version && !(json_value_integer(version, &number) && number == 2))
        return RV2_FAIL(error, version, "this is version %.32s of R; only 1 and 2 are known", version->text);
    const JsonValue *resources = rv2_required(object, "resources", TOKEN_OBJECT | TOKEN_ARRAY, error);
    return version && resources && rv2_read_entries(reader, resources) && rv2_expand(reader) &&
           rv2_read_hosts(reader);
}

static bool finish(Stream *stream)
{
    Rv2Reader *reader = &stream->reader;
    if (!reader->header)
        return cluster_fail(reader->error, CLUSTER_INVALID, stream->input->position,
                            "the stream holds no object");
    if (!rv2_finish_edges(reader))
        return false;
    jslm_error cause = {.vertex = JSLM_NONE};
    jslm_status status = jslm_builder_finish(reader->builder, &stream->cluster, &cause);
    bool blames_vertex = cause.vertex < RECORD_COUNT(reader->vertices, Rv2Vertex);
    return rv2_accepted(status, &cause,
                        blames_vertex ? rv2_vertex(reader, cause.vertex)->entry->source : reader->header,
                        reader->error);
}

static bool read_object(void *context, const JsonValue *object)
{
    Stream *stream = context;
    Rv2Reader *reader = &stream->reader;
    if (!object)
        return finish(stream);
    if (object->kind != TOKEN_OBJECT)
        return RV2_FAIL(reader->error, object, "Rv2 is a stream of objects, and this is none");
    const JsonValue *type = rv2_required(object, "type", TOKEN_STRING, reader->error);
    if (!type)
        return false;
    if (!reader->header)
        return read_header(reader, object, type->text);
    if (strcmp(type->text, "edge") == 0)
        return rv2_add_edge(reader, object);
    if (strcmp(type->text, "attribute") == 0)
        return rv2_add_attribute(reader, object);
    return strcmp(type->text, "R") != 0 ||
           RV2_FAIL(reader->error, object,
                    "a second \"R\" starts here; a file holds one cluster or allocation");
}

static void close_reader(Rv2Reader *reader)
{
    jslm_builder_free(reader->builder);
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
    jslm_buffer_free(&reader->host_of_name);
    jslm_buffer_free(&reader->edges);
    jslm_buffer_free(&reader->by_id);
    free(reader->first_child);
    free(reader->next_sibling);
}

jslm_cluster *rv2_read(Input *input, ClusterError *error)
{
    *error = (ClusterError){0};
    Stream stream = {.reader = {.error = error, .builder = jslm_builder_new()}, .input = input};
    if (stream.reader.builder)
        rv2_each_object(input, read_object, &stream, error);
    else
        cluster_fail_memory(error);
    close_reader(&stream.reader);
    return stream.cluster;
}
