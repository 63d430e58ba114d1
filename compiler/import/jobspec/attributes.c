/* A jobspec's attributes. Those that the language has a word for become settings; any other is kept as it is.
 */
#include <stdlib.h>

#include "compiler/base/limits.h"
#include "compiler/import/jobspec/parts.h"
#include "compiler/syntax/constraint.h"
#include "jslmatch.h"
#include "runtime/util/property.h"

static bool nests_within(const Field *field, int levels)
{
    EACH_FIELD (member, field)
        if (levels == 0 || !nests_within(&member, levels - 1))
            return false;
    return true;
}

json_t *keep_value(JobReading *reading, const Field *field)
{
    if (nests_within(field, MAX_NESTING))
        return json_owned_by(reading->arena, json_incref(field->value));
    report(reading->diagnostics, E_LIMIT, field_span(field), "this nests deeper than the limit of %d",
           MAX_NESTING);
    return json_null();
}

/* The keys from `attributes` down to the field, which lies `depth` below it. */
static void add_path(Arena *arena, Strings *path, const Field *field, int depth)
{
    if (depth > 1)
        add_path(arena, path, field->parent, depth - 1);
    PUSH(arena, *path, arena_strdup(arena, field->key));
}

void keep_attribute(JobReading *reading, Attributes *list, const Field *field, int depth)
{
    Attribute attribute = {.value = keep_value(reading, field), .span = field_span(field)};
    add_path(reading->arena, &attribute.path, field, depth);
    PUSH(reading->arena, *list, attribute);
}

static const char WHOLE[] = "whole", IN_PART[] = "in part";

/* With aliases, neither a value nor its place tells one attribute from another. */
static const char *path_key(JobReading *reading, const Field *field)
{
    Text key = {0};
    for (; field != reading->document; field = field->parent)
        text_printf(&key, "%zu.", field->index);
    return text_finish(&key, &reading->scratch);
}

void take_attribute(JobReading *reading, const Field *field)
{
    for (const Field *at = field; at != reading->document; at = at->parent)
        map_put(&reading->scratch, &reading->taken, path_key(reading, at), at == field ? WHOLE : IN_PART);
}

bool is_taken(JobReading *reading, const Field *field)
{
    return map_get(&reading->taken, path_key(reading, field)) == WHOLE;
}

static void keep_rest(JobReading *reading, const Field *field, int depth)
{
    const char *taken =
        reading->taken.entries.count ? map_get(&reading->taken, path_key(reading, field)) : NULL;
    if (!taken)
        keep_attribute(reading, &reading->job->attributes, field, depth);
    else if (taken == IN_PART)
        EACH_FIELD (member, field)
            keep_rest(reading, &member, depth + 1);
}

Environment read_environment(JobReading *reading, const Field *object)
{
    Environment environment = {0};
    if (!expect_object(object))
        return environment;
    EACH_FIELD (member, object) {
        const char *value = json_is_null(member.value) ? NULL : expect_text(&member);
        PUSH(reading->arena, environment,
             (Variable){arena_strdup(reading->arena, member.key), value, field_span(&member)});
    }
    return environment;
}

TextSetting read_text(const Field *field)
{
    return (TextSetting){expect_text(field), field_span(field)};
}

static TimeSetting read_seconds(const Field *field)
{
    const char *text = json_string_value(field->value);
    if (text && strchr(text, ':'))
        add_advice(field_error(field, "must be a number of seconds, not a Slurm-style time"),
                   "write the seconds, such as 5400 for 01:30:00");
    else if (!json_is_number(field->value))
        add_advice(field_error(field, "must be a number of seconds, not %s", json_kind_phrase(field->value)),
                   "write it in plain digits, such as 3600 or 0.5");
    else if (json_number_value(field->value) < 0)
        field_error(field, "must not be negative");
    return (TimeSetting){json_number_value(field->value), field_span(field)};
}

static void read_metadata(JobReading *reading, const Field *object)
{
    if (!expect_object(object))
        return;
    EACH_FIELD (member, object) {
        if (!expect_text(&member))
            continue;
        if (same_text(member.key, "name"))
            reading->job->name.span = field_span(&member);
        else
            keep_attribute(reading, &reading->job->attributes, &member, 3);
    }
}

/* Whether every dependency is written with it. */
static bool is_usual_key(const Field *member)
{
    const char *text = json_string_value(member->value);
    return same_text(member->key, "scheme") || same_text(member->key, "value") ||
           (same_text(member->key, "type") && same_text(text, "in")) ||
           (same_text(member->key, "scope") && same_text(text, "user"));
}

/* All who wait for a sweep repeat the names of its jobs. */
static const char *shared_text(JobReading *reading, const Field *field)
{
    const char *text = json_string_value(field->value);
    const char *known = text ? map_get(&reading->reader->words, text) : NULL;
    if (!known && (known = expect_text(field)))
        map_put(reading->arena, &reading->reader->words, known, known);
    return known;
}

/* RFC 26 */
static void read_dependency(JobReading *reading, const Field *object)
{
    if (!expect_object(object))
        return;
    Field scheme = field_member(object, "scheme");
    Field value = field_member(object, "value");
    const char *scheme_text = shared_text(reading, &scheme);
    Dependency dependency = dependency_from(scheme_text, shared_text(reading, &value), object->place->span);
    if (dependency.value && same_text(scheme_text, dependency_rules[NOT_BEFORE].scheme) &&
        (dependency.kind != NOT_BEFORE || strtod(dependency.value, NULL) < 0))
        field_error(&value, "must be the seconds since 1970, such as \"1799136000\"");
    EACH_FIELD (member, object) {
        if (is_usual_key(&member))
            continue;
        if (!dependency.keys)
            dependency.keys = json_owned_by(reading->arena, json_object());
        json_object_set(dependency.keys, member.key, keep_value(reading, &member));
    }
    PUSH(reading->arena, reading->job->dependencies, dependency);
}

static void read_dependencies(JobReading *reading, const Field *list)
{
    if (!expect_list(list))
        return;
    /* Growing by steps would leave as much again behind in the arena. */
    uint32_t count = (uint32_t)json_array_size(list->value);
    reading->job->dependencies.items = arena_alloc(reading->arena, count * sizeof(Dependency));
    reading->job->dependencies.capacity = count;
    EACH_FIELD (dependency, list)
        read_dependency(reading, &dependency);
}

static void check_constraint_value(const char *kind, Field *field)
{
    /* Fluxion takes `ranks: [0]` too. */
    if (same_text(kind, "ranks") && json_is_integer(field->value) && json_integer_value(field->value) >= 0) {
        field->value = json_sprintf("%lld", json_integer_value(field->value));
        json_array_set_new(field->parent->value, field->index, field->value);
    }
    const char *text = expect_text(field);
    jslm_error error;
    jslm_idset ranks = {0};
    size_t hosts;
    if (!text)
        return;
    if (same_text(kind, "properties") && !is_property_test(text))
        field_error(field, "must name a property: %s", property_fault(field->diagnostics->arena, text));
    else if (same_text(kind, "hostlist") && jslm_hostlist_count(text, &hosts, &error) != JSLM_OK)
        field_error(field, "is not a hostlist: %s", error.message);
    else if (same_text(kind, "ranks") && jslm_idset_parse(text, &ranks, &error) != JSLM_OK)
        field_error(field, "is not an idset: %s", error.message);
    jslm_idset_free(&ranks);
}

/* RFC 31 */
static void check_constraint(const Field *object)
{
    if (!expect_keys(object, jobspec_constraint_keys))
        return;
    EACH_FIELD (list, object) {
        bool is_logic = same_text(list.key, "and") || same_text(list.key, "or") || same_text(list.key, "not");
        if (!expect_list(&list))
            continue;
        EACH_FIELD (operand, &list) {
            if (is_logic)
                check_constraint(&operand);
            else
                check_constraint_value(list.key, &operand);
        }
    }
}

static void read_constraints(JobReading *reading, const Field *object)
{
    /* Checking respells numbers, and an alias may share the original. */
    Field copy = *object;
    if (keep_value(reading, object) != object->value)
        return;
    copy.value = json_owned_by(reading->arena, json_deep_copy(object->value));
    check_constraint(&copy);
    PUSH(reading->arena, reading->job->requirements, (Requirement){copy.value, field_span(object)});
}

static void read_system_attribute(JobReading *reading, const Field *field)
{
    Job *job = reading->job;
    if (same_text(field->key, "cwd"))
        job->cwd = read_text(field);
    else if (same_text(field->key, "queue"))
        job->queue = read_text(field);
    else if (same_text(field->key, "bank"))
        job->bank = read_text(field);
    else if (same_text(field->key, "reservation"))
        job->within = read_text(field);
    else if (same_text(field->key, "project"))
        job->project = read_text(field);
    else if (same_text(field->key, "duration"))
        job->duration = read_seconds(field);
    else if (same_text(field->key, "preemptible-after"))
        job->preemptible_after = read_seconds(field);
    else if (same_text(field->key, "environment"))
        job->environment = read_environment(reading, field);
    else if (same_text(field->key, "job"))
        read_metadata(reading, field);
    else if (same_text(field->key, "dependencies"))
        read_dependencies(reading, field);
    else if (same_text(field->key, "constraints"))
        read_constraints(reading, field);
    else
        keep_rest(reading, field, 2);
}

static void lift_settings(JobReading *reading, const Field *system)
{
    Field files = field_member(system, "files");
    Field shell = field_member(system, "shell");
    Field options = field_member(&shell, "options");
    Field own = field_member(system, "jsl");
    lift_batch(reading, &files, &options);
    lift_files(reading, &files);
    lift_shell_options(reading, &options);
    lift_own_settings(reading, &own);
}

void read_attributes(JobReading *reading, const Field *attributes)
{
    if (json_is_null(attributes->value) || !expect_keys(attributes, jobspec_attribute_keys))
        return;
    Field system = field_member(attributes, "system");
    Field user = field_member(attributes, "user");
    if (json_is_object(system.value) && reading->diagnostics->errors == reading->earlier_errors)
        lift_settings(reading, &system);
    if (system.value && expect_object(&system))
        EACH_FIELD (member, &system)
            read_system_attribute(reading, &member);
    if (user.value && expect_object(&user))
        EACH_FIELD (member, &user)
            keep_attribute(reading, &reading->job->attributes, &member, 2);
}
