/* The blocks around the cursor. The parser has mended their braces, and keeps those of broken headers. */
#include "compiler/lsp/completion/context.h"

static uint32_t indent_at(const Source *source, uint32_t offset)
{
    uint32_t start = source_line(source, source_position(source, offset).line).start;
    return (uint32_t)strspn(source->text + start, " \t");
}

/* A block with no `}` ends at its last token. What follows is still in it if it is indented further. */
static bool holds_cursor(const Context *context, const Block *block)
{
    const Source *source = context->source;
    uint32_t offset = context->request->offset;
    if (!block || offset <= block->span.start)
        return false;
    if (offset < block->span.end || !block->unclosed)
        return offset < block->span.end;
    return source_position(source, offset).line == source_position(source, block->span.end).line ||
           indent_at(source, offset) > indent_at(source, block->span.start);
}

static bool header_has_sweep(const Context *context, const Statement *job)
{
    if (job->kind != STATEMENT_BROKEN || !job->name.text)
        return job->arguments.count > 0;
    const char *rest = context->source->text + job->name.span.end;
    return starts_with(rest + strspn(rest, " \t"), "for");
}

static bool enter_declaration(Context *context, const Statement *statement)
{
    static const char *const heads[] = {
        [OWNER_JOB] = "job",           [OWNER_BATCH] = "batch",        [OWNER_RESERVATION] = "reservation",
        [OWNER_DEFAULTS] = "defaults", [OWNER_TEMPLATE] = "template",  [OWNER_CLUSTER] = "cluster",
        [OWNER_TYPE] = "type",         [OWNER_SUBSYSTEM] = "subsystem"};
    Owner owner = OWNER_JOB;
    while (owner < LENGTH_OF(heads) && !same_text(heads[owner], statement->head.text))
        owner++;
    /* Further in, `cluster` is the type of std.topology. */
    bool is_outermost =
        context->owner == OWNER_FILE || (context->owner == OWNER_TEMPLATE && !context->resource);
    if (owner == LENGTH_OF(heads) || !(is_outermost || declares_job(statement)))
        return false;
    context->in_batch = context->owner == OWNER_BATCH;
    context->owner = owner;
    context->declaration = statement;
    context->is_sweep = declares_job(statement) && header_has_sweep(context, statement);
    context->resource = NULL;
    context->in_task = context->in_addition = context->in_queue = false;
    return true;
}

static void enter(Context *context, const Statement *statement, const Block *body)
{
    const char *head = statement->head.text ? statement->head.text : "";
    if (!same_text(head, "if"))
        context->blocks.count = 0;
    PUSH(context->arena, context->blocks, body);
    if (same_text(head, "if") || enter_declaration(context, statement))
        return;
    const Type *type = module_lookup(context->module, NAMES_TYPES, head);
    context->in_task = !type && same_text(head, "task");
    context->in_addition = !type && same_text(head, "on");
    context->in_queue = !type && same_text(head, "queue");
    if (context->in_task || context->in_queue)
        return;
    if (context->in_addition)
        type = module_lookup(context->module, NAMES_TYPES, "node");
    Resource *resource = NEW(context->arena, Resource);
    *resource = (Resource){.type = type ? type : type_new(context->arena, head),
                           .edge = same_text(head, "via") ? head : NULL,
                           .parent = context->resource};
    context->resource = resource;
}

/* Enters the block of `outer` that holds the cursor and returns it; NULL if there is none. */
static const Block *descend(Context *context, const Block *outer)
{
    const Statement *last = NULL;
    EACH (statement, outer->statements)
        if ((*statement)->span.start <= context->word.start)
            last = *statement;
    context->last_head = last ? last->head.text : NULL;
    if (!last)
        return NULL;
    const Block *inner = last->body;
    EACH (alternative, last->alternatives)
        if ((*alternative)->span.start <= context->word.start)
            inner = (*alternative)->body;
    if (holds_cursor(context, last->otherwise))
        inner = last->otherwise;
    else if (last->otherwise && last->otherwise->statements.count == 1 &&
             last->otherwise->statements.items[0]->span.start == last->otherwise->span.start &&
             last->otherwise->span.start < context->word.start)
        return last->otherwise; /* `else if`, whose last block may be unclosed */
    if (!holds_cursor(context, inner))
        return NULL;
    enter(context, last, inner);
    return inner;
}

void context_find_blocks(Context *context)
{
    const Block *block = context->request->analysis->tree->root;
    PUSH(context->arena, context->blocks, block);
    while (block)
        block = descend(context, block);
}

bool context_block_has(const Context *context, const char *head)
{
    EACH (block, context->blocks)
        EACH (statement, (*block)->statements)
            if (same_text((*statement)->head.text, head) && (*statement)->span.start != context->word.start)
                return true;
    return false;
}

Symbols context_symbols(const Context *context, Namespace kind)
{
    const Block *block = context->blocks.items[context->blocks.count - 1];
    uint32_t offset = context->word.start;
    if (block->unclosed && offset > block->span.end)
        offset = block->span.end;
    return symbols_visible(index_of(context->request->analysis), context->arena, kind, offset);
}
