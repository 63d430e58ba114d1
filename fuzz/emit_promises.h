/* What diagnostics and targets promise, whatever the program. */
#ifndef JSL_FUZZ_EMIT_PROMISES_H
#define JSL_FUZZ_EMIT_PROMISES_H

#include "compiler/base/json.h"
#include "compiler/base/render/render.h"
#include "compiler/target/target.h"
#include "fuzz/require.h"
#include "jslmatch.h"

static inline void require_inside(Span span)
{
    REQUIRE(!span.origin || (span.start <= span.end && span.end <= span_source(span)->length));
}

static inline void require_json(const Text *text)
{
    json_t *reloaded = json_loadb(text->data, text->length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    REQUIRE(json_is_object(reloaded));
    json_decref(reloaded);
}

static inline void require_sound_diagnostic(const Diagnostic *diagnostic)
{
    REQUIRE(diagnostic->span.origin && diagnostic->notes.count);
    require_inside(diagnostic->span);
    EACH (note, diagnostic->notes)
        require_inside(note->span);
    EACH (fix, diagnostic->fixes)
        require_inside(fix->span);
    Text text = {0};
    render_diagnostic(&text, diagnostic, false);
    REQUIRE(utf8_valid_prefix(text.data, text.length) == text.length);
    text_truncate(&text, 0);
    render_diagnostic_json(&text, diagnostic);
    require_json(&text);
    text_free(&text);
}

/* It has a driver, and its files have names of their own that stay in the folder. */
static inline void require_sound_bundle(const Bundle *bundle)
{
    bool has_driver = false;
    EACH (file, bundle->files) {
        has_driver |= same_text(file->name, BUNDLE_DRIVER) && file->kind == BUNDLE_PROGRAM;
        REQUIRE(*file->name && *file->name != '/' && !strstr(file->name, ".."));
        for (const BundleFile *earlier = bundle->files.items; earlier < file; earlier++)
            REQUIRE(!same_text(earlier->name, file->name));
        if (file->size && same_text(strrchr(file->name, '.'), ".json"))
            require_json(&(Text){.data = (char *)file->data, .length = file->size});
    }
    REQUIRE(has_driver);
}

static inline void require_sound_document(const Target *target, const TargetOptions *options, const Job *job)
{
    Text text = {0};
    jslm_plan plan;
    target_emit(target, options, job, &text);
    if (target->binary)
        REQUIRE(jslm_plan_open(text.data, text.length, &plan, NULL) == JSLM_OK && plan.size == text.length);
    else if (target->show)
        REQUIRE(text.length && utf8_valid_prefix(text.data, text.length) == text.length);
    else
        require_json(&text);
    text_free(&text);
}

/* The target refuses the jobs, with places in the source, or writes what can be read again and gives true. */
static inline bool require_sound_output(const Target *target, const Shipment *shipment, Arena *arena)
{
    TargetOptions options = {.lose_all = true};
    Diagnostics diagnostics = {.arena = arena};
    target_check_all(target, &options, shipment, &diagnostics);
    EACH (diagnostic, diagnostics.list)
        require_sound_diagnostic(*diagnostic);
    if (diagnostics.errors)
        return false;
    if (target->bundle) {
        Bundle bundle = {.arena = arena};
        target_bundle(target, &options, shipment, &bundle);
        require_sound_bundle(&bundle);
    } else if (target->emit || target->form || target->show) {
        EACH (job, shipment->jobs)
            require_sound_document(target, &options, *job);
    }
    return true;
}

#endif
