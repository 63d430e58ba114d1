/*
 * Names that depend on where a template is called: a label belongs to the job that the template lands in, and
 * a job to the batch or program. Each call is followed, as the evaluator would, but into every branch.
 */
#include "compiler/base/limits.h"
#include "compiler/lsp/names_tables.h"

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
    const Realm *realm = realm_of(callee);
    for (uint32_t i = 0; realm && i < reference->named.count; i++)
        EACH (parameter, realm->parameters)
            if (same_text((*parameter)->name, reference->argument_names.items[i]))
                settle(reference->named.items[i], *parameter);
}

/* Several declarations may have the name, each in its own branch of an `if`. */
static void call_each(NamedFile *file, Realm *realm, const Reference *call, Symbol *first)
{
    for (Declared *each = (Declared *)first; each; each = each->namesake) {
        settle_call(call, &each->symbol);
        each->realm->is_called = true;
        PUSH(file->names->arena, realm->templates, each->realm);
    }
}

void link_calls(NamedFile *file, Realm *realm)
{
    EACH (call, realm->calls)
        call_each(file, realm, call, find_symbol(file, SYMBOL_TEMPLATE, call->name));
    realm->calls.count = 0;
}

/* The realm, and every template whose statements land in it. */
static Realms expand(Names *names, Realm *realm)
{
    Realms all = {0};
    realm->stamp = ++names->stamp;
    PUSH(names->arena, all, realm);
    for (uint32_t i = 0; i < all.count; i++) {
        const Realm *caller = all.items[i];
        names->steps += 1 + caller->templates.count + caller->labels.count + caller->jobs.count +
                        caller->links.count + caller->waits.count + caller->inner.count;
        EACH (template, caller->templates) {
            if ((*template)->stamp != names->stamp)
                PUSH(names->arena, all, *template);
            (*template)->stamp = names->stamp;
        }
    }
    return all;
}

static Symbol *find_job(const Names *names, const Siblings *siblings, const char *name)
{
    Symbol *job = map_get(&siblings->jobs, name);
    return job || !siblings->is_guess ? job : map_get(&names->program.siblings->jobs, name);
}

static void link_part(const Names *names, Realm *part, const Map *labels, const Siblings *siblings)
{
    if (!part->siblings) {
        part->visible_labels = labels;
        part->siblings = siblings;
    }
    EACH (link, part->links) {
        Symbol *label = map_get(labels, link->name);
        settle(link->occurrence, label ? label : link->type);
    }
    EACH (wait, part->waits)
        settle_call(wait, find_job(names, siblings, wait->name));
}

/* `siblings` is NULL for the program, and for a template that nobody calls. */
static void link_realm(Names *names, Realm *realm, const Siblings *siblings, int depth)
{
    if (realm->is_active || depth > MAX_NESTING || names->steps > MAX_LINK_STEPS)
        return;
    Realms parts = expand(names, realm);
    Map *labels = NEW(names->arena, Map);
    Siblings *inner = NEW(names->arena, Siblings);
    inner->is_guess = !siblings && realm != &names->program;
    EACH (part, parts) {
        EACH (label, (*part)->labels)
            enter_symbol(names->arena, labels, *label);
        EACH (job, (*part)->jobs)
            enter_symbol(names->arena, &inner->jobs, *job);
    }
    realm->is_active = true;
    EACH (part, parts)
        link_part(names, *part, labels, siblings ? siblings : inner);
    EACH (part, parts)
        EACH (nested, (*part)->inner)
            link_realm(names, *nested, inner, depth + 1);
    realm->is_active = false;
}

static void link_unreached(Names *names, bool called_too)
{
    EACH (entry, names->files.entries)
        EACH (realm, ((NamedFile *)entry->value)->realms)
            if (!(*realm)->siblings && (called_too || ((*realm)->is_template && !(*realm)->is_called)))
                link_realm(names, *realm, NULL, 0);
}

void link_program(Names *names)
{
    link_realm(names, &names->program, NULL, 0);
    link_unreached(names, false);
    link_unreached(names, true);
    EACH (within, names->withins)
        settle(within->occurrence, map_get(&names->reservations, within->name));
}
