/*
 * Names that depend on where a template is called: a label belongs to the job that the template lands in,
 * and a job to the batch or program. Each call is followed, as the evaluator would, but into every branch.
 */
#include "compiler/base/limits.h"
#include "compiler/resolve/index/parts.h"

/* Batches in templates can multiply without bound; past this, names stay unknown. */
enum { MAX_LINK_STEPS = 1000000 };

static void settle(Occurrence *occurrence, Symbol *symbol)
{
    if (occurrence->symbol) {
        make_twins(occurrence->symbol, symbol);
    } else if (symbol) {
        occurrence->symbol = symbol;
        occurrence->kind = symbol->kind;
    }
}

static void settle_call(const Reference *reference, Symbol *callee)
{
    settle(reference->occurrence, callee);
    if (!callee)
        return;
    EACH (argument, reference->arguments)
        EACH (parameter, callee->body->parameters)
            if (same_text((*parameter)->name, argument->name))
                settle(argument->occurrence, *parameter);
}

/* Several templates may have the name, each in its own branch of an `if`. */
static void link_calls(Arena *arena, Body *body)
{
    EACH (call, body->calls) {
        Symbol *first = call->occurrence->symbol;
        for (Symbol *each = first; each; each = each->next_twin == first ? NULL : each->next_twin) {
            settle_call(call, each);
            each->body->is_called = true;
            PUSH(arena, body->templates, each->body);
        }
    }
}

/* The body, and every template whose statements land in it. */
static Bodies expand(Indexer *indexer, Body *body)
{
    Bodies all = {0};
    body->stamp = ++indexer->stamp;
    PUSH(indexer->arena, all, body);
    for (uint32_t i = 0; i < all.count; i++) {
        const Body *caller = all.items[i];
        indexer->link_steps += 1 + caller->templates.count + caller->labels.count + caller->jobs.count +
                               caller->links.count + caller->waits.count + caller->inner.count;
        EACH (template, caller->templates) {
            if ((*template)->stamp != indexer->stamp)
                PUSH(indexer->arena, all, *template);
            (*template)->stamp = indexer->stamp;
        }
    }
    return all;
}

static Symbol *find_job(const Indexer *indexer, const Siblings *siblings, const char *name)
{
    Symbol *job = map_get(&siblings->jobs, name);
    return job || !siblings->is_guess ? job : map_get(&indexer->program.siblings->jobs, name);
}

static void link_part(const Indexer *indexer, Body *part, const Map *labels, const Siblings *siblings,
                      bool in_cluster)
{
    if (!part->siblings) {
        part->visible_labels = labels;
        part->siblings = siblings;
    }
    EACH (link, part->links) {
        Symbol *label = map_get(labels, link->name);
        /* A cluster's links are settled when it is expanded, where a string may name a type too. */
        bool is_type = in_cluster ? !label : via_names_type(link->target, label != NULL);
        settle(link->occurrence, is_type ? link->type : label);
    }
    EACH (wait, part->waits)
        settle_call(wait, find_job(indexer, siblings, wait->name));
}

/* `siblings` is NULL for the program, and for a template that nobody calls. */
static void link_body(Indexer *indexer, Body *body, const Siblings *siblings, int depth)
{
    indexer->index->is_partial |= indexer->link_steps > MAX_LINK_STEPS;
    if (body->is_active || depth > MAX_NESTING || indexer->link_steps > MAX_LINK_STEPS)
        return;
    Bodies parts = expand(indexer, body);
    Map *labels = NEW(indexer->arena, Map);
    Siblings *inner = NEW(indexer->arena, Siblings);
    inner->is_guess = !siblings && body != &indexer->program;
    EACH (part, parts) {
        EACH (label, (*part)->labels)
            enter_symbol(indexer->arena, labels, *label);
        EACH (job, (*part)->jobs)
            enter_symbol(indexer->arena, &inner->jobs, *job);
    }
    body->is_active = true;
    bool in_cluster = body->statement && same_text(body->statement->head.text, "cluster");
    EACH (part, parts)
        link_part(indexer, *part, labels, siblings ? siblings : inner, in_cluster);
    EACH (part, parts)
        EACH (nested, (*part)->inner)
            link_body(indexer, *nested, inner, depth + 1);
    body->is_active = false;
}

static void link_unreached(Indexer *indexer, bool called_too)
{
    EACH (entry, indexer->index->files.entries)
        EACH (body, ((File *)entry->value)->bodies)
            if (!(*body)->siblings && (called_too || ((*body)->is_template && !(*body)->is_called)))
                link_body(indexer, *body, NULL, 0);
}

void link_program(Indexer *indexer)
{
    link_calls(indexer->arena, &indexer->program);
    EACH (entry, indexer->index->files.entries)
        EACH (body, ((File *)entry->value)->bodies)
            link_calls(indexer->arena, *body);
    link_body(indexer, &indexer->program, NULL, 0);
    link_unreached(indexer, false);
    link_unreached(indexer, true);
    EACH (within, indexer->withins)
        settle(within->occurrence, map_get(&indexer->reservations, within->name));
}
