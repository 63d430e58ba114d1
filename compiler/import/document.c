#include "compiler/import/document.h"

static Field field_at(const Field *container, size_t index, void *iterator)
{
    Field member = {.place = container->place, .parent = container, .index = index, .iterator = iterator};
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
    return (Field){.place = object->place, .parent = object, .key = key};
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

static Diagnostic *report_on(Diagnostics *diagnostics, const Field *field, Span span, const char *complaint)
{
    Text path = {0};
    add_path(&path, field);
    Diagnostic *error = path.length ? report(diagnostics, E_JOBSPEC, span, "`%s` %s", path.data, complaint)
                                    : report(diagnostics, E_JOBSPEC, span, "a jobspec %s", complaint);
    text_free(&path);
    return error;
}

Diagnostic *field_error(Diagnostics *diagnostics, const Field *field, const char *format, ...)
{
    Arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *complaint = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    Diagnostic *error = report_on(diagnostics, field, field->place->span, complaint);
    arena_free(&scratch);
    return error;
}

/* In YAML, `60` and `no` are not strings, and it is easy to think that they are. */
static void advise_on_spelling(Diagnostic *error, const Field *field, const char *kind)
{
    if (error && same_text(kind, "a string") &&
        (json_is_number(field->value) || json_is_boolean(field->value)))
        add_advice(error, "put it in quotes");
}

static bool expect(Diagnostics *diagnostics, const Field *field, bool holds, const char *kind)
{
    if (!field->value)
        field_error(diagnostics, field, "is missing");
    else if (!holds)
        advise_on_spelling(
            field_error(diagnostics, field, "must be %s, not %s", kind, json_kind_phrase(field->value)),
            field, kind);
    return holds;
}

bool expect_object(Diagnostics *diagnostics, const Field *field)
{
    return expect(diagnostics, field, json_is_object(field->value), "an object");
}

bool expect_list(Diagnostics *diagnostics, const Field *field)
{
    return expect(diagnostics, field, json_is_array(field->value), "a list");
}

bool expect_filled_list(Diagnostics *diagnostics, const Field *field)
{
    if (expect_list(diagnostics, field) && !json_array_size(field->value))
        field_error(diagnostics, field, "must not be empty");
    return json_array_size(field->value) > 0;
}

bool expect_boolean(Diagnostics *diagnostics, const Field *field)
{
    return expect(diagnostics, field, json_is_boolean(field->value), "true or false");
}

const char *expect_text(Diagnostics *diagnostics, const Field *field)
{
    if (!expect(diagnostics, field, json_is_string(field->value), "a string"))
        return NULL;
    return arena_strdup(diagnostics->arena, json_string_value(field->value));
}

int64_t expect_positive(Diagnostics *diagnostics, const Field *field)
{
    if (!expect(diagnostics, field, json_is_integer(field->value), "a whole number"))
        return 0;
    int64_t number = json_integer_value(field->value);
    if (number < 1)
        field_error(diagnostics, field, "must be at least 1, not %jd", (intmax_t)number);
    return number < 1 ? 0 : number;
}

const char *optional_text(Diagnostics *diagnostics, const Field *object, const char *key)
{
    Field member = field_member(object, key);
    return member.value ? expect_text(diagnostics, &member) : NULL;
}

static void report_unknown_key(Diagnostics *diagnostics, const Field *member, const char *const *keys)
{
    Nearest nearest = {.word = member->key};
    Text known = {0};
    for (; *keys; keys++) {
        nearest_offer(&nearest, *keys);
        text_printf(&known, "%s%s", known.length ? ", " : "", *keys);
    }
    Span key = span_source(member->place->key) ? member->place->key : member->place->span;
    Diagnostic *error = report_on(diagnostics, member, key, "is not a known key");
    add_note(error, "the keys here are %s", text_string(&known));
    if (error && nearest.best)
        add_fix(error, key, arena_printf(error->arena, "\"%s\"", nearest.best), "did you mean `%s`?",
                nearest.best);
    text_free(&known);
}

void expect_keys(Diagnostics *diagnostics, const Field *object, const char *const *keys)
{
    EACH_FIELD (member, object) {
        const char *const *key = keys;
        while (*key && !same_text(*key, member.key))
            key++;
        if (!*key)
            report_unknown_key(diagnostics, &member, keys);
    }
}
