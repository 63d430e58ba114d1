/* The parts of completion. Each `offer_` adds the items of one kind that fit the context. */
#ifndef JSL_LSP_COMPLETION_H
#define JSL_LSP_COMPLETION_H

#include "compiler/lsp/context.h"
#include "compiler/lsp/words.h"

/* The protocol's CompletionItemKind. */
typedef enum {
    ITEM_FUNCTION = 3,
    ITEM_CONSTRUCTOR = 4,
    ITEM_FIELD = 5,
    ITEM_VARIABLE = 6,
    ITEM_CLASS = 7,
    ITEM_INTERFACE = 8,
    ITEM_MODULE = 9,
    ITEM_PROPERTY = 10,
    ITEM_UNIT = 11,
    ITEM_KEYWORD = 14,
    ITEM_FILE = 17,
    ITEM_REFERENCE = 18,
    ITEM_FOLDER = 19,
    ITEM_ENUM_MEMBER = 20,
    ITEM_EVENT = 23,
} ItemKind;

typedef struct {
    const char *label;
    ItemKind kind;
    const char *detail, *doc; /* `doc` is Markdown; either may be NULL */
    const char *text;         /* to insert, if not the label */
    const char *snippet;      /* instead, for a client that has them */
    const char *module;       /* that the file must `use` for it */
} Item;

typedef struct {
    Context context;
    json_t *items;
    Map labels;
    bool is_incomplete; /* typing on gives other items, so the client must ask again */
} Completion;

/* completion_item.c. Items rank in the order offered, and one with a label already offered is dropped. */
void offer(Completion *completion, Item item);
void offer_word(Completion *completion, const char *name, WordRole role);
void offer_words(Completion *completion, WordRole role);
/* NULL for no `text`. */
const char *first_line(Arena *arena, const char *text);
/* NULL for no `doc`. */
json_t *documentation_json(const Client *client, const char *doc);

/* completion_names.c */
typedef bool TypeFilter(const Context *context, const Type *type);
void offer_symbols(Completion *completion, SymbolKind kind);
/* `fits` may be NULL, for all types. */
void offer_types(Completion *completion, TypeFilter *fits);
/* What the standard modules that the file does not use declare of this kind. */
void offer_unused(Completion *completion, SymbolKind kind, TypeFilter *fits);

/* completion_files.c */
void offer_modules(Completion *completion);
/* Those beside the source or on the path typed so far, with that ending, and the folders there. */
void offer_files(Completion *completion, const char *ending);

/* completion_statement.c */
void offer_statements(Completion *completion);

/* completion_value.c */
/* Inside an expression: values where one is due, and else the words that may go on with it. */
void offer_expression(Completion *completion);
void offer_values(Completion *completion);
void offer_units(Completion *completion);
void offer_in_brackets(Completion *completion);

#endif
