#include "compiler/base/fix.h"

#include <stdlib.h>

/* A fix may uncover the next mistake, but a chain this long is going nowhere. */
enum { MAX_ROUNDS = 64 };

const char *fix_text(Arena *arena, const Fix *fix)
{
    if (!strchr(fix->replacement, '\n') || !source_uses_crlf(span_source(fix->span)))
        return fix->replacement;
    Text text = {0};
    for (const char *at = fix->replacement; *at; at++) {
        if (*at == '\n' && (at == fix->replacement || at[-1] != '\r'))
            text_add_char(&text, '\r');
        text_add_char(&text, *at);
    }
    return text_finish(&text, arena);
}

/* A text and what is wrong with it. */
typedef struct {
    Arena arena;
    const Source *source;
    Diagnostics diagnostics;
} Version;

typedef struct {
    const Diagnostic *diagnostic;
    Span span;
    const char *text;
} Edit;

typedef VECTOR(Edit) Edits; /* ascending and apart */

static const Fix *first_fix(const Diagnostic *diagnostic)
{
    EACH (fix, diagnostic->fixes)
        if (fix->replacement)
            return fix;
    return NULL;
}

/* An edit that touches an earlier one waits for the next round, where it may no longer be needed. */
static void add_edit(Arena *arena, Edits *edits, Edit edit)
{
    uint32_t place = edits->count;
    while (place && edits->items[place - 1].span.start > edit.span.end)
        place--;
    if (place && edits->items[place - 1].span.end >= edit.span.start)
        return;
    PUSH(arena, *edits, edit);
    memmove(edits->items + place + 1, edits->items + place, (edits->count - 1 - place) * sizeof edit);
    edits->items[place] = edit;
}

static Edits choose_edits(Version *version)
{
    Edits edits = {0};
    EACH (diagnostic, version->diagnostics.list) {
        const Fix *fix = first_fix(*diagnostic);
        if (fix && span_source(fix->span) == version->source)
            add_edit(&version->arena, &edits, (Edit){*diagnostic, fix->span, fix_text(&version->arena, fix)});
    }
    return edits;
}

static const Source *edited(Arena *arena, const Source *source, const Edits *edits)
{
    Text text = {0};
    uint32_t copied = 0;
    EACH (edit, *edits) {
        text_add_bytes(&text, source->text + copied, edit->span.start - copied);
        text_add(&text, edit->text);
        copied = edit->span.end;
    }
    text_add_bytes(&text, source->text + copied, source->length - copied);
    size_t length = text.length;
    Source *result = source_new(arena, arena_strdup(arena, source->name), text_finish(&text, arena), length);
    result->identity = arena_strdup(arena, source->identity);
    return result;
}

/* Where an offset lies after the edits. */
static uint32_t moved(const Edits *edits, uint32_t offset)
{
    uint32_t growth = 0; /* it wraps round if the text shrinks */
    EACH (edit, *edits) {
        if (offset <= edit->span.start)
            break;
        if (offset < edit->span.end)
            return edit->span.start + growth;
        growth += (uint32_t)strlen(edit->text) - (edit->span.end - edit->span.start);
    }
    return offset + growth;
}

static Version *version_new(const Source *source, const Edits *edits, Examine *examine, const void *context)
{
    Version *version = checked_realloc(NULL, sizeof *version);
    *version = (Version){.diagnostics.arena = &version->arena};
    version->source = edits ? edited(&version->arena, source, edits) : source;
    examine(version->source, &version->diagnostics, context);
    return version;
}

static void version_free(Version *version)
{
    arena_free(&version->arena);
    free(version);
}

/* A fix for one expansion of a template or sweep may only hand the fault to another. */
static bool shifts_fault(const Edit *edit, const Edits *edits, const Version *after)
{
    Span blamed = edit->diagnostic->span;
    if (span_source(blamed) != span_source(edit->span) || !blamed.origin->call.origin)
        return false;
    uint32_t start = moved(edits, blamed.start);
    EACH (item, after->diagnostics.list)
        if ((*item)->code == edit->diagnostic->code && span_source((*item)->span) == after->source &&
            (*item)->span.start == start && edit->span.end >= blamed.start)
            return true;
    return false;
}

/* The next version, and the edits that made it; NULL if there is nothing to do. */
static Version *improve(Version *version, Edits *edits, Examine *examine, const void *context)
{
    for (*edits = choose_edits(version); edits->count;) {
        Version *next = version_new(version->source, edits, examine, context);
        Edits sound = {0};
        EACH (edit, *edits)
            if (!shifts_fault(edit, edits, next))
                PUSH(&version->arena, sound, *edit);
        if (sound.count == edits->count)
            return next;
        version_free(next);
        *edits = sound;
    }
    return NULL;
}

static void record(Arena *arena, Mends *mends, const Edits *edits)
{
    EACH (mend, *mends)
        mend->offset = moved(edits, mend->offset + 1) - 1;
    EACH (edit, *edits)
        PUSH(arena, *mends,
             (Mend){edit->diagnostic->code, arena_strdup(arena, edit->diagnostic->message),
                    span_text(arena, edit->span), arena_strdup(arena, edit->text),
                    moved(edits, edit->span.start)});
}

const Source *mend_source(Arena *arena, const Source *source, Examine *examine, const void *context,
                          Mends *mends)
{
    Version *version = version_new(source, NULL, examine, context), *next;
    Edits edits;
    for (int round = 0; round < MAX_ROUNDS && (next = improve(version, &edits, examine, context)); round++) {
        record(arena, mends, &edits);
        version_free(version);
        version = next;
    }
    const Source *mended = version->source == source ? source : edited(arena, version->source, &(Edits){0});
    version_free(version);
    return mended;
}
