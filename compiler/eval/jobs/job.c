/* The statements of a job's body, each handed to the part that knows it. */
#include "compiler/base/limits.h"
#include "compiler/eval/jobs/draft.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/walk.h"

Place *place_new(Draft *draft, Resource *resource)
{
    Place *place = NEW(&draft->scratch, Place);
    place->draft = draft;
    place->resource = resource;
    PUSH(&draft->scratch, draft->places, place);
    return place;
}

static const char *nearest_word(const Scope *scope, const char *word)
{
    Nearest nearest = {.word = word, .best = habit_of(word).meant};
    offer_names(scope, NAMES_TYPES, &nearest);
    for (size_t i = 0; setting_at(i); i++)
        nearest_offer(&nearest, setting_at(i)->name);
    nearest_offer(&nearest, "run");
    nearest_offer(&nearest, "after");
    nearest_offer(&nearest, "via");
    return nearest.best;
}

static bool gives_task(const char *word)
{
    return same_text(word, "run") || same_text(word, "script") || same_text(word, "task");
}

/* `meant` is the word that the lost statement probably had, or NULL. */
static void note_loss(Draft *draft, const char *meant, bool had_block)
{
    draft->job->damaged = true;
    draft->job->incomplete |= had_block || !(meant && (setting_named(meant) || gives_task(meant)));
    draft->may_lack_task |= had_block || !meant || gives_task(meant);
}

static void reject_word(const Scope *scope, const Statement *statement, Place *place)
{
    Word head = statement->head;
    Diagnostic *unknown = scope->module->incomplete ? NULL
                                                    : complain(scope, E_UNKNOWN_WORD, head.span,
                                                               "unknown type or setting `%s`", head.text);
    const char *meant = NULL;
    if (suggest_use(scope, unknown, NAMES_TYPES, head.text)) {
        meant = head.text;
    } else if (unknown && find_name(scope, NAMES_TEMPLATES, head)) {
        add_advice(unknown, "call the template as `%s(...)`, with no space before the `(`", head.text);
    } else if (unknown) {
        meant = nearest_word(scope, head.text);
        add_suggestion(unknown, head.span, meant);
        if (!meant && habit_of(head.text).advice)
            add_advice(unknown, "%s", habit_of(head.text).advice);
        else if (!meant)
            add_advice(unknown, "declare a type with `type %s`; a command starts with `run`", head.text);
    }
    note_loss(place->draft, meant, statement->body != NULL);
    /* Its block may have mistakes of its own. */
    if (statement->body) {
        Resource *stand_in = NEW(scope->evaluator->arena, Resource);
        *stand_in =
            (Resource){.type = type_new(scope->evaluator->arena, head.text), .count = count_exactly(1)};
        stand_in->span = here(scope, statement->header);
        resource_attach(scope->evaluator->arena, &place->draft->job->resources, place->resource, stand_in);
        evaluate_body(scope, statement->body, place_new(place->draft, stand_in));
    }
}

static bool reject_misplaced(const Scope *scope, const Statement *statement, Place *place, const char *advice)
{
    Word head = statement->head;
    const char *where = scope->in_defaults          ? "defaults"
                        : place->draft->job->window ? "a reservation"
                        : place->is_task            ? "a task"
                        : place->resource           ? "a resource"
                                                    : "a job";
    add_advice(complain(scope, E_MISPLACED, head.span, "`%s` cannot stand in %s", head.text, where), "%s",
               advice);
    note_loss(place->draft, head.text, statement->body != NULL);
    return false;
}

static bool may_stand(const Scope *scope, const Statement *statement, Place *place, Reach reach)
{
    if (reach == REACH_JOB && place != place->draft->root)
        return reject_misplaced(scope, statement, place,
                                "move it to the job's own block, since it is for the whole job");
    if (reach == REACH_RESOURCE && place->is_task)
        return reject_misplaced(scope, statement, place,
                                "a task holds one command, with `tasks`, `env` and `distribution`");
    return true;
}

static void evaluate_plain(Scope *scope, const Statement *statement, Place *place)
{
    const Type *type = find_name(scope, NAMES_TYPES, statement->head);
    const Setting *setting = type ? NULL : setting_named(statement->head.text);
    if (type) {
        if (may_stand(scope, statement, place, REACH_RESOURCE))
            evaluate_resource(scope, statement, type, place);
    } else if (setting) {
        if (!may_stand(scope, statement, place, setting->reach))
            return;
        if (check_form(scope, statement, setting->form))
            setting->apply(scope, statement, place, setting);
        else
            note_loss(place->draft, setting->name, false);
    } else if (is_declaration_word(statement->head.text) && !same_text(statement->head.text, "cluster")) {
        reject_misplaced(scope, statement, place, "move it to the top of the file");
    } else {
        reject_word(scope, statement, place);
    }
}

static void nest_job(const Scope *scope, const Statement *statement, Place *place)
{
    Draft *draft = place->draft;
    if (draft->job->kind != JOB_BATCH)
        reject_misplaced(scope, statement, place,
                         "move it to the top of the file, or make the outer job a `batch`");
    else if (may_stand(scope, statement, place, REACH_JOB))
        PUSH(&draft->scratch, draft->jobs, (Declaration){.statement = statement, .scope = *scope});
}

static bool may_be_default(const Scope *scope, const Statement *statement)
{
    if (statement->kind != STATEMENT_PLAIN)
        return statement->kind == STATEMENT_AFTER;
    return !gives_task(statement->head.text) && !find_name(scope, NAMES_TYPES, statement->head);
}

static void visit(Scope *scope, const Statement *statement, void *context)
{
    Place *place = context;
    if (scope->in_defaults && !may_be_default(scope, statement)) {
        reject_misplaced(scope, statement, place,
                         "defaults hold settings; share resources and commands with a template");
        return;
    }
    if (place->draft->job->window && !suits_reservation(scope, statement)) {
        reject_misplaced(scope, statement, place,
                         "a reservation only holds resources; put this in a job `within` it");
        return;
    }
    switch (statement->kind) {
    case STATEMENT_PLAIN:
        evaluate_plain(scope, statement, place);
        break;
    case STATEMENT_RUN:
        evaluate_run(scope, statement, place);
        break;
    case STATEMENT_VIA:
        if (may_stand(scope, statement, place, REACH_RESOURCE))
            evaluate_via(scope, statement, place);
        break;
    case STATEMENT_AFTER:
        if (may_stand(scope, statement, place, REACH_JOB))
            evaluate_after(scope, statement, place);
        break;
    case STATEMENT_JOB:
    case STATEMENT_BATCH:
        nest_job(scope, statement, place);
        break;
    default:
        reject_misplaced(scope, statement, place, "move it to the top of the file");
        break;
    }
}

static void lose(Scope *scope, const Statement *broken, void *context)
{
    Place *place = context;
    if (broken && declares_job(broken) && place->draft->job->kind == JOB_BATCH)
        PUSH(&place->draft->scratch, place->draft->jobs, (Declaration){.statement = broken, .scope = *scope});
    bool is_known = broken && broken->head.text &&
                    (setting_named(broken->head.text) || find_name(scope, NAMES_TYPES, broken->head));
    bool is_whole = is_known && !broken->body;
    note_loss(place->draft, is_whole ? broken->head.text : NULL, false);
}

void evaluate_body(const Scope *scope, const Block *body, Place *place)
{
    walk_block(scope, body, &(Walker){visit, lose, place});
}

static void apply_defaults_of(const LoadedFile *file, int remoteness, Draft *draft)
{
    EACH (defaults, file->defaults) {
        Scope scope = defaults->scope;
        scope.scratch = &draft->scratch;
        scope.remoteness += remoteness;
        scope.in_defaults = true;
        evaluate_body(&scope, defaults->statement->body, draft->root);
    }
}

/* Beyond any template; a file's own defaults are nearer than those of the files it uses. */
static void apply_defaults(const Scope *scope, Draft *draft)
{
    int beyond_templates = 2 * MAX_NESTING;
    EACH (used, scope->home->module.used)
        apply_defaults_of(file_of(*used), 2 * beyond_templates, draft);
    apply_defaults_of(scope->home, beyond_templates, draft);
}

void check_defaults(const Scope *scope)
{
    Draft draft = {.job = &(Job){.id = ""}};
    draft.root = place_new(&draft, NULL);
    apply_defaults(scope, &draft);
    arena_free(&draft.scratch);
}

void evaluate_job(const Scope *outer, const Block *body, Job *job, const Map *siblings)
{
    Diagnostics *diagnostics = outer->evaluator->diagnostics;
    size_t earlier_errors = diagnostics->errors, earlier_values = outer->evaluator->error_values;
    Draft draft = {.job = job, .siblings = siblings};
    Scope scope = *outer;
    scope.scratch = &draft.scratch;
    draft.root = place_new(&draft, NULL);
    if (!job->window)
        apply_defaults(&scope, &draft);
    evaluate_body(&scope, body, draft.root);
    job->damaged |= diagnostics->errors > earlier_errors || scope.evaluator->error_values > earlier_values;
    finish_claims(&scope, &draft);
    finish_resources(&scope, &draft);
    if (job->kind == JOB_BATCH)
        finish_batch(&scope, &draft);
    finish_scripts(&scope, &draft);
    if (job->window)
        finish_reservation(&scope, &draft);
    else
        finish_tasks(&scope, &draft);
    job->damaged |= diagnostics->errors > earlier_errors;
    if (draft.jobs.count)
        job->jobs = evaluate_jobs(scope.evaluator, &draft.jobs, job);
    arena_free(&draft.scratch);
}
