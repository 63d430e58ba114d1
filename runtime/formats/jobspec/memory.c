/* The reader's memory, and the bounds on what one jobspec may take. */
#include "runtime/formats/jobspec/reader.h"
#include "runtime/util/support.h"
#include "runtime/util/table.h"

enum { BLOCK_SIZE = 16 << 10, FIRST_VALUES = 64, KEPT_VALUES = 4096, MAX_STEPS = 1 << 25, BYTES_A_STEP = 16 };

struct Block {
    Block *previous;
    size_t size;
    uint64_t bytes[];
};

jslf_reader *jslf_reader_new(void)
{
    return calloc(1, sizeof(jslf_reader));
}

void jslf_reader_free(jslf_reader *reader)
{
    if (!reader)
        return;
    reader_reset(reader);
    free(reader->blocks);
    free(reader->values);
    free(reader);
}

static void use_block(Reader *reader, Block *block)
{
    reader->blocks = block;
    reader->free = block ? (char *)block->bytes : NULL;
    reader->end = block ? reader->free + block->size : NULL;
}

void reader_reset(Reader *reader)
{
    Block *block = reader->blocks;
    for (Block *previous; block && (block->previous || block->size > BLOCK_SIZE); block = previous) {
        previous = block->previous;
        free(block);
    }
    use_block(reader, block);
    if (reader->value_capacity > KEPT_VALUES) {
        free(reader->values);
        reader->values = NULL;
        reader->value_capacity = 0;
    }
    reader->value_count = reader->node_count = 0;
    reader->open = JSLM_NONE;
    reader->next = (Value){0};
    reader->steps = reader->expanded = reader->hosts_named = 0;
    reader->jobspec = (jslf_jobspec){.job.api = JSLM_API};
    reader->root = (Node){.multiple = 1};
    reader->labels = NULL;
}

__attribute__((noinline)) static bool add_block(Reader *reader, size_t size)
{
    Block *block = malloc(sizeof *block + size);
    if (!block)
        return cluster_fail_memory(&reader->error);
    *block = (Block){reader->blocks, size};
    use_block(reader, block);
    return true;
}

void *reader_allocate(Reader *reader, size_t size)
{
    size = size / sizeof(uint64_t) * sizeof(uint64_t) + sizeof(uint64_t);
    if (size > (size_t)(reader->end - reader->free) && !add_block(reader, larger(size, BLOCK_SIZE)))
        return NULL;
    reader->free += size;
    return reader->free - size;
}

const char *reader_copy(Reader *reader, const char *text, size_t length)
{
    char *copy = reader_allocate(reader, length + 1);
    if (!copy)
        return NULL;
    copy[length] = '\0';
    return memcpy(copy, text, length);
}

bool reader_grow(Reader *reader, jslm_position position)
{
    if (reader->value_capacity >= JSLF_MAX_JOBSPEC_VALUES)
        return cluster_fail(&reader->error, CLUSTER_TOO_LARGE, position,
                            "the jobspec has more values than the limit of %u", JSLF_MAX_JOBSPEC_VALUES);
    uint32_t capacity = (uint32_t)larger(2 * (uint64_t)reader->value_capacity, FIRST_VALUES);
    Value *values = realloc(reader->values, capacity * sizeof *values);
    if (!values)
        return cluster_fail_memory(&reader->error);
    reader->values = values;
    reader->value_capacity = capacity;
    return true;
}

bool reader_step(Reader *reader, size_t bytes)
{
    reader->steps += 1 + bytes / BYTES_A_STEP;
    if (reader->steps > MAX_STEPS)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, reader->values->position,
                     "checking the jobspec takes more steps than the limit of %d", MAX_STEPS);
    return is_sound(reader);
}

Name *reader_find(Reader *reader, Name **set, const char *text, size_t length, bool adds)
{
    for (uint64_t hash = jslm_hash_bytes(text, length); *set; set = &(*set)->branches[hash & 3], hash >>= 2) {
        bool is_as_long = (*set)->length == length;
        if (is_as_long && memcmp((*set)->text, text, length) == 0)
            return *set;
        if (!reader_step(reader, is_as_long ? length : 0))
            return NULL;
    }
    if (adds && (*set = reader_allocate(reader, sizeof **set)))
        **set = (Name){.text = text, .length = length};
    return *set;
}
