/* Where the cursor stands in a file that may be half typed: in which blocks, and after which tokens. */
#ifndef JSL_LSP_COMPLETION_CONTEXT_H
#define JSL_LSP_COMPLETION_CONTEXT_H

#include "compiler/lsp/protocol/request.h"

/* The innermost declaration around the cursor. */
typedef enum {
    OWNER_FILE,
    OWNER_JOB,
    OWNER_BATCH,
    OWNER_RESERVATION,
    OWNER_DEFAULTS,
    OWNER_TEMPLATE,
    OWNER_CLUSTER,
    OWNER_TYPE,
    OWNER_SUBSYSTEM,
} Owner;

typedef enum {
    ZONE_CODE,
    ZONE_STRING,
    ZONE_TEXT, /* a comment, a here-document or the words of `run` */
} Zone;

/* The statement itself, or a bracket or quote in it that is open at the cursor. */
typedef struct {
    int kind;          /* of the token that opened it; TOKEN_END for the statement */
    uint32_t first;    /* the first of `tokens` inside it */
    uint32_t argument; /* likewise, after its last comma */
    uint32_t commas;
} Group;

typedef struct {
    Request *request;
    Arena *arena;
    const Source *source;
    const Module *module;

    /* The blocks around the cursor. An `if` makes none. */
    Owner owner;
    const Statement *declaration; /* the owner; NULL for the file */
    bool in_batch;                /* the owner is */
    bool is_sweep, in_task, in_addition, in_queue;
    Resource *resource;           /* the innermost, with its parents; only types and edges are set */
    VECTOR(const Block *) blocks; /* the innermost, and those of the `if`s from there to the cursor */
    const char *last_head;        /* of the last statement there that starts before the word, or NULL */

    /* The statement at the cursor. */
    Tokens tokens; /* before the word, less trivia and a leading `or` or `else` */
    int joiner;    /* after a block on the same line: TOKEN_BRACE_CLOSE, TOKEN_OR or TOKEN_ELSE; else 0 */
    VECTOR(Group) groups; /* outer before inner; never empty */
    Zone zone;
    Span word; /* all of the one being typed, or the inside of a string; may be empty */
    bool word_is_number;

    /* What has been offered there. */
    json_t *items;
    Map labels;
    bool is_incomplete; /* typing on gives other items, so the client must ask again */
} Context;

Context context_at(Request *request);

/* The text and the kind of one of `tokens`; "" and 0 if there is no such token. */
const char *context_text(const Context *context, uint32_t index);
int context_kind(const Context *context, uint32_t index);
/* Whether one of the statement's own tokens, outside all brackets, has this text. */
bool context_has(const Context *context, const char *text);
const Group *context_group(const Context *context);
/* Whether the last token completes a value. */
bool context_after_value(const Context *context);

/* context_blocks.c */
void context_find_blocks(Context *context);
/* Whether the block being typed in has another statement with this first word. */
bool context_block_has(const Context *context, const char *head);
/* What a name of that kind could mean at the cursor, the nearest first. */
Symbols context_symbols(const Context *context, Namespace kind);

/* context_call.c */
typedef struct {
    const char *name;
    const Symbol *callee; /* a template or a sweep; NULL for a function, or if it is unknown */
    uint32_t active;      /* the parameter being given; past the last if there is none */
    uint32_t positional;  /* arguments with no name before the one being given */
    Strings named;        /* the other arguments' names, on either side of the cursor */
} Call;

/* `group` was opened by TOKEN_CALL_OPEN. */
Call context_call(const Context *context, const Group *group);
/* `name(a, b = 1)`. `places` gets where each parameter starts and ends in the result. */
const char *callee_label(Arena *arena, const Statement *callee, Integers *places);

#endif
