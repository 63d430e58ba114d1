#include "compiler/base/diagnostic.h"

#include <string.h>

#include "compiler/base/limits.h"
#include "runtime/util/bisect.h"

enum { SHOWN_CALLS = 6 };

static const CodeInfo codes[] = {
#define CODE(id, name, severity, rule) [id] = {name, SEVERITY_##severity, rule},
#include "compiler/base/codes.def"
#undef CODE
};

const CodeInfo *code_info(Code code)
{
    return &codes[code];
}

const char *severity_name(Severity severity)
{
    return severity == SEVERITY_ERROR ? "error" : "warning";
}

static bool is_builtin(Span span)
{
    return span.origin && span.origin->source->builtin;
}

/* Users cannot mend the standard library, so its faults are blamed on their call. */
static Span blamable(Span span)
{
    while (is_builtin(span) && span.origin->call.origin)
        span = span.origin->call;
    return span;
}

static void add_place(Text *key, Span span)
{
    text_add_integer(key, (int64_t)(intptr_t)span_source(span));
    text_add_char(key, ':');
    text_add_integer(key, span.start);
    text_add_char(key, ' ');
}

/* Remembers the key, and says whether it was new. */
static bool first_sight(Diagnostics *diagnostics, const Text *key)
{
    if (map_get(&diagnostics->seen, key->data))
        return false;
    map_put(diagnostics->arena, &diagnostics->seen, arena_strdup(diagnostics->arena, key->data), diagnostics);
    return true;
}

/* The same fault again is one reached through the same calls, or one that reads the same. */
static bool is_repeat(Diagnostics *diagnostics, Code code, Span span, const char *message)
{
    Text key = {0};
    text_add(&key, codes[code].name);
    add_place(&key, span);
    size_t place_length = key.length;
    for (Span at = span; at.origin && at.origin->call.origin; at = at.origin->call)
        add_place(&key, at.origin->call);
    bool expanded = key.length > place_length;
    bool repeat = expanded && !first_sight(diagnostics, &key);
    text_truncate(&key, place_length);
    text_add(&key, message);
    repeat = repeat || !first_sight(diagnostics, &key);
    text_free(&key);
    return repeat;
}

typedef VECTOR(Span) Allowances; /* ascending and apart */

static Allowances *allowances_of(Diagnostics *diagnostics, Code code, Span span, bool create)
{
    Text key = {0};
    text_add(&key, codes[code].name);
    add_place(&key, (Span){.origin = span.origin});
    Allowances *found = map_get(&diagnostics->allowed, key.data);
    if (!found && create)
        map_put(diagnostics->arena, &diagnostics->allowed, arena_strdup(diagnostics->arena, key.data),
                found = NEW(diagnostics->arena, Allowances));
    text_free(&key);
    return found;
}

void diagnostics_allow(Diagnostics *diagnostics, Code code, Span span)
{
    Allowances *spans = allowances_of(diagnostics, code, span, true);
    Span *last = spans->count ? &spans->items[spans->count - 1] : NULL;
    if (!last || span.start >= last->end)
        PUSH(diagnostics->arena, *spans, span);
    else if (span.end > last->end)
        last->end = span.end;
}

static bool covers(const Allowances *spans, uint32_t offset)
{
    uint32_t at;
    BISECT(at, spans->count, spans->items[at].end <= offset);
    return at < spans->count && spans->items[at].start <= offset;
}

static bool is_allowed(Diagnostics *diagnostics, Code code, Span span)
{
    for (; span.origin && diagnostics->allowed.entries.count; span = span.origin->call) {
        const Allowances *spans = allowances_of(diagnostics, code, span, false);
        if (spans && covers(spans, span.start))
            return true;
    }
    return false;
}

void diagnostics_deny_warnings(Diagnostics *diagnostics)
{
    EACH (diagnostic, diagnostics->list) {
        diagnostics->errors += (*diagnostic)->severity == SEVERITY_WARNING;
        (*diagnostic)->severity = SEVERITY_ERROR;
    }
}

static void note_calls(Diagnostic *diagnostic, const Origin *origin)
{
    int shown = 0;
    for (; origin && origin->call.origin; origin = origin->call.origin) {
        bool outermost = !origin->call.origin->call.origin;
        if (is_builtin(origin->call) || (++shown > SHOWN_CALLS && !outermost))
            continue;
        Text words = {0};
        origin->describe(origin, &words);
        add_note_at(diagnostic, origin->call, "%s", text_string(&words));
        text_free(&words);
        if (origin->row && origin->row(origin).origin)
            add_note_at(diagnostic, origin->row(origin), "its values are from here");
    }
}

static Diagnostic *append(Diagnostics *diagnostics, Code code, Span span, const char *message)
{
    Arena *arena = diagnostics->arena;
    Diagnostic *diagnostic = NEW(arena, Diagnostic);
    *diagnostic =
        (Diagnostic){.code = code, .severity = codes[code].severity, .span = blamable(span), .arena = arena};
    diagnostic->message = arena_strdup(arena, message);
    PUSH(arena, diagnostic->notes, (Note){.message = codes[code].rule});
    note_calls(diagnostic, span.origin);
    PUSH(arena, diagnostics->list, diagnostic);
    return diagnostic;
}

Diagnostic *vreport(Diagnostics *diagnostics, Code code, Span span, const char *format, va_list arguments)
{
    bool is_error = codes[code].severity == SEVERITY_ERROR;
    bool first_error = is_error && diagnostics->errors++ == 0;
    if ((diagnostics->list.count > MAX_DIAGNOSTICS && !first_error) || is_allowed(diagnostics, code, span))
        return NULL;
    Arena scratch = {0};
    const char *message = arena_vprintf(&scratch, format, arguments);
    Diagnostic *diagnostic = NULL;
    if (!is_repeat(diagnostics, code, blamable(span), message)) {
        diagnostic = append(diagnostics, code, span, message);
        if (diagnostics->list.count == MAX_DIAGNOSTICS)
            append(diagnostics, W_TOO_MANY_DIAGNOSTICS, span, "1,000 diagnostics so far; no more are shown");
    }
    arena_free(&scratch);
    return diagnostic;
}

Diagnostic *report(Diagnostics *diagnostics, Code code, Span span, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Diagnostic *diagnostic = vreport(diagnostics, code, span, format, arguments);
    va_end(arguments);
    return diagnostic;
}

/* Declares `message`, printed from the function's `format, ...`; returns if there is no diagnostic. */
#define FORMAT_MESSAGE()                                                                                     \
    if (!diagnostic)                                                                                         \
        return;                                                                                              \
    va_list arguments;                                                                                       \
    va_start(arguments, format);                                                                             \
    const char *message = arena_vprintf(diagnostic->arena, format, arguments);                               \
    va_end(arguments)

void add_note(Diagnostic *diagnostic, const char *format, ...)
{
    FORMAT_MESSAGE();
    PUSH(diagnostic->arena, diagnostic->notes, (Note){.message = message});
}

void add_note_at(Diagnostic *diagnostic, Span span, const char *format, ...)
{
    FORMAT_MESSAGE();
    PUSH(diagnostic->arena, diagnostic->notes, (Note){blamable(span), message});
}

void add_advice(Diagnostic *diagnostic, const char *format, ...)
{
    FORMAT_MESSAGE();
    PUSH(diagnostic->arena, diagnostic->fixes, (Fix){.message = message});
}

void add_fix(Diagnostic *diagnostic, Span span, const char *replacement, const char *format, ...)
{
    FORMAT_MESSAGE();
    Fix fix = {.message = message};
    if (span.origin && !is_builtin(span))
        fix = (Fix){message, span, arena_strdup(diagnostic->arena, replacement)};
    PUSH(diagnostic->arena, diagnostic->fixes, fix);
}

void add_suggestion(Diagnostic *diagnostic, Span span, const char *word)
{
    if (word)
        add_fix(diagnostic, span, word, "did you mean `%s`?", word);
}

void suggest_or_advise(Diagnostic *diagnostic, Span span, const char *word, const char *advice)
{
    add_suggestion(diagnostic, span, word);
    if (!word)
        add_advice(diagnostic, "%s", advice);
}

/* An insertion sort: the list is short, and equals keep their order. */
void diagnostics_sort(Diagnostics *diagnostics)
{
    Diagnostic **list = diagnostics->list.items;
    for (uint32_t sorted = 1; sorted < diagnostics->list.count; sorted++) {
        Diagnostic *moved = list[sorted];
        uint32_t place = sorted;
        for (uint32_t i = sorted; i-- > 0;) {
            if (span_source(list[i]->span) != span_source(moved->span))
                continue;
            place = list[i]->span.start <= moved->span.start ? i + 1 : i;
            if (place > i)
                break;
        }
        memmove(list + place + 1, list + place, (sorted - place) * sizeof(Diagnostic *));
        list[place] = moved;
    }
}
