/* Settings that merge by key. */
#include <string.h>

#include "compiler/base/json.h"
#include "compiler/base/limits.h"
#include "compiler/eval/settings/setting.h"
#include "compiler/eval/values/expression.h"

/* A member of a jansson value takes about as much memory as this many steps stand for. */
enum { STEPS_PER_JSON_MEMBER = 6 };

static void set_variable(const Scope *scope, const Statement *statement, Place *place, const Expr *key,
                         const char *value)
{
    const char *name = evaluate_key(scope, key);
    if (!name)
        return;
    if (!*name || strchr(name, '='))
        add_advice(complain(scope, E_BAD_VALUE, key->span, "a variable's name cannot be empty or hold `=`"),
                   "write `env NAME = VALUE`");
    Text label = {0};
    text_add(&label, "env ");
    text_add(&label, name);
    Claim *held = claim(scope, place, text_finish(&label, scope->scratch), statement->header,
                        value ? string_value(value) : boolean_value(false));
    if (!held)
        return;
    Environment *environment =
        place == place->draft->root ? &place->draft->job->environment : &place->task.environment;
    if (!held->index) {
        PUSH(scope->evaluator->arena, *environment, (Variable){0});
        held->index = environment->count;
    }
    environment->items[held->index - 1] = (Variable){name, value, held->span};
}

void apply_env(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const char *value = value_text(scope, statement->value->span, evaluate_expr(scope, statement->value));
    if (statement->key.count != 1)
        reject_form(scope, statement, setting->form.usage);
    else if (value)
        set_variable(scope, statement, place, statement->key.items[0], value);
}

void apply_unset(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    (void)setting;
    EACH (name, statement->arguments)
        set_variable(scope, statement, place, *name, NULL);
}

/* One `attr` statement on its way into a list of attributes. */
typedef struct {
    const Scope *scope;
    const Statement *statement;
    Place *place;
    Attributes *attributes;
    Strings path;
    Text key; /* the statement's word and the path, as a program would write them */
} Merge;

/* Whether the path so far can be a `leaf`, or lead further: it cannot be both. */
static bool check_level(Merge *merge, bool leaf)
{
    Draft *draft = merge->place->draft;
    const Claim *value = map_get(&merge->place->claims, merge->key.data);
    const Span *inner = map_get(&draft->key_prefixes, merge->key.data);
    const Span *rival = leaf ? inner : value ? &value->span : NULL;
    Span span = here(merge->scope, merge->statement->header);
    if (rival) {
        Diagnostic *both = complain(merge->scope, E_DUPLICATE_SETTING, span,
                                    "`%s` is given both a value and keys beneath it", merge->key.data);
        add_note_at(both, *rival, "the other is here");
        add_advice(both, "move one of them to another key");
    } else if (!leaf && !inner) {
        map_put(&draft->scratch, &draft->key_prefixes, arena_strdup(&draft->scratch, merge->key.data),
                arena_copy(&draft->scratch, &span, sizeof span));
    }
    return !rival;
}

static bool descend(Merge *merge, const char *key)
{
    if (merge->path.count && !check_level(merge, false))
        return false;
    text_add_char(&merge->key, merge->path.count ? '.' : ' ');
    if (*key && !strpbrk(key, ".\"' \t\n"))
        text_add(&merge->key, key);
    else
        text_add_quoted(&merge->key, key);
    PUSH(merge->scope->scratch, merge->path, key);
    return true;
}

/* An object is taken apart, so that it merges key by key like dotted statements do. */
static void merge_value(Merge *merge, json_t *value)
{
    const Scope *scope = merge->scope;
    Arena *arena = scope->evaluator->arena;
    if (!spend(scope, merge->statement->header, merge->key.length / 8 + 1))
        return;
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at)) {
        size_t key_length = merge->key.length;
        if (!descend(merge, json_object_iter_key(at)))
            return;
        merge_value(merge, json_object_iter_value(at));
        merge->path.count--;
        text_truncate(&merge->key, key_length);
    }
    if (json_object_size(value) || !check_level(merge, true))
        return;
    Claim *held = claim(scope, merge->place, arena_strdup(scope->scratch, merge->key.data),
                        merge->statement->header, (Value){.kind = VALUE_JSON, .json = value});
    if (!held)
        return;
    if (!held->index) {
        PUSH(arena, *merge->attributes, (Attribute){0});
        held->index = merge->attributes->count;
    }
    uint32_t length = merge->path.count;
    Strings path = {arena_copy(arena, merge->path.items, length * sizeof(char *)), length, length};
    merge->attributes->items[held->index - 1] = (Attribute){path, value, held->span};
}

void merge_attribute(const Scope *scope, const Statement *statement, Place *place, Attributes *attributes)
{
    Merge merge = {.scope = scope, .statement = statement, .place = place, .attributes = attributes};
    Value value = evaluate_expr(scope, statement->value);
    if (statement->key.count > MAX_NESTING)
        pass_limit(scope, statement->header, "a key may nest at most 256 deep", "shorten it");
    bool valid = value.kind != VALUE_ERROR &&
                 spend(scope, statement->value->span, value_weight(value) * STEPS_PER_JSON_MEMBER);
    text_add(&merge.key, statement->head.text);
    EACH (part, statement->key) {
        const char *key = evaluate_key(scope, *part);
        valid = valid && key && descend(&merge, key);
    }
    if (valid)
        merge_value(&merge, json_owned_by(scope->evaluator->arena, value_to_json(value)));
    text_free(&merge.key);
}

void apply_attr(const Scope *scope, const Statement *statement, Place *place, const Setting *setting)
{
    const Expr *first = statement->key.items[0];
    const char *section = evaluate_key(scope, first);
    bool is_section = same_text(section, "user") || same_text(section, "system");
    if (is_section && statement->key.count > 1)
        merge_attribute(scope, statement, place, &place->draft->job->attributes);
    else if (is_section)
        reject_form(scope, statement, setting->form.usage);
    else if (section)
        add_fix(
            complain(scope, E_BAD_VALUE, first->span, "an attribute's key starts with `user` or `system`"),
            (Span){first->span.origin, first->span.start, first->span.start}, "user.", "put it under `user`");
}
