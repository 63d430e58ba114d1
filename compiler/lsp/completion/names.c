/* Offers what is declared: in the file, in those it uses, and in the rest of the standard library. */
#include "compiler/eval/stdlib.h"
#include "compiler/lsp/completion/completion.h"

enum { LONGEST_DETAIL = 80 };

/* The parameters that need a value are tab stops. */
static const char *call_snippet(Arena *arena, const Statement *template)
{
    Text text = {0};
    uint32_t stops = 0, position = 0;
    text_printf(&text, "%s(", template->name.text);
    EACH (item, template->arguments) {
        const char *name = (*item)->name.text;
        if (!(*item)->operands.count) {
            text_add(&text, stops ? ", " : "");
            if (stops < position)
                text_printf(&text, "%s = ", name);
            text_printf(&text, "${%u:%s}", ++stops, name);
        }
        position++;
    }
    text_add(&text, !stops && position ? "$1)" : ")");
    return text_finish(&text, arena);
}

/* The first line of what declares it. */
static const char *symbol_detail(Arena *arena, const Symbol *symbol)
{
    const Statement *statement = symbol->statement;
    Span span = symbol->parameter             ? symbol->parameter->span
                : symbol->kind == NAMES_TYPES ? statement->span
                                              : statement->header;
    const char *text = symbol->tree->source->text + span.start;
    size_t length = 0;
    while (length < span.end - span.start && length < LONGEST_DETAIL && !strchr("\r\n", text[length]))
        length++;
    return arena_printf(arena, "%.*s%s", (int)utf8_valid_prefix(text, length), text,
                        length < span.end - span.start ? " ..." : "");
}

/* A label may be any string. */
static const char *label_text(Arena *arena, const Symbol *label)
{
    char before = label->span.start ? label->tree->source->text[label->span.start - 1] : ' ';
    if (before != '"' && before != '\'')
        return NULL;
    Text quoted = {0};
    text_add_quoted(&quoted, label->name);
    return text_finish(&quoted, arena);
}

static void offer_symbol(Context *context, const Symbol *symbol, const char *module)
{
    static const ItemKind kinds[NAMESPACE_COUNT] = {[NAMES_VALUES] = ITEM_VARIABLE,
                                                    [NAMES_TEMPLATES] = ITEM_CONSTRUCTOR,
                                                    [NAMES_TYPES] = ITEM_CLASS,
                                                    [NAMES_SUBSYSTEMS] = ITEM_INTERFACE,
                                                    [NAMES_JOBS] = ITEM_EVENT,
                                                    [NAMES_LABELS] = ITEM_REFERENCE,
                                                    [NAMES_RESERVATIONS] = ITEM_REFERENCE};
    Arena *arena = context->arena;
    /* By custom, another file's `_name` is its own affair. */
    if (*symbol->name == '_' && symbol->tree->source != context->source)
        return;
    Item item = {symbol->name, kinds[symbol->kind], symbol_detail(arena, symbol), symbol_doc(arena, symbol),
                 .module = module};
    if (symbol->kind == NAMES_TEMPLATES && symbol->statement->kind == STATEMENT_TEMPLATE) {
        item.detail = callee_label(arena, symbol->statement, &(Integers){0});
        item.snippet = call_snippet(arena, symbol->statement);
    } else if (symbol->kind == NAMES_LABELS) {
        item.text = label_text(arena, symbol);
    }
    offer(context, item);
}

void offer_symbols(Context *context, Namespace kind)
{
    Symbols symbols = context_symbols(context, kind);
    /* A job cannot wait for itself, nor a template call itself. */
    EACH (symbol, symbols)
        if ((*symbol)->statement != context->declaration || kind == NAMES_VALUES)
            offer_symbol(context, *symbol, NULL);
}

void offer_types(Context *context, TypeFilter *fits)
{
    Symbols symbols = context_symbols(context, NAMES_TYPES);
    EACH (symbol, symbols) {
        const Type *type = module_lookup(context->module, NAMES_TYPES, (*symbol)->name);
        if (!fits || (type && fits(context, type)))
            offer_symbol(context, *symbol, NULL);
    }
}

void offer_roles(Context *context, Roles roles)
{
    Symbols symbols = context_symbols(context, NAMES_TYPES);
    EACH (symbol, symbols) {
        const Type *type = module_lookup(context->module, NAMES_TYPES, (*symbol)->name);
        if (type && (roles & ROLE_BIT(type->role)))
            offer_symbol(context, *symbol, NULL);
    }
}

static bool is_used(const Context *context, const Module *module)
{
    EACH (used, context->module->used)
        if (*used == module)
            return true;
    return false;
}

static void offer_module(Context *context, const Module *module, Namespace kind, TypeFilter *fits)
{
    EACH (item, module->tree->root->statements) {
        const Statement *statement = *item;
        const DeclarationWord *word = declaration_word_of(statement);
        if (!word || word->names != kind)
            continue;
        Word name = kind == NAMES_TEMPLATES ? statement->name : statement->arguments.items[0]->name;
        if (module_lookup(context->module, kind, name.text) ||
            (fits && !fits(context, map_get(&module->names[kind], name.text))))
            continue;
        offer_symbol(context, &(Symbol){kind, name.text, name.span, module->tree, .statement = statement},
                     module->name);
    }
}

void offer_unused(Context *context, Namespace kind, TypeFilter *fits)
{
    Diagnostics diagnostics = {.arena = context->arena};
    Evaluator evaluator = {.arena = context->arena,
                           .diagnostics = &diagnostics,
                           .options = &(CompileOptions){0},
                           .declared_jobs = &(Declarations){0}};
    /* Types are compared by address, so these modules must build on the file's own prelude. */
    EACH (entry, context->request->analysis->insight.modules.entries)
        map_put(context->arena, &evaluator.modules, entry->key, entry->value);
    evaluator.prelude = module_builtin(&evaluator, "prelude");
    for (const BuiltinModule *builtin = builtin_modules; builtin->name; builtin++) {
        const Module *module = module_builtin(&evaluator, builtin->name);
        if (module != context->module && !is_used(context, module))
            offer_module(context, module, kind, fits);
    }
}
