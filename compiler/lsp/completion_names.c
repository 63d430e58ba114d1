/* Offers what is declared: in the file, in those it uses, and in the rest of the standard library. */
#include "compiler/eval/stdlib.h"
#include "compiler/lsp/completion.h"
#include "compiler/syntax/doc_comment.h"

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
                : symbol->kind == SYMBOL_TYPE ? statement->span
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

static void offer_symbol(Completion *completion, const Symbol *symbol, const char *module)
{
    static const ItemKind kinds[SYMBOL_KIND_COUNT] = {[SYMBOL_VALUE] = ITEM_VARIABLE,
                                                      [SYMBOL_TEMPLATE] = ITEM_CONSTRUCTOR,
                                                      [SYMBOL_TYPE] = ITEM_CLASS,
                                                      [SYMBOL_SUBSYSTEM] = ITEM_INTERFACE,
                                                      [SYMBOL_JOB] = ITEM_EVENT,
                                                      [SYMBOL_LABEL] = ITEM_REFERENCE,
                                                      [SYMBOL_RESERVATION] = ITEM_REFERENCE};
    Arena *arena = completion->context.arena;
    /* By custom, another file's `_name` is its own affair. */
    if (*symbol->name == '_' && symbol->tree->source != completion->context.source)
        return;
    Item item = {symbol->name, kinds[symbol->kind], symbol_detail(arena, symbol), symbol_doc(arena, symbol),
                 .module = module};
    if (symbol->kind == SYMBOL_TEMPLATE && symbol->statement->kind == STATEMENT_TEMPLATE) {
        item.detail = callee_label(arena, symbol->statement, NULL);
        item.snippet = call_snippet(arena, symbol->statement);
    } else if (symbol->kind == SYMBOL_LABEL) {
        item.text = label_text(arena, symbol);
    }
    offer(completion, item);
}

void offer_symbols(Completion *completion, SymbolKind kind)
{
    const Context *context = &completion->context;
    Symbols symbols = context_symbols(context, kind);
    /* A job cannot wait for itself, nor a template call itself. */
    EACH (symbol, symbols)
        if ((*symbol)->statement != context->declaration || kind == SYMBOL_VALUE)
            offer_symbol(completion, *symbol, NULL);
}

void offer_types(Completion *completion, TypeFilter *fits)
{
    const Context *context = &completion->context;
    Symbols symbols = context_symbols(context, SYMBOL_TYPE);
    EACH (symbol, symbols) {
        const Type *type = context_lookup(context, NAMES_TYPES, (*symbol)->name);
        if (!fits || (type && fits(context, type)))
            offer_symbol(completion, *symbol, NULL);
    }
}

static bool is_used(const Context *context, const Module *module)
{
    EACH (used, context->module->used)
        if (*used == module)
            return true;
    return false;
}

static void offer_module(Completion *completion, const Module *module, SymbolKind kind, TypeFilter *fits)
{
    const Context *context = &completion->context;
    Namespace names = kind == SYMBOL_TYPE       ? NAMES_TYPES
                      : kind == SYMBOL_TEMPLATE ? NAMES_TEMPLATES
                                                : NAMES_SUBSYSTEMS;
    const char *head = kind == SYMBOL_TYPE ? "type" : kind == SYMBOL_TEMPLATE ? "template" : "subsystem";
    EACH (item, module->tree->root->statements) {
        const Statement *statement = *item;
        if (!same_text(statement->head.text, head))
            continue;
        Word name = kind == SYMBOL_TEMPLATE ? statement->name : statement->arguments.items[0]->name;
        if (context_lookup(context, names, name.text) ||
            (fits && !fits(context, map_get(&module->names[names], name.text))))
            continue;
        offer_symbol(completion, &(Symbol){kind, name.text, name.span, module->tree, statement, NULL, NULL},
                     module->name);
    }
}

void offer_unused(Completion *completion, SymbolKind kind, TypeFilter *fits)
{
    const Context *context = &completion->context;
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
            offer_module(completion, module, kind, fits);
    }
}
