/* Resource statements and `via`. */
#include <inttypes.h>

#include "compiler/base/json.h"
#include "compiler/eval/form.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/expression.h"
#include "compiler/ir/implied.h"

static const char resource_usage[] = "TYPE [COUNT] [as LABEL] [exclusive | shared] [where TEST] [{ ... }]";
static const char via_usage[] = "via SUBSYSTEM TARGET [where TEST] [{ ... }]";

static void set_label(const Scope *scope, const Expr *expr, Resource *resource, Draft *draft)
{
    Word label = {evaluate_key(scope, expr), expr->span};
    const Resource *earlier = label.text ? map_get(&draft->labels, label.text) : NULL;
    if (earlier) {
        reject_redeclaration(scope, E_DUPLICATE_LABEL, "label", label, earlier->span);
    } else if (label.text && !*label.text) {
        add_advice(complain(scope, E_BAD_VALUE, label.span, "this label is empty"),
                   "give it a name, or leave out `as`");
    } else if (label.text) {
        resource->label = label.text;
        map_put(&draft->scratch, &draft->labels, label.text, resource);
    }
}

void evaluate_test(const Scope *scope, const Expr *expr, Resource *resource)
{
    if (expr->kind != EXPR_BINARY)
        return;
    const Expr *right = expr->operands.items[1];
    const char *key = evaluate_key(scope, expr->operands.items[0]);
    Value value = evaluate_expr(scope, right);
    if (value.kind == VALUE_LIST || value.kind == VALUE_RANGE || value.kind == VALUE_RECORD ||
        value.kind == VALUE_JSON)
        value = reject_value(scope, right, value, "a string, a number or a boolean");
    if (!key || value.kind == VALUE_ERROR)
        return;
    Arena *arena = scope->evaluator->arena;
    PUSH(arena, resource->tests,
         (Test){key, operator_spelling(expr->operation), json_owned_by(arena, value_to_json(value)),
                here(scope, expr->span)});
}

static void apply_phrase(const Scope *scope, const Statement *statement, Resource *resource)
{
    Word phrase = statement->phrase;
    bool is_slot = resource_is_slot(resource);
    if (same_text(phrase.text, "total") && !statement->phrase_value) {
        if (is_slot && resource->count.kind == COUNT_EXACT)
            resource->total = resource->count.min;
        else
            add_advice(complain(scope, E_SLOT_TOTAL, phrase.span, "`total` is for an exact number of slots"),
                       "write it like `node 2 { slot 5 total { core } }`");
    } else if (same_text(phrase.text, "per") && statement->phrase_value) {
        resource->per_node = !is_slot && same_text(bare_name(statement->phrase_value), "node");
        if (!resource->per_node)
            add_advice(complain(scope, E_PER_NODE, span_join(phrase.span, statement->phrase_value->span),
                                is_slot ? "a slot cannot be asked `per` anything"
                                        : "a resource can only be asked `per node`"),
                       "nest it instead: counts multiply inward");
    } else {
        reject_phrase(scope, statement, resource_usage);
        resource->count = count_exactly(1); /* the word may be its unit */
        resource->miscounted = true;
    }
}

/* Adds the resource to the tree, with what resource statements and `via` have in common. */
static Resource *add_resource(const Scope *scope, const Statement *statement, const Type *type, Place *place)
{
    Resource *resource = NEW(scope->evaluator->arena, Resource);
    *resource = (Resource){.type = type, .count = count_exactly(1), .span = here(scope, statement->header)};
    if (statement->sharing.text)
        resource->sharing = same_text(statement->sharing.text, "shared") ? SHARING_SHARED : SHARING_EXCLUSIVE;
    EACH (test, statement->tests)
        evaluate_test(scope, *test, resource);
    resource_attach(scope->evaluator->arena, &place->draft->job->resources, place->resource, resource);
    return resource;
}

static Resource *evaluate_one(const Scope *scope, const Statement *statement, const Type *type, Place *place)
{
    Resource *resource = add_resource(scope, statement, type, place);
    unsigned parts = PART_ARGUMENT | PART_PHRASE | PART_MODIFIERS | PART_BLOCK | PART_ALTERNATIVES;
    resource->miscounted = !check_form(scope, statement, (Form){resource_usage, parts, 0});
    if (!resource->miscounted) {
        if (statement->arguments.count)
            evaluate_count(scope, statement->arguments.items[0], resource);
        if (statement->phrase.text)
            apply_phrase(scope, statement, resource);
    }
    if (statement->label)
        set_label(scope, statement->label, resource, place->draft);
    if (resource->tests.count && resource_is_slot(resource))
        add_advice(complain(scope, E_FORM, resource->tests.items[0].span, "a slot has no attributes to test"),
                   "put the `where` on a resource inside it");
    if (statement->body)
        evaluate_body(scope, statement->body, place_new(place->draft, resource));
    return resource;
}

static void reject_alternative(const Scope *scope, const Statement *statement, Draft *draft)
{
    add_advice(complain(scope, E_FORM, statement->header, "`or` joins slots, not `%s`", statement->head.text),
               "write `slot { ... } or slot { ... }`");
    draft->job->incomplete = draft->may_lack_task = true;
}

void evaluate_resource(const Scope *scope, const Statement *statement, const Type *type, Place *place)
{
    Resource *resource = evaluate_one(scope, statement, type, place);
    uint32_t position = resource->alternative = statement->alternatives.count > 0;
    EACH (alternative, statement->alternatives) {
        if (type->role != ROLE_SLOT || (*alternative)->kind != STATEMENT_PLAIN ||
            !same_text((*alternative)->head.text, type->name)) {
            reject_alternative(scope, type->role == ROLE_SLOT ? *alternative : statement, place->draft);
            return;
        }
        evaluate_one(scope, *alternative, type, place)->alternative = ++position;
    }
}

/* A label may be given further down, so the target is settled in `resolve_edge`. */
void evaluate_via(const Scope *scope, const Statement *statement, Place *place)
{
    const Subsystem *subsystem = find_subsystem(scope, statement->name);
    const char *target = evaluate_key(scope, statement->value);
    if (statement->label)
        reject_form(scope, statement, via_usage);
    if (!check_form(scope, statement, (Form){via_usage, PART_MODIFIERS | PART_BLOCK, 0}) || !target)
        return;
    Resource *edge = add_resource(scope, statement, NULL, place);
    edge->edge = statement->name.text;
    edge->label = target;
    PUSH(&place->draft->scratch, place->draft->edges,
         (PendingEdge){edge, statement->value, *scope, subsystem != NULL});
    if (statement->body)
        evaluate_body(scope, statement->body, place_new(place->draft, edge));
}

static void resolve_edge(const PendingEdge *pending, const Draft *draft)
{
    const Scope *scope = &pending->scope;
    Resource *edge = pending->edge;
    Word target = {edge->label, pending->target->span};
    bool is_label = map_get(&draft->labels, target.text);
    edge->type = via_names_type(pending->target, is_label) ? find_name(scope, NAMES_TYPES, target) : NULL;
    if (edge->type)
        edge->label = NULL;
    if (edge->type || is_label || draft->job->incomplete || !pending->subsystem_is_known)
        return;
    Diagnostic *unknown =
        complain(scope, E_UNKNOWN_LABEL, target.span, "unknown label or type `%s`", target.text);
    Nearest nearest = {.word = target.text};
    EACH (entry, draft->labels.entries)
        nearest_offer(&nearest, entry->key);
    /* Another job that calls the same template has other labels. */
    bool is_in_template = scope->origin != draft->job->span.origin;
    if (nearest.best && bare_name(pending->target))
        add_suggestion(unknown, is_in_template ? (Span){0} : target.span, nearest.best);
    else
        suggest_name(scope, unknown, NAMES_TYPES, target, "label a resource of this job with `as`");
}

/* `slot 5 total` under two nodes becomes three on each. */
static void spread_total(const Scope *scope, Resource *slot, const Job *job)
{
    Multiple above = resource_multiple(slot->parent, NULL);
    if (above.overflow)
        return;
    if (!above.exact) {
        add_advice(complain(scope, E_SLOT_TOTAL, slot->span, "`total` cannot be spread over a range"),
                   "give the resources above an exact count, or leave out `total`");
        return;
    }
    resource_spread_total(slot);
    int64_t idle = (above.least - slot->total % above.least) % above.least;
    if (idle && !job->damaged)
        add_advice(complain(scope, W_IDLE_SLOT, slot->span,
                            "%" PRId64 " slots do not divide evenly among %" PRId64 ": each gets %" PRId64
                            ", which leaves %" PRId64 " idle",
                            slot->total, above.least, slot->count.min, idle),
                   "use a multiple of %" PRId64, above.least);
}

void finish_resources(const Scope *scope, Draft *draft)
{
    Evaluator *evaluator = scope->evaluator;
    const Map *types = &evaluator->prelude->names[NAMES_TYPES];
    EACH (edge, draft->edges)
        resolve_edge(edge, draft);
    imply_slots(evaluator->arena, draft->job, map_get(types, "slot"), map_get(types, "core"));
    int64_t unlabelled = 0;
    EACH_RESOURCE (resource, &draft->job->resources) {
        while (resource_is_slot(resource) && !resource->label) {
            const char *label = ++unlabelled == 1
                                    ? "default"
                                    : arena_printf(evaluator->arena, "default-%" PRId64, unlabelled);
            resource->label = map_get(&draft->labels, label) ? NULL : label;
        }
        if (resource->total)
            spread_total(scope, resource, draft->job);
    }
}
