/* Gathers the sections of a plan that is being written. Whether they make sense is left to check.c. */
#ifndef JSLM_PLAN_ENCODER_H
#define JSLM_PLAN_ENCODER_H

#include "runtime/plan/precomputed.h"

/* The first starts with room for the header, and the last also gets the name and the file. */
typedef enum { REQUESTS, TESTS, VALUES, CONSTRAINT, POSITIONS, SECTION_COUNT } Section;

typedef struct {
    uint32_t request_count, test_count, value_count;
    jslm_error *error;
    SpoolStrings strings;
    Spool sections[SECTION_COUNT];
} Encoder;

void jslm_open_encoder(Encoder *encoder, jslm_error *error);
void jslm_put_pair(Encoder *encoder, Section section, uint32_t first, uint32_t second);
/* Starts a constraint, whose operands or values must follow. */
jslm_status jslm_put_operator(Encoder *encoder, jslm_constraint_kind kind, size_t count, unsigned depth);
void jslm_put_value(Encoder *encoder, const char *value);
jslm_status jslm_put_constraint(Encoder *encoder, const jslm_constraint *constraint, unsigned depth);
/* Unless `status` is a failure, appends the plan to `out` and opens it. Frees the encoder either way. */
jslm_status jslm_close_encoder(Encoder *encoder, jslm_status status, double duration, uint32_t roots,
                               jslm_buffer *out, jslm_plan *plan);

#endif
