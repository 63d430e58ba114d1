#include "runtime/flux/values.h"

#include "runtime/formats/base64.h"
#include "runtime/util/support.h"

int64_t milliseconds_of(double seconds)
{
    return !(seconds > 0) ? 0 : seconds >= 1e15 ? JSLM_FOREVER : (int64_t)(seconds * 2000 + 1) / 2;
}

static void write_string(Writer *out, const char *text)
{
    jslm_write_json_string(out, text, strlen(text), ESCAPE_READABLY);
}

void out_text(Writer *out, const char *key, const char *text)
{
    if (!text)
        return;
    json_out_key(out, key);
    write_string(out, text);
}

void out_time(Writer *out, const char *key, int64_t milliseconds)
{
    if (milliseconds <= 0 || milliseconds == JSLM_FOREVER)
        return;
    json_out_number_member(out, key, milliseconds / 1000);
    write_text(out, ".");
    jslm_write_number(out, (uint64_t)milliseconds % 1000, 3);
}

void out_bytes(Writer *out, const char *key, const void *bytes, size_t size)
{
    json_out_key(out, key);
    write_text(out, "\"");
    char *text = buffer_push(out->buffer, base64_length(size));
    if (writer_check(out, text != NULL))
        base64_write(bytes, size, text);
    write_text(out, "\"");
}

void out_allocation(Writer *out, const char *key, const jslm_allocation *allocation)
{
    jslm_buffer bytes = {0};
    if (allocation && writer_check(out, jslm_allocation_encode(allocation, &bytes) == JSLM_OK))
        out_bytes(out, key, bytes.data, bytes.length);
    jslm_buffer_free(&bytes);
}

void out_names(Writer *out, const char *key, Names names)
{
    out_json(out, key, "[");
    for (uint32_t i = 0; i < names.count; i++) {
        json_out_separate(out);
        write_string(out, names.items[i]);
    }
    write_text(out, "]");
}

void out_json(Writer *out, const char *key, const char *json)
{
    json_out_key(out, key);
    write_text(out, json);
}

bool read_bytes(const char *text, jslm_buffer *bytes)
{
    size_t length = text ? strlen(text) : 0;
    return text && buffer_reserve(bytes, base64_most_bytes(length)) &&
           base64_read(text, length, (unsigned char *)bytes->data, &bytes->length);
}

jslm_status read_allocation(const char *text, const jslm_cluster *cluster, jslm_allocation **allocation)
{
    jslm_buffer bytes = {0};
    if (text && !buffer_reserve(&bytes, base64_most_bytes(strlen(text))))
        return JSLM_NO_MEMORY;
    jslm_status status = read_bytes(text, &bytes)
                             ? jslm_allocation_decode(cluster, bytes.data, bytes.length, allocation, NULL)
                             : JSLM_INVALID;
    jslm_buffer_free(&bytes);
    return status == JSLM_OK || status == JSLM_NO_MEMORY ? status : JSLM_INVALID;
}

bool read_names(const json_t *array, Names *names)
{
    *names = (Names){(const char **)new_array(json_array_size(array), sizeof(char *)), 0};
    if (!names->items || (array && !json_is_array(array) && !json_is_null(array)))
        return false;
    for (; names->count < json_array_size(array); names->count++)
        if (!(names->items[names->count] = json_string_value(json_array_get(array, names->count))))
            return false;
    return true;
}

static bool add_ranks(const char *text, jslm_idset *ranks)
{
    jslm_idset more = {0};
    bool ok = text && jslm_idset_parse(text, &more, NULL) == JSLM_OK;
    for (size_t i = 0; ok && i < more.range_count; i++)
        ok = jslm_idset_add(ranks, more.ranges[i].first, more.ranges[i].last) == JSLM_OK;
    jslm_idset_free(&more);
    return ok;
}

bool read_ranks(const json_t *r, bool only_coreless, jslm_idset *ranks)
{
    const json_t *entries = json_object_get(json_object_get(r, "execution"), "R_lite");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        const char *cores = string_in(json_object_get(entry, "children"), "core");
        if (!(only_coreless && cores && *cores) && !add_ranks(string_in(entry, "rank"), ranks))
            return false;
    }
    return json_is_array(entries);
}
