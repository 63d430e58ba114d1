/* Finding one job of a sweep: by its values, as in `sim(0.1, 2)`, or by its name, as in `sim.3`. */
#include <inttypes.h>
#include <string.h>

#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/binding.h"
#include "compiler/eval/values/function.h"

static void add_key(const Scope *scope, Span span, Text *key, Value value)
{
    if (value.kind == VALUE_QUANTITY || spend(scope, span, value_weight(value)))
        text_add_key(key, value);
}

/* A sum, so that the order of the columns makes no difference. */
static void add_row(Text *key, Value row, bool with_amounts)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < row.list->count; i++) {
        const char *column = row.columns->by_key.entries.items[i].key, *cell = row.list->items[i].string;
        if (*cell && (with_amounts || !spells_size_or_time(cell)))
            sum += hash_mix(hash_fnv1a(column, strlen(column)), hash_fnv1a(cell, strlen(cell)));
    }
    text_printf(key, "row %" PRIu64 ",", sum);
}

void identify_member(const Job *job, bool with_amounts, Text *key)
{
    const Frame *frame = (const Frame *)job->span.origin;
    const Binding *binding = frame->values;
    for (uint32_t left = frame->count; left; left--, binding = binding->outer) {
        Value value = binding_value(binding);
        if (value.kind == VALUE_RECORD && value_place(value).origin)
            add_row(key, value, with_amounts);
        else
            text_add_key(key, value);
    }
}

static const Jobs *look_up(const Scope *scope, Span span, Family *family, const char *wanted)
{
    Arena *arena = scope->evaluator->arena;
    bool by_name = starts_with(wanted, family->sweep->name) && wanted[strlen(wanted) - 1] != ',';
    bool *is_indexed = by_name ? &family->names_indexed : &family->values_indexed;
    for (uint32_t i = 0; !*is_indexed && i < family->jobs.count; i++) {
        Job *job = family->jobs.items[i];
        const Frame *frame = (const Frame *)job->span.origin;
        const Binding *binding = frame->values;
        Text key = {0};
        for (uint32_t left = by_name ? 0 : frame->count; left; left--, binding = binding->outer)
            add_key(scope, span, &key, binding_value(binding));
        Jobs *same = map_get_or_add(arena, &family->members, by_name ? job->id : text_finish(&key, arena),
                                    sizeof *same);
        PUSH(arena, *same, job);
    }
    *is_indexed = true;
    return map_get(&family->members, wanted);
}

static const Jobs *with_values(const Scope *scope, const Expr *call, Family *family, const Value *values)
{
    Text key = {0};
    for (uint32_t i = family->sweep->variables.count; i-- > 0;)
        add_key(scope, call->span, &key, values[i]);
    const char *wanted = text_finish(&key, scope->scratch);
    return scope->evaluator->halted ? NULL : look_up(scope, call->span, family, wanted);
}

static const Jobs *reject_values(const Scope *scope, const Expr *call, const Family *family,
                                 const Value *values)
{
    if (family->sweep->is_sample)
        return NULL;
    const Statement *statement = family->declaration->statement;
    uint32_t count = statement->arguments.count;
    Text key = {0};
    Scope described = *scope;
    for (uint32_t i = 0; i < count; i++)
        bind_lasting(&described, &statement->arguments.items[i]->name, values[i]);
    text_add_frame_values(&key, &(Frame){.values = described.lexical.bindings, .count = count});
    Diagnostic *unknown = complain(scope, E_UNKNOWN_JOB, call->span, "no job of `%s` has %s",
                                   statement->name.text, text_string(&key));
    text_free(&key);
    add_note_at(unknown, statement->header, "the sweep is here");
    add_advice(unknown, "give values that it sweeps over; `after %s` waits for all", statement->name.text);
    return NULL;
}

static const Jobs *with_each_value(const Scope *scope, const Expr *call, Family *family, const List *values)
{
    Jobs *all = NEW(scope->evaluator->arena, Jobs);
    for (uint32_t i = 0; i < values->count; i++) {
        const Jobs *found = with_values(scope, call, family, &values->items[i]);
        if (!found)
            return reject_values(scope, call, family, &values->items[i]);
        EACH (job, *found)
            PUSH(scope->evaluator->arena, *all, *job);
    }
    return all;
}

/* A list that is no job's own value names a job with each member. */
static const Jobs *find_by_values(const Scope *scope, const Expr *call, Family *family)
{
    const Statement *statement = family->declaration->statement;
    uint32_t count = statement->arguments.count;
    Value *values = arena_alloc(scope->scratch, count * sizeof *values);
    if (!match_arguments(scope, call, statement, values, arena_alloc(scope->scratch, count)))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        if (values[i].kind == VALUE_ERROR)
            return NULL;
    const Jobs *found = with_values(scope, call, family, values);
    if (!found && count == 1 && values->kind == VALUE_LIST)
        return with_each_value(scope, call, family, values->list);
    return found ? found : reject_values(scope, call, family, values);
}

const Jobs *find_members(const Scope *scope, const Expr *target, Family *family)
{
    const char *name = family->declaration->statement->name.text;
    if (family->is_broken)
        return NULL;
    if (target->kind == EXPR_NAME && same_text(target->name.text, name))
        return &family->jobs;
    if (!family->sweep) {
        add_fix(complain(scope, E_UNKNOWN_JOB, target->span, "`%s` is one job, not a sweep", name),
                target->span, name, "write `%s`", name);
        return NULL;
    }
    if (target->kind == EXPR_CALL)
        return find_by_values(scope, target, family);
    const Jobs *found = look_up(scope, target->span, family, target->name.text);
    if (!found && !family->sweep->is_sample)
        add_advice(complain(scope, E_UNKNOWN_JOB, target->span, "unknown job `%s`", target->name.text),
                   "name it by its values, as in `%s(...)`", name);
    return found;
}
