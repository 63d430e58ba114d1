#include "compiler/eval/clusters/queue.h"

#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/walk.h"

typedef struct {
    Cluster *cluster;
    ClusterQueue queue;
    Span given[QUEUE_KEY_COUNT];
} QueueDraft;

static Span *place_of(QueueDraft *draft, const QueueKey *key)
{
    return &draft->given[key - queue_key_at(0)];
}

Form queue_key_form(const QueueKey *key)
{
    unsigned parts = key->kind == QUEUE_FLAG ? 0 : PART_ARGUMENT;
    return (Form){key->usage, parts, parts};
}

static bool read_seconds(const Scope *scope, const Expr *expr, double *seconds)
{
    if (means_unlimited(bare_name(expr)))
        return true;
    if (!evaluate_seconds(scope, expr, seconds))
        return false;
    if (*seconds == 0)
        add_fix(complain(scope, E_BAD_VALUE, expr->span, "a duration of zero would be read as no limit"),
                literal_span(expr), "unlimited", "write `unlimited` if that is meant");
    return *seconds > 0;
}

static bool read_number(const Scope *scope, const Expr *expr, const QueueKey *key, uint64_t *number)
{
    Value value = evaluate_expr(scope, expr);
    bool is_size = value.kind == VALUE_QUANTITY && value.quantity.unit->dimension == DIMENSION_BYTES;
    if (key->kind == QUEUE_BYTES ? !is_size : !value_is_number(value))
        value = reject_value(scope, expr, value,
                             key->kind == QUEUE_BYTES ? "a size such as `64GiB`" : "a whole number");
    const Unit *unit;
    int64_t amount, least = key->kind == QUEUE_LEAST || key->kind == QUEUE_MOST ? 0 : 1;
    if (!to_common_unit(scope, expr->span, &value, 1, &amount, &unit))
        return false;
    if (unit && __builtin_mul_overflow(amount, unit->scale, &amount)) {
        reject_overflow(scope, expr);
        return false;
    }
    if (amount < least)
        add_advice(complain(scope, E_BAD_VALUE, expr->span, "`%s` must be %s", key->name,
                            least ? "more than 0" : "0 or more"),
                   "leave the statement out for no limit");
    *number = (uint64_t)amount;
    return amount >= least;
}

static void apply_key(const Scope *scope, const Statement *statement, const QueueKey *key, QueueDraft *draft)
{
    Span *place = place_of(draft, key);
    QueueValue value = {.number = key->kind == QUEUE_FLAG};
    if (place->origin) {
        reject_duplicate(scope, key->name, statement->header, *place, "remove one of them");
        return;
    }
    *place = here(scope, statement->header);
    if (key->kind == QUEUE_FLAG ||
        (key->kind == QUEUE_SECONDS ? read_seconds(scope, statement->arguments.items[0], &value.seconds)
                                    : read_number(scope, statement->arguments.items[0], key, &value.number)))
        queue_set(&draft->queue.settings, key, value);
}

static void reject_statement(const Scope *scope, const Statement *statement)
{
    Word head = statement->head;
    if (statement->kind != STATEMENT_PLAIN || find_name(scope, NAMES_TYPES, head)) {
        add_advice(complain(scope, E_MISPLACED, head.span, "`%s` cannot stand in a queue", head.text),
                   "a queue holds only its limits, such as `max-nodes 2`");
        return;
    }
    Nearest nearest = {.word = head.text};
    Text known = {0};
    for (size_t i = 0; queue_key_at(i); i++) {
        nearest_offer(&nearest, queue_key_at(i)->name);
        text_printf(&known, "%s%s", i ? ", " : "a queue takes ", queue_key_at(i)->name);
    }
    const char *advice = text_finish(&known, scope->scratch);
    suggest_or_advise(complain(scope, E_UNKNOWN_WORD, head.span, "unknown queue setting `%s`", head.text),
                      head.span, nearest.best,
                      same_text(head.text, "hosts") ? "write `queue \"NAME\" on \"HOSTS\"`" : advice);
}

/* A queue holds no resources, so no type hides a key. */
static void visit(Scope *scope, const Statement *statement, void *context)
{
    const QueueKey *key = statement->kind == STATEMENT_PLAIN ? queue_key_named(statement->head.text) : NULL;
    if (!key)
        reject_statement(scope, statement);
    else if (check_form(scope, statement, queue_key_form(key)))
        apply_key(scope, statement, key, context);
}

static void lose(Scope *scope, const Statement *broken, void *context)
{
    (void)scope, (void)broken;
    ((QueueDraft *)context)->cluster->damaged = true;
}

static void check_limits(const Scope *scope, QueueDraft *draft)
{
    for (size_t i = 0; queue_key_at(i); i++) {
        const QueueKey *key = queue_key_at(i);
        if (!queue_contradicts(&draft->queue.settings, key))
            continue;
        Diagnostic *fault = report(scope->evaluator->diagnostics, E_CLUSTER, *place_of(draft, key),
                                   "`%s` is more than `%s`", key->name, key->at_most);
        add_note_at(fault, *place_of(draft, queue_key_named(key->at_most)), "the limit is here");
        add_advice(fault, "change one of them");
    }
}

static bool check_against(const Scope *scope, QueueDraft *draft, const ClusterQueue *earlier)
{
    Diagnostics *diagnostics = scope->evaluator->diagnostics;
    const jslm_queue *own = &draft->queue.settings, *other = &earlier->settings;
    Diagnostic *fault;
    if (same_text(own->name, other->name)) {
        fault = report(diagnostics, E_DUPLICATE_NAME, draft->queue.span, "there is already a queue `%s`",
                       own->name);
        add_advice(fault, "rename one, or join them");
    } else if (!*own->name || !*other->name) {
        fault =
            report(diagnostics, E_CLUSTER, draft->queue.span, "a queue with no name must be the only one");
        add_advice(fault, "give each a name");
    } else if (own->is_default && other->is_default) {
        fault = report(diagnostics, E_CLUSTER, *place_of(draft, queue_key_named("default")),
                       "`%s` is the default queue already", other->name);
        add_advice(fault, "keep `default` in one queue");
    } else {
        return true;
    }
    add_note_at(fault, earlier->span, "the other is here");
    return false;
}

void evaluate_queue(const Scope *scope, const Statement *statement, TextSetting hosts, Cluster *cluster)
{
    const char *name = evaluate_string(scope, statement->arguments.items[0]);
    jslm_queue settings = {.api = JSLM_API, .name = name, .hosts = hosts.text, .is_default = name && !*name};
    QueueDraft draft = {.cluster = cluster, .queue = {settings, here(scope, statement->header), hosts.span}};
    if (statement->body)
        walk_block(scope, statement->body, &(Walker){visit, lose, &draft});
    check_limits(scope, &draft);
    if (!name || !spend(scope, statement->header, cluster->queues.count))
        return;
    EACH (earlier, cluster->queues)
        if (!check_against(scope, &draft, earlier))
            return;
    PUSH(scope->evaluator->arena, cluster->queues, draft.queue);
}
