/* The parts of completion. Each `offer_` adds the items of one kind that fit the context. */
#ifndef JSL_LSP_COMPLETION_H
#define JSL_LSP_COMPLETION_H

#include "compiler/lsp/completion/context.h"
#include "compiler/lsp/features/words.h"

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

/* item.c. Items rank in the order offered, and one with a label already offered is dropped. */
void offer(Context *context, Item item);
void offer_word(Context *context, const char *name, WordRole role);
void offer_words(Context *context, WordRole role);
/* NULL for no `text`. */
const char *first_line(Arena *arena, const char *text);
/* NULL for no `doc`. */
json_t *documentation_json(const Client *client, const char *doc);

/* names.c */
typedef bool TypeFilter(const Context *context, const Type *type);
void offer_symbols(Context *context, Namespace kind);
/* `fits` may be NULL, for all types. */
void offer_types(Context *context, TypeFilter *fits);
void offer_roles(Context *context, Roles roles);
/* What the standard modules that the file does not use declare of this kind. */
void offer_unused(Context *context, Namespace kind, TypeFilter *fits);

/* files.c */
void offer_modules(Context *context);
/* Those beside the source or on the path typed so far, with that ending, and the folders there. */
void offer_files(Context *context, const char *ending);

/* columns.c */
/* Whether the cursor follows the dot of a field, and not that of a key or a module. */
bool is_at_field(const Context *context);
/* `record` is the last token of the value that has them. */
void offer_columns(Context *context, uint32_t record);

/* statement.c */
void offer_statements(Context *context);

/* value.c */
/* Inside an expression: values where one is due, and else the words that may go on with it. */
void offer_expression(Context *context);
void offer_values(Context *context);
void offer_units(Context *context);
void offer_in_brackets(Context *context);

#endif
