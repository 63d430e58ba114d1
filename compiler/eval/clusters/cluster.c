/* The statements of a `cluster` block. */
#include "compiler/eval/clusters/cluster.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/eval/clusters/queue.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/values/expression.h"
#include "compiler/eval/walk.h"
#include "jslmatch.h"
#include "runtime/util/property.h"

typedef struct PartDraft {
    Cluster *cluster;
    Part *part;
    struct PartDraft *outer;
    uint64_t id_count;
} PartDraft;

static void evaluate_part_body(const Scope *scope, const Block *body, PartDraft *draft);

static PartDraft add_part(const Scope *scope, Cluster *cluster, PartDraft *outer, const Type *type, Span span)
{
    Part *part = NEW(scope->evaluator->arena, Part);
    *part = (Part){
        .type = type, .count = 1, .size = 1, .number = cluster->parts.count, .span = here(scope, span)};
    PUSH(scope->evaluator->arena, cluster->parts, part);
    if (outer)
        PUSH(scope->evaluator->arena, *(type ? &outer->part->parts : &outer->part->additions), part);
    return (PartDraft){cluster, part, outer, 0};
}

/* Not given, after an error. */
static TextSetting check_set(const Scope *scope, const Expr *expr, const char *text, bool is_hostlist,
                             uint64_t *count)
{
    if (!text)
        return (TextSetting){0};
    jslm_error error;
    jslm_idset ids = {0};
    size_t hosts = 0;
    jslm_status status =
        is_hostlist ? jslm_hostlist_count(text, &hosts, &error) : jslm_idset_parse(text, &ids, &error);
    *count = is_hostlist ? hosts : jslm_idset_count(&ids);
    jslm_idset_free(&ids);
    if (status == JSLM_OK && *count)
        return (TextSetting){text, here(scope, expr->span)};
    add_advice(complain(scope, status == JSLM_TOO_LARGE ? E_LIMIT : E_BAD_VALUE, expr->span, "%s",
                        status == JSLM_OK ? "this list is empty" : error.message),
               "write it like %s", is_hostlist ? "\"n[0-7],login\"" : "\"0-7,16\"");
    return (TextSetting){0};
}

static TextSetting read_set(const Scope *scope, const Expr *expr, bool is_hostlist, uint64_t *count)
{
    return check_set(scope, expr, evaluate_string(scope, expr), is_hostlist, count);
}

static TextSetting read_hosts(const Scope *scope, const Expr *expr)
{
    uint64_t count;
    return read_set(scope, expr, true, &count);
}

static void set_once(const Scope *scope, const Statement *statement, const PartDraft *draft,
                     TextSetting *field, TextSetting value)
{
    if (draft->outer && !draft->part->type) {
        add_advice(complain(scope, E_MISPLACED, statement->head.span, "`%s` cannot stand in `on`",
                            statement->head.text),
                   "`on` adds resources, `attr` and `via` to hosts that are there already");
    } else if (field->text) {
        reject_duplicate(scope, statement->head.text, statement->header, field->span, "join them in one");
    } else {
        *field = value;
    }
}

static void apply_hosts(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    set_once(scope, statement, draft, &draft->part->hosts, read_hosts(scope, statement->arguments.items[0]));
}

static void apply_ranks(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    uint64_t count;
    set_once(scope, statement, draft, &draft->part->ranks,
             read_set(scope, statement->arguments.items[0], false, &count));
}

static void apply_ids(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    set_once(scope, statement, draft, &draft->part->ids,
             read_set(scope, statement->arguments.items[0], false, &draft->id_count));
}

static void apply_name(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    TextSetting name = {evaluate_string(scope, statement->arguments.items[0]),
                        here(scope, statement->header)};
    set_once(scope, statement, draft, &draft->part->name, name);
}

static void apply_properties(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    Mark mark = {.value = "", .of_hosts = true};
    if (same_text(statement->phrase.text, "on") && statement->phrase_value)
        mark.hosts = read_hosts(scope, statement->phrase_value);
    else if (statement->phrase.text)
        reject_phrase(scope, statement, "properties \"NAME\", ... [on \"HOSTS\"]");
    EACH (argument, statement->arguments) {
        mark.key = evaluate_string(scope, *argument);
        if (mark.key && (!*mark.key || strpbrk(mark.key, NOT_IN_PROPERTIES ",")))
            add_advice(complain(scope, E_BAD_VALUE, (*argument)->span,
                                "a property cannot be empty or hold any of ! & ' \" ^ ` | ( ) ,"),
                       "give each its own string: `properties \"a\", \"b\"`");
        else if (mark.key)
            PUSH(scope->evaluator->arena, draft->part->marks, mark);
    }
}

static void apply_down(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    if (!statement->arguments.count)
        PUSH(scope->evaluator->arena, draft->part->marks, (Mark){0});
    EACH (argument, statement->arguments)
        PUSH(scope->evaluator->arena, draft->part->marks,
             (Mark){.of_hosts = true, .hosts = read_hosts(scope, *argument)});
}

static void apply_attribute(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    Mark mark = {.key = evaluate_key(scope, statement->key.items[0])};
    mark.value = value_text(scope, statement->value->span, evaluate_expr(scope, statement->value));
    if (statement->key.count > 1)
        reject_form(scope, statement, "attr KEY = VALUE");
    if (!mark.key || !mark.value || !spend(scope, statement->header, draft->part->marks.count))
        return;
    EACH (earlier, draft->part->marks) {
        if (!earlier->of_hosts && same_text(earlier->key, mark.key)) {
            add_advice(complain(scope, E_DUPLICATE_SETTING, statement->header, "duplicate setting `attr %s`",
                                mark.key),
                       "remove one of them");
            return;
        }
    }
    PUSH(scope->evaluator->arena, draft->part->marks, mark);
}

static void apply_on(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    if (!statement->arguments.count || !statement->body) {
        reject_form(scope, statement, "on \"HOSTS\" { ... }");
        return;
    }
    PartDraft addition = add_part(scope, draft->cluster, draft, NULL, statement->header);
    addition.part->hosts = read_hosts(scope, statement->arguments.items[0]);
    evaluate_part_body(scope, statement->body, &addition);
}

#define QUEUE_USAGE "queue \"NAME\" [on \"HOSTS\"] [{ ... }]"

/* Schedulers allow a queue with no hosts. */
static TextSetting read_queue_hosts(const Scope *scope, const Expr *expr)
{
    const char *text = evaluate_string(scope, expr);
    uint64_t count;
    return same_text(text, "") ? (TextSetting){text, here(scope, expr->span)}
                               : check_set(scope, expr, text, true, &count);
}

static void apply_queue(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    if (draft->outer) {
        add_advice(complain(scope, E_MISPLACED, statement->header, "`queue` cannot stand in `%s`",
                            draft->part->type ? draft->part->type->name : "on"),
                   "move it to the cluster's own block, and name its hosts with `on \"HOSTS\"`");
    } else if (!statement->arguments.count) {
        reject_form(scope, statement, QUEUE_USAGE);
    } else if (!statement->phrase.text) {
        evaluate_queue(scope, statement, (TextSetting){0}, draft->cluster);
    } else if (same_text(statement->phrase.text, "on") && statement->phrase_value) {
        evaluate_queue(scope, statement, read_queue_hosts(scope, statement->phrase_value), draft->cluster);
    } else {
        reject_phrase(scope, statement, QUEUE_USAGE);
    }
}

/* clang-format off */
static const ClusterWord words[] = {
    {"hosts", {"hosts \"n[0-7]\"", PART_ARGUMENT, PART_ARGUMENT}, apply_hosts,
     "The names of the nodes in this block, in order."},
    {"ranks", {"ranks \"19-22\"", PART_ARGUMENT, PART_ARGUMENT}, apply_ranks,
     "The ranks of the nodes in this block. By default they count from 0."},
    {"ids", {"ids \"24-47\"", PART_ARGUMENT, PART_ARGUMENT}, apply_ids,
     "The numbers of this block's resources."},
    {"name", {"name \"TEXT\"", PART_ARGUMENT, PART_ARGUMENT}, apply_name,
     "The name of this block's resource."},
    {"properties", {"properties \"NAME\", ... [on \"HOSTS\"]", PART_ARGUMENTS | PART_PHRASE, PART_ARGUMENTS}, apply_properties,
     "Properties of hosts, which `require` tests."},
    {"down", {"down [\"HOSTS\"]", PART_ARGUMENTS, 0}, apply_down,
     "Marks those hosts, or this block's resources, as unavailable."},
    {"attr", {"attr KEY = VALUE", PART_ASSIGNMENT, PART_ASSIGNMENT}, apply_attribute,
     "An attribute of this block's resources, which `where` tests."},
    {"on", {"on \"HOSTS\" { ... }", PART_ARGUMENT | PART_BLOCK, PART_BLOCK}, apply_on,
     "Adds to those hosts only."},
    {"queue", {QUEUE_USAGE, PART_ARGUMENT | PART_PHRASE | PART_BLOCK, PART_ARGUMENT}, apply_queue,
     "A queue, which Slurm calls a partition: its hosts, by default all, and the limits on its jobs."},
};
/* clang-format on */

const ClusterWord *cluster_word_at(size_t index)
{
    return index < LENGTH_OF(words) ? &words[index] : NULL;
}

const ClusterWord *cluster_word_named(const char *name)
{
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (same_text(words[i].name, name))
            return &words[i];
    return NULL;
}

static void evaluate_link(const Scope *scope, const Statement *statement, PartDraft *draft)
{
    static const char usage[] = "via SUBSYSTEM TARGET [where TEST]";
    Link link = {find_subsystem(scope, statement->name), evaluate_key(scope, statement->value),
                 .span = here(scope, statement->header)};
    Resource tested = {0};
    EACH (test, statement->tests)
        evaluate_test(scope, *test, &tested);
    EACH (test, tested.tests)
        PUSH(scope->evaluator->arena, link.tests, *test);
    if (statement->label || statement->sharing.text)
        reject_form(scope, statement, usage);
    else if (check_form(scope, statement, (Form){usage, PART_MODIFIERS, 0}) && link.subsystem && link.target)
        PUSH(scope->evaluator->arena, draft->part->links, link);
    else
        draft->cluster->damaged = true;
}

static void evaluate_size(const Scope *scope, const Expr *expr, Part *part)
{
    Resource counted = {.type = part->type, .count = count_exactly(1)};
    evaluate_count(scope, expr, &counted);
    if (counted.count.kind != COUNT_EXACT)
        add_advice(complain(scope, E_COUNT, expr->span, "a cluster has an exact number of each resource"),
                   "write one number");
    *(part->type->is_pool ? &part->size : &part->count) = counted.count.min;
    part->unit = counted.unit;
}

bool part_may_stand_in(Role role, Role above)
{
    return !(ROLE_BIT(role) & COMPUTE_ROLES) || !(ROLE_BIT(above) & COMPUTE_ROLES) || above < role;
}

static void check_nesting(const Scope *scope, const PartDraft *draft)
{
    const Type *type = draft->part->type;
    for (const PartDraft *outer = draft->outer; outer; outer = outer->outer) {
        /* An addition stands for a node. */
        Role above = outer->part->type ? outer->part->type->role : outer->outer ? ROLE_NODE : ROLE_OTHER;
        if (!part_may_stand_in(type->role, above) || (outer->part->type && outer->part->type->is_pool)) {
            add_advice(complain(scope, E_NESTING, draft->part->span, "`%s` cannot stand within `%s`",
                                type->name, outer->part->type ? outer->part->type->name : "on"),
                       "move it out");
            return;
        }
        outer->part->holds_nodes |= type->role == ROLE_NODE;
    }
}

static void evaluate_part(const Scope *scope, const Statement *statement, const Type *type, PartDraft *outer)
{
    static const char usage[] = "TYPE [COUNT] [as LABEL] [{ ... }]";
    PartDraft draft = add_part(scope, outer->cluster, outer, type, statement->header);
    Part *part = draft.part;
    if (statement->sharing.text || statement->tests.count)
        reject_form(scope, statement, usage);
    else if (check_form(scope, statement, (Form){usage, PART_ARGUMENT | PART_MODIFIERS | PART_BLOCK, 0}) &&
             statement->arguments.count)
        evaluate_size(scope, statement->arguments.items[0], part);
    part->label = statement->label ? evaluate_key(scope, statement->label) : NULL;
    check_nesting(scope, &draft);
    if (statement->body)
        evaluate_part_body(scope, statement->body, &draft);
    if (part->ids.text && (type->is_pool || !statement->arguments.count))
        part->count = (int64_t)draft.id_count;
    else if (part->ids.text && draft.id_count % (uint64_t)part->count)
        add_advice(complain(scope, E_CLUSTER, part->ids.span, "%" PRIu64 " ids do not fit %" PRId64 " `%s`",
                            draft.id_count, part->count, type->name),
                   "give one for each, or a multiple of that to deal out among the parents");
}

static void reject_statement(const Scope *scope, const Statement *statement, const Type *type)
{
    Word head = statement->head;
    if (type || statement->kind != STATEMENT_PLAIN) {
        add_advice(complain(scope, E_MISPLACED, head.span, "`%s` cannot stand in a cluster", head.text),
                   "a cluster says what there is; this belongs in a job");
        return;
    }
    if (queue_key_named(head.text)) {
        add_advice(complain(scope, E_MISPLACED, head.span, "`%s` is only for a queue", head.text),
                   "put it in `queue \"NAME\" { ... }`");
        return;
    }
    if (scope->module->incomplete)
        return;
    Diagnostic *unknown =
        complain(scope, E_UNKNOWN_WORD, head.span, "unknown type or cluster setting `%s`", head.text);
    Nearest nearest = {.word = head.text};
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        nearest_offer(&nearest, words[i].name);
    offer_names(scope, NAMES_TYPES, &nearest);
    if (!suggest_use(scope, unknown, NAMES_TYPES, head.text))
        suggest_or_advise(unknown, head.span, nearest.best,
                          arena_printf(scope->scratch, "declare a type with `type %s`", head.text));
}

static void visit(Scope *scope, const Statement *statement, void *context)
{
    PartDraft *draft = context;
    bool is_plain = statement->kind == STATEMENT_PLAIN;
    const Type *type = is_plain ? find_name(scope, NAMES_TYPES, statement->head) : NULL;
    const ClusterWord *word = is_plain && !type ? cluster_word_named(statement->head.text) : NULL;
    if (statement->kind == STATEMENT_VIA) {
        evaluate_link(scope, statement, draft);
    } else if (type && type->role != ROLE_SLOT) {
        evaluate_part(scope, statement, type, draft);
    } else if (!word) {
        reject_statement(scope, statement, type);
        draft->cluster->damaged = true;
    } else if (check_form(scope, statement, word->form)) {
        word->apply(scope, statement, draft);
    }
}

static void lose(Scope *scope, const Statement *broken, void *context)
{
    (void)scope, (void)broken;
    ((PartDraft *)context)->cluster->damaged = true;
}

static void evaluate_part_body(const Scope *scope, const Block *body, PartDraft *draft)
{
    walk_block(scope, body, &(Walker){visit, lose, draft});
}

Cluster *evaluate_cluster(const Declaration *declaration)
{
    const Scope *scope = &declaration->scope;
    Evaluator *evaluator = scope->evaluator;
    size_t earlier_faults = evaluator->diagnostics->errors + evaluator->error_values;
    Word name = declaration->statement->arguments.items[0]->name;
    Cluster *cluster = NEW(evaluator->arena, Cluster);
    *cluster = (Cluster){.name = name.text, .span = here(scope, name.span)};
    PartDraft root = add_part(scope, cluster, NULL, NULL, declaration->statement->header);
    cluster->root = root.part;
    evaluate_part_body(scope, declaration->statement->body, &root);
    cluster->damaged |= evaluator->diagnostics->errors + evaluator->error_values > earlier_faults;
    if (!cluster->damaged && !root.part->parts.count) {
        add_advice(complain(scope, E_CLUSTER, name.span, "cluster `%s` is empty", name.text),
                   "say what it has, as in `node 4 { core 8 }`");
        cluster->damaged = true;
    }
    EACH (part, cluster->parts)
        if ((*part)->type && same_text((*part)->type->name, "cluster"))
            return cluster;
    root.part->type = type_new(evaluator->arena, "cluster");
    if (!root.part->name.text)
        root.part->name = (TextSetting){name.text, cluster->span};
    return cluster;
}
