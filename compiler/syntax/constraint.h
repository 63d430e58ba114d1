/* The constraint queries of RFC 35, such as `ssd and not host:n[1-4]`. */
#ifndef JSL_SYNTAX_CONSTRAINT_H
#define JSL_SYNTAX_CONSTRAINT_H

#include "compiler/base/json.h"

/* The RFC 31 object, owned by the arena; or NULL, with `fault` saying why. */
json_t *constraint_parse(Arena *arena, const char *text, const char **fault);

/* Why an operand of `properties`, which `^` may negate, cannot be one; or NULL. */
const char *property_fault(Arena *arena, const char *operand);

#endif
