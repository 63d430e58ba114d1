#include "runtime/util/intern.h"

static uint32_t find_hashed(const Strings *strings, const char *text, uint64_t hash)
{
    uint32_t probe = 0;
    uint32_t offset = jslm_table_next(&strings->index, hash, &probe);
    while (offset != JSLM_NONE && strcmp(string_at(strings, offset), text) != 0)
        offset = jslm_table_next(&strings->index, hash, &probe);
    return offset;
}

uint32_t jslm_find_string(const Strings *strings, const char *text)
{
    return *text ? find_hashed(strings, text, jslm_hash_bytes(text, strlen(text))) : 0;
}

uint32_t jslm_intern(Strings *strings, const char *text)
{
    if (!text || !*text)
        return 0;
    size_t length = strlen(text);
    uint64_t hash = jslm_hash_bytes(text, length);
    uint32_t known = find_hashed(strings, text, hash);
    if (known != JSLM_NONE)
        return known;

    size_t offset = larger(strings->text.length, 1);
    if (offset + length >= JSLM_NONE - 1 || !buffer_reserve(&strings->text, length + 2) ||
        !jslm_table_add(&strings->index, hash, (uint32_t)offset))
        return JSLM_NONE;
    strings->text.data[0] = '\0';
    memcpy(strings->text.data + offset, text, length + 1);
    strings->text.length = offset + length + 1;
    return (uint32_t)offset;
}

bool jslm_copy_strings(Strings *copy, const Strings *strings)
{
    *copy = (Strings){.index = strings->index};
    copy->index.entries = new_array(strings->index.capacity, sizeof(TableEntry));
    if (!copy->index.entries)
        return false;
    if (strings->index.capacity)
        memcpy(copy->index.entries, strings->index.entries, strings->index.capacity * sizeof(TableEntry));
    return buffer_append(&copy->text, strings->text.data, strings->text.length);
}

void jslm_free_strings(Strings *strings)
{
    jslm_buffer_free(&strings->text);
    free(strings->index.entries);
}
