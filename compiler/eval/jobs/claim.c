/*
 * Which of several statements gives a setting its value. A job's own beats a template's, which beats a
 * default. Two in one body are a mistake; two equally remote ones are if they disagree and nothing overrides.
 */
#include "compiler/eval/jobs/draft.h"

Claim *claim(const Scope *scope, Place *place, const char *key, Span span, Value value)
{
    Draft *draft = place->draft;
    Claim *held = map_get(&place->claims, key);
    span = here(scope, span);
    if (!held) {
        held = NEW(&draft->scratch, Claim);
        map_put(&draft->scratch, &place->claims, key, held);
        PUSH(&draft->scratch, draft->claims, held);
    } else if (held->remoteness <= scope->remoteness) {
        if (held->remoteness == scope->remoteness && held->span.origin == span.origin)
            reject_duplicate(scope, key, span, held->span, "remove one of them");
        else if (held->remoteness == scope->remoteness && !values_equal(held->value, value))
            held->rival = span;
        return NULL;
    }
    *held = (Claim){
        .key = key, .span = span, .remoteness = scope->remoteness, .index = held->index, .value = value};
    return held;
}

void finish_claims(const Scope *scope, const Draft *draft)
{
    EACH (held, draft->claims)
        if ((*held)->rival.origin)
            reject_duplicate(scope, (*held)->key, (*held)->rival, (*held)->span,
                             "set it in the job itself, which overrides both");
}
