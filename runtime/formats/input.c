/* Chunks of input. Lines are counted as the chunks go by, because a pipe cannot be read again. */
#include "runtime/formats/input.h"

#include <errno.h>

#include "runtime/formats/error.h"
#include "runtime/util/support.h"
#include "runtime/util/utf8.h"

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
    *error = (ClusterError){0};
    input->position = (jslm_position){1, 1};
    input->chunk = input->rest ? input->rest : "";
    input->chunk_size = input->file ? input->rest_size : 0;
    if (!input_advance(input, 0, error))
        return false;
    if (starts_with(input, "\x1f\x8b"))
        return cluster_fail(error, CLUSTER_INVALID, input->position,
                            "the file is compressed; gunzip it first");
    if (is_utf16(input))
        return cluster_fail(error, CLUSTER_INVALID, input->position, "the file is UTF-16; save it as UTF-8");
    if (starts_with(input, BYTE_ORDER_MARK)) {
        input->chunk += strlen(BYTE_ORDER_MARK);
        input->chunk_size -= strlen(BYTE_ORDER_MARK);
    }
    return true;
}

static bool read_file(Input *input, size_t wanted, ClusterError *error)
{
    size_t kept = input->since_mark + input->chunk_size;
    bool fits = kept + wanted <= input->capacity;
    char *storage = fits ? input->storage : malloc(2 * kept + wanted);
    if (!storage)
        return cluster_fail_memory(error);
    memmove(storage, input->chunk - input->since_mark, kept);
    if (!fits) {
        free(input->storage);
        input->storage = storage;
        input->capacity = 2 * kept + wanted;
    }
    input->chunk = input->storage + input->since_mark;
    input->chunk_size += fread(input->storage + kept, 1, wanted, input->file);
    return !ferror(input->file) || cluster_fail(error, CLUSTER_UNREADABLE, NOWHERE, "%s", strerror(errno));
}

bool input_advance(Input *input, size_t used, ClusterError *error)
{
    input_position(input, used);
    input->counted = 0;
    input->chunk += used;
    input->chunk_size -= used;
    if (input->is_marked)
        input->since_mark += used;
    /* What is left at least doubles, so a long token is not scanned once for each chunk. */
    size_t wanted = larger(INPUT_CHUNK_SIZE, input->chunk_size);
    if (input->file)
        return read_file(input, wanted, error);
    wanted = smaller(wanted, input->rest_size);
    input->chunk_size += wanted;
    input->rest += wanted;
    input->rest_size -= wanted;
    return true;
}

bool input_read_all(Input *input, const char *format, int most_mebibytes, jslm_buffer *text,
                    ClusterError *error)
{
    jslm_position start = input->position;
    do {
        if (text->length + input->chunk_size > (size_t)most_mebibytes << 20)
            return cluster_fail(error, CLUSTER_TOO_LARGE, start, "the %s is longer than the limit of %d MiB",
                                format, most_mebibytes);
        if (!cluster_append(error, text, input->chunk, input->chunk_size) ||
            !input_advance(input, input->chunk_size, error))
            return false;
    } while (input->chunk_size > 0);
    return true;
}

void input_rewind(Input *input)
{
    input->chunk -= input->since_mark;
    input->chunk_size += input->since_mark;
    input->is_marked = false;
    input->since_mark = input->counted = 0;
    input->position = (jslm_position){1, 1};
}

uint32_t input_count_characters(const char *at, const char *end)
{
    uint32_t characters = (uint32_t)(end - at);
    for (uint64_t word; (size_t)(end - at) >= sizeof word; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        for (uint64_t continuations = word & ~(word << 1) & 0x8080808080808080U; continuations;
             continuations &= continuations - 1)
            characters--;
    }
    for (; at < end; at++)
        characters -= utf8_is_continuation(*at);
    return characters;
}

jslm_position input_position(Input *input, size_t offset)
{
    if (offset <= input->counted)
        return input->position;
    const char *at = input->chunk + input->counted, *end = input->chunk + offset;
    for (const char *newline; (newline = memchr(at, '\n', (size_t)(end - at))); at = newline + 1)
        input->position = (jslm_position){input->position.line + 1, 1};
    input->position.column += input_count_characters(at, end);
    input->counted = offset;
    return input->position;
}

void input_close(Input *input)
{
    free(input->storage);
}
