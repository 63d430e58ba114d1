/*
 * The parts of the jobspec reader. One pass over the text lays a jobspec's values out in a flat list, since
 * its keys may come in any order. The job is then read from that list. All memory is used again for the next.
 *
 * The first fault is kept and later ones are ignored, so most functions just go on, with nothing for a
 * result.
 */
#ifndef JSL_FORMATS_JOBSPEC_READER_H
#define JSL_FORMATS_JOBSPEC_READER_H

#include "runtime/formats/error.h"
#include "runtime/formats/jobspec/jobspec.h"
#include "runtime/formats/jobspec/rules.h"
#include "runtime/formats/json/stream.h"

/* The members of an object or a list follow it, each with its own. No text ends with a NUL. */
typedef struct {
    const char *key, *text; /* the key is NULL outside objects */
    uint32_t key_length;
    uint32_t length; /* of the text, or how many members it has */
    uint32_t size;   /* how many values it is, with all in it; while it is open, the index of its parent */
    JsonTokenKind kind;
    jslm_position key_position, position;
} Value;

#define EACH_VALUE(name, container)                                                                          \
    for (const Value *name = (container) + 1; name < (container) + (container)->size; name += name->size)

/* A set of names. It branches on their hashes, so it never has to grow. */
typedef struct Name {
    struct Name *branches[4];
    const char *text;
    size_t length;
    struct Node *node;
} Name;

/* A request, while its children may still change. */
typedef struct Node {
    jslm_request request;
    struct Node *parent, *first, *last, *next;
    uint64_t multiple;    /* its least count, with those above multiplied in */
    uint32_t alternative; /* 1 for the first xor_slot of a list, 2 ...; else 0 */
    uint32_t depth;
} Node;

typedef struct Block Block;

struct jslf_reader {
    ClusterError error;
    Value *values;
    uint32_t value_count, value_capacity;
    uint32_t open;     /* the innermost object or list that has not ended, or JSLM_NONE */
    Value next;        /* holds the latest key */
    Block *blocks;     /* the memory for all else */
    char *free, *end;  /* of the latest block */
    uint64_t steps;    /* of searching, which could else take the square of the text's size */
    uint64_t expanded; /* the numbers in lists of counts */
    uint64_t hosts_named;

    jslf_jobspec jobspec;
    bool is_version_1; /* and in none of the later forms */
    Node root;
    uint32_t node_count;
    Name *labels;
};

typedef jslf_reader Reader;

static inline bool is_sound(const Reader *reader)
{
    return cluster_ok(&reader->error);
}

/* ---- memory.c ----------------------------------------------------------------------------------------- */

/* It lasts until the next jobspec, and is not zeroed. NULL when out of memory, which is a fault. */
void *reader_allocate(Reader *reader, size_t size);
/* With a NUL after it. NULL likewise. */
const char *reader_copy(Reader *reader, const char *text, size_t length);
/* Makes room for another value, or fails. */
bool reader_grow(Reader *reader, jslm_position position);
/* Forgets the jobspec, and gives back what only a large one needs. */
void reader_reset(Reader *reader);
/* Counts one step of a search, which compares up to `bytes`. False after any fault. */
bool reader_step(Reader *reader, size_t bytes);
/* The name's entry, or NULL. With `adds`, one is made whose node is NULL. The text is borrowed. */
Name *reader_find(Reader *reader, Name **set, const char *text, size_t length, bool adds);

/* ---- values.c ----------------------------------------------------------------------------------------- */

/* Adds a token to the values. They are whole once none is open. */
bool values_add(Reader *reader, const JsonToken *token);

/* "`count` COMPLAINT", at the value. It returns false. */
__attribute__((format(printf, 3, 4), cold)) bool value_fail(Reader *reader, const Value *value,
                                                            const char *complaint, ...);
__attribute__((cold)) bool value_fail_kind(Reader *reader, const Value *value, JsonTokenKind kind);

static inline bool has_key(const Value *value, const char *key)
{
    return value->key_length == strlen(key) && memcmp(value->key, key, strlen(key)) == 0;
}

/* All of these take NULL for a value that is absent. That is no fault, but for value_require. */

static inline bool value_is(const Value *value, JsonTokenKind kind)
{
    return value && value->kind == kind;
}

static inline bool value_says(const Value *value, const char *text)
{
    return value_is(value, TOKEN_STRING) && value->length == strlen(text) &&
           memcmp(value->text, text, strlen(text)) == 0;
}

static inline const Value *value_member(const Value *object, const char *key)
{
    if (value_is(object, TOKEN_OBJECT))
        EACH_VALUE (member, object)
            if (has_key(member, key))
                return member;
    return NULL;
}

static inline bool value_expect(Reader *reader, const Value *value, JsonTokenKind kind)
{
    return value && (value->kind == kind || value_fail_kind(reader, value, kind));
}

static inline const Value *value_require(Reader *reader, const Value *object, const Value *member,
                                         const char *key)
{
    if (!member)
        value_fail(reader, object, "has no `%s`", key);
    return member;
}

static inline bool value_expect_filled(Reader *reader, const Value *list)
{
    return value_expect(reader, list, TOKEN_ARRAY) &&
           (list->length || value_fail(reader, list, "must not be empty"));
}

/* Sets each of `members`, which start as NULL, to the member that has that one of `keys`. Any other is a
 * fault. */
bool value_members(Reader *reader, const Value *object, const char *const *keys, const Value **members);
/* These give NULL, 0 or false for an absent or a wrong value. */
const char *value_string(Reader *reader, const Value *value);
uint64_t value_positive(Reader *reader, const Value *value);
/* Whether it is a number written without a point or an exponent. */
bool value_integer(const Value *value, int64_t *number);
double value_number(Reader *reader, const Value *value);
/* For a value of free form. */
void value_check_nesting(Reader *reader, const Value *value);

/* ---- resources.c, tasks.c and attributes.c ------------------------------------------------------------ */

/* Adds a child, exactly one of something, that is yet to be given its kind and type. NULL after a fault. */
Node *node_add(Reader *reader, Node *parent, jslm_position position);
/* The one after it in depth-first order, or NULL. */
Node *node_next(const Node *node);
void node_read_count(Reader *reader, Node *node, const Value *count);
/* A `with`. */
void node_read_children(Reader *reader, Node *parent, const Value *list);
/* Call once all are read: labels the slots that have no label, and checks where the edges lead. */
void nodes_settle_labels(Reader *reader);
/* The node's children as a plan has them. */
const jslm_request *node_requests(Reader *reader, const Node *node, size_t *count);

/* Whether a task has a key that RFC 14 lacks, `script` or `resources`. */
bool tasks_have_later_form(const Value *tasks);
/* The tasks, and the resources that they run on. */
void tasks_read(Reader *reader, const Value *tasks, const Value *resources);

void environment_check(Reader *reader, const Value *environment);
void attributes_read(Reader *reader, const Value *attributes);

#endif
