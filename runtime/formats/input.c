/* Chunks of input. Lines are counted as the chunks go by, because a pipe cannot be read again. */
#include "runtime/formats/input.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/formats/error.h"

static bool starts_with(const Input *input, const char *prefix)
{
    size_t length = strlen(prefix);
    return input->chunk_size >= length && memcmp(input->chunk, prefix, length) == 0;
}

static bool is_utf16(const Input *input)
{
    return starts_with(input, "\xff\xfe") || starts_with(input, "\xfe\xff") ||
           (input->chunk_size >= 2 && (input->chunk[0] == '\0') != (input->chunk[1] == '\0'));
}

bool input_open(Input *input, ClusterError *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    input->position = (jslm_position){1, 1};
    if (input->file && !(input->storage = malloc(INPUT_CHUNK_SIZE)))
        return cluster_fail_memory(error);
    if (!input_next_chunk(input, error))
        return false;
    if (starts_with(input, "\x1f\x8b"))
        return cluster_fail(error, CLUSTER_INVALID, input->position,
                            "the file is compressed; gunzip it first");
    if (is_utf16(input))
        return cluster_fail(error, CLUSTER_INVALID, input->position, "the file is UTF-16; save it as UTF-8");
    if (starts_with(input, byte_order_mark)) {
        input->chunk += strlen(byte_order_mark);
        input->chunk_size -= strlen(byte_order_mark);
    }
    return true;
}

/* The next chunk of a file overwrites this one. */
static bool keep_chunk(Input *input, ClusterError *error)
{
    return !input->mark || !input->file ||
           jslm_buffer_append(&input->kept, input->chunk, input->chunk_size) == JSLM_OK ||
           cluster_fail_memory(error);
}

bool input_next_chunk(Input *input, ClusterError *error)
{
    input_position(input, input->chunk_size);
    input->counted = 0;
    if (!keep_chunk(input, error))
        return false;
    if (input->file && input->rest_size == 0) {
        input->chunk = input->storage;
        input->chunk_size = fread(input->storage, 1, INPUT_CHUNK_SIZE, input->file);
        return !ferror(input->file) ||
               cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "%s", strerror(errno));
    }
    input->chunk = input->rest;
    input->chunk_size = input->rest_size < INPUT_CHUNK_SIZE ? input->rest_size : INPUT_CHUNK_SIZE;
    input->rest += input->chunk_size;
    input->rest_size -= input->chunk_size;
    return true;
}

void input_mark(Input *input)
{
    input->mark = input->chunk;
}

bool input_rewind(Input *input, ClusterError *error)
{
    if (!keep_chunk(input, error))
        return false;
    input->rest_size =
        input->file ? input->kept.length : (size_t)(input->rest - input->mark) + input->rest_size;
    input->rest = input->file ? input->kept.data : input->mark;
    input->mark = NULL;
    input->chunk_size = input->counted = 0;
    input->position = (jslm_position){1, 1};
    return input_next_chunk(input, error);
}

static uint32_t count_characters(const char *at, const char *end)
{
    uint32_t characters = (uint32_t)(end - at);
    for (uint64_t word; (size_t)(end - at) >= sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        for (uint64_t continuations = word & ~(word << 1) & 0x8080808080808080U; continuations;
             continuations &= continuations - 1)
            characters--;
    }
    for (; at < end; at++)
        characters -= (*at & 0xc0) == 0x80;
    return characters;
}

jslm_position input_position(Input *input, size_t offset)
{
    if (offset <= input->counted)
        return input->position;
    const char *at = input->chunk + input->counted, *end = input->chunk + offset;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1)
        input->position = (jslm_position){input->position.line + 1, 1};
    input->position.column += count_characters(at, end);
    input->counted = offset;
    return input->position;
}

void input_close(Input *input)
{
    free(input->storage);
    jslm_buffer_free(&input->kept);
}
