/* The pieces of a JSON document, written one after another. */
#ifndef JSL_FORMATS_JSON_OUT_H
#define JSL_FORMATS_JSON_OUT_H

#include "runtime/util/writer.h"

static inline void json_out_number(Writer *out, int64_t number)
{
    if (number < 0)
        write_text(out, "-");
    jslm_write_number(out, number < 0 ? -(uint64_t)number : (uint64_t)number, 0);
}

static inline void json_out_string(Writer *out, const char *text)
{
    jslm_write_json_string(out, text, strlen(text), ESCAPE_IN_HEX);
}

/* Without quotes. */
static inline void json_out_ids(Writer *out, const jslm_idset *set)
{
    writer_check(out, jslm_idset_format(set, out->buffer) == JSLM_OK);
}

static inline void json_out_idset(Writer *out, const jslm_idset *set)
{
    write_text(out, "\"");
    json_out_ids(out, set);
    write_text(out, "\"");
}

/* A comma, unless an array or object has just been opened. */
static inline void json_out_separate(Writer *out)
{
    if (!out->failed && !strchr("[{", out->buffer->data[out->buffer->length - 1]))
        write_text(out, ",");
}

/* Starts a member of an object. */
static inline void json_out_key(Writer *out, const char *key)
{
    json_out_separate(out);
    json_out_string(out, key);
    write_text(out, ":");
}

static inline void json_out_string_member(Writer *out, const char *key, const char *text)
{
    json_out_key(out, key);
    json_out_string(out, text);
}

static inline void json_out_number_member(Writer *out, const char *key, int64_t number)
{
    json_out_key(out, key);
    json_out_number(out, number);
}

static inline void json_out_idset_member(Writer *out, const char *key, const jslm_idset *set)
{
    json_out_key(out, key);
    json_out_idset(out, set);
}

/* The member "nodelist": an array of one hostlist, or of none. */
static inline void json_out_nodelist(Writer *out, const char *const *names, size_t count)
{
    jslm_buffer hostlist = {0};
    json_out_key(out, "nodelist");
    write_text(out, "[");
    if (count > 0 && writer_check(out, jslm_hostlist_format(names, count, &hostlist) == JSLM_OK))
        json_out_string(out, hostlist.data);
    write_text(out, "]");
    jslm_buffer_free(&hostlist);
}

/* A member with an object of the vertex's attributes, of which there is at least one. */
static inline void json_out_attributes(Writer *out, const char *key, const jslm_cluster *cluster,
                                       uint32_t vertex)
{
    json_out_key(out, key);
    write_text(out, "{");
    jslm_attribute attribute;
    for (uint32_t i = 0; jslm_cluster_attribute(cluster, vertex, i, &attribute); i++)
        json_out_string_member(out, attribute.key, attribute.value);
    write_text(out, "}");
}

#endif
