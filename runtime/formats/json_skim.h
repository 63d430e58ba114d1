/* A short cut through long arrays of small objects. It reads only the plainest JSON, and reports no error. */
#ifndef JSL_FORMATS_JSON_SKIM_H
#define JSL_FORMATS_JSON_SKIM_H

#include "runtime/formats/json_stream.h"

enum { SKIM_MAX_TOKENS = 128, SKIM_MAX_DEPTH = 4 };

/* Its tokens have no `stream`. The text of each lies in the input, even if it is empty. */
typedef struct {
    JsonToken tokens[SKIM_MAX_TOKENS];
    size_t count;
} SkimmedItem;

/*
 * Reads a comma and the object after it, and returns where that ends. NULL unless the object is whole, valid,
 * small, and made only of objects, integers, booleans, nulls and ASCII strings without escapes.
 */
const char *json_skim_item(const char *at, const char *end, SkimmedItem *item);

#endif
