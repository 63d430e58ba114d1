/*
 * A parsed document with the place of every value, whatever syntax it was written in; and the walking of one,
 * with errors that give the place and the path of keys.
 */
#ifndef JSL_IMPORT_JOBSPEC_DOCUMENT_H
#define JSL_IMPORT_JOBSPEC_DOCUMENT_H

#include "compiler/base/diagnostic.h"
#include "compiler/base/json.h"
#include "compiler/import/listed.h"

/* Where a value was written. Its members are in the order of the value's own. */
typedef struct Place {
    Span span;
    Span key; /* no place in a list */
    VECTOR(struct Place) members;
} Place;

/* What a parser builds. */
typedef struct {
    json_t *value; /* an arena holds the reference */
    Place place;
} Parsed;

/* A value and the way to it. One that is absent has no `value`, and the place of its parent. */
typedef struct Field {
    json_t *value;
    const Place *place;
    const struct Field *parent;
    const char *key; /* NULL in a list, and for the document */
    size_t index;
    void *iterator; /* jansson's, in an object */
    Diagnostics *diagnostics;
} Field;

Field field_member(const Field *object, const char *key);
/* The members of an object or a list in turn; the one past the last is absent. */
Field field_first(const Field *container);
Field field_next(const Field *member);

#define EACH_FIELD(name, container)                                                                          \
    for (Field name = field_first(container); name.value; name = field_next(&name))

/* The value with its key, if it has one. */
Span field_span(const Field *field);

/* Reports "`resources[0].count` ..." at the value. */
Diagnostic *field_error(const Field *field, const char *format, ...) PRINTF_LIKE(2);

/* These report a value of another kind, and one that is absent, as "must be ..." and "is missing". */
bool expect_object(const Field *field);
bool expect_list(const Field *field);
bool expect_filled_list(const Field *field);
bool expect_boolean(const Field *field);
const char *expect_text(const Field *field); /* a copy in the arena, or NULL */
int64_t expect_positive(const Field *field); /* or 0 */
/* NULL, with no error, if there is no such member. */
const char *optional_text(const Field *object, const char *key);
/* As `expect_object`, and reports each member that is not among `keys`, which end with NULL. */
bool expect_keys(const Field *object, const char *const *keys);

#endif
