#include "compiler/import/jobspec/document.h"

static Field field_at(const Field *container, size_t index, void *iterator)
{
    Field member = {.place = container->place, .parent = container, .index = index, .iterator = iterator};
    member.diagnostics = container->diagnostics;
    member.key = iterator ? json_object_iter_key(iterator) : NULL;
    member.value = iterator ? json_object_iter_value(iterator) : json_array_get(container->value, index);
    if (member.value && index < container->place->members.count)
        member.place = &container->place->members.items[index];
    return member;
}

Field field_first(const Field *container)
{
    return field_at(container, 0, json_object_iter(container->value));
}

Field field_next(const Field *member)
{
    return field_at(member->parent, member->index + 1,
                    json_object_iter_next(member->parent->value, member->iterator));
}

Field field_member(const Field *object, const char *key)
{
    if (json_object_get(object->value, key))
        EACH_FIELD (member, object)
            if (same_text(member.key, key))
                return member;
    return (Field){.place = object->place, .parent = object, .key = key, .diagnostics = object->diagnostics};
}

Span field_span(const Field *field)
{
    return span_source(field->place->key) ? span_join(field->place->key, field->place->span)
                                          : field->place->span;
}

static void add_path(Text *text, const Field *field)
{
    if (!field->parent)
        return;
    add_path(text, field->parent);
    if (field->key)
        text_printf(text, "%s%s", text->length ? "." : "", field->key);
    else
        text_printf(text, "[%zu]", field->index);
}

static Diagnostic *report_on(const Field *field, Span span, const char *complaint)
{
    Text path = {0};
    add_path(&path, field);
    Diagnostic *error = path.length
                            ? report(field->diagnostics, E_JOBSPEC, span, "`%s` %s", path.data, complaint)
                            : report(field->diagnostics, E_JOBSPEC, span, "a jobspec %s", complaint);
    text_free(&path);
    return error;
}

Diagnostic *field_error(const Field *field, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *complaint = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    Diagnostic *error = report_on(field, field->place->span, complaint);
    arena_free(&scratch);
    return error;
}

static bool expect(const Field *field, bool holds, const char *kind)
{
    if (holds)
        return true;
    Diagnostic *error = field->value
                            ? field_error(field, "must be %s, not %s", kind, json_kind_phrase(field->value))
                            : field_error(field, "is missing");
    /* In YAML, `60` and `no` are not strings, and it is easy to think that they are. */
    if (same_text(kind, "a string") && (json_is_number(field->value) || json_is_boolean(field->value)))
        add_advice(error, "put it in quotes");
    return false;
}

bool expect_object(const Field *field)
{
    return expect(field, json_is_object(field->value), "an object");
}

bool expect_list(const Field *field)
{
    return expect(field, json_is_array(field->value), "a list");
}

bool expect_filled_list(const Field *field)
{
    if (expect_list(field) && !json_array_size(field->value))
        field_error(field, "must not be empty");
    return json_array_size(field->value) > 0;
}

bool expect_boolean(const Field *field)
{
    return expect(field, json_is_boolean(field->value), "true or false");
}

const char *expect_text(const Field *field)
{
    if (!expect(field, json_is_string(field->value), "a string"))
        return NULL;
    return arena_strdup(field->diagnostics->arena, json_string_value(field->value));
}

int64_t expect_positive(const Field *field)
{
    if (!expect(field, json_is_integer(field->value), "a whole number"))
        return 0;
    int64_t number = json_integer_value(field->value);
    if (number < 1)
        field_error(field, "must be at least 1, not %jd", (intmax_t)number);
    return number < 1 ? 0 : number;
}

const char *optional_text(const Field *object, const char *key)
{
    Field member = field_member(object, key);
    return member.value ? expect_text(&member) : NULL;
}

static void report_unknown_key(const Field *member, const char *const *keys)
{
    Nearest nearest = {.word = member->key};
    Text known = {0};
    for (; *keys; keys++) {
        nearest_offer(&nearest, *keys);
        text_printf(&known, "%s%s", known.length ? ", " : "", *keys);
    }
    Span key = span_source(member->place->key) ? member->place->key : member->place->span;
    Diagnostic *error = report_on(member, key, "is not a known key");
    add_note(error, "the keys here are %s", text_string(&known));
    if (error && nearest.best)
        add_fix(error, key, arena_printf(error->arena, "\"%s\"", nearest.best), "did you mean `%s`?",
                nearest.best);
    text_free(&known);
}

bool expect_keys(const Field *object, const char *const *keys)
{
    if (!expect_object(object))
        return false;
    EACH_FIELD (member, object)
        if (!is_listed(keys, member.key))
            report_unknown_key(&member, keys);
    return true;
}
