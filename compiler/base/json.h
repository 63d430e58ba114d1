/* What the compiler needs of jansson beyond its own API. */
#ifndef JSL_BASE_JSON_H
#define JSL_BASE_JSON_H

#include <jansson.h>

#include "compiler/base/text.h"

/* Call first in a program: after a failed allocation jansson may give a wrong value and no error. */
void json_use_checked_allocator(void);

/* Hands the caller's reference to the arena, and returns `value`. */
json_t *json_owned_by(Arena *arena, json_t *value);

/* These take over `value`, and add nothing for NULL. Keys and text must be UTF-8 already. */
void json_put(json_t *object, const char *key, json_t *value);
void json_put_text(json_t *object, const char *key, const char *text);
/* The object under `key`, made if there is none. */
json_t *json_section(json_t *object, const char *key);

/* "a string", "a list", ... */
const char *json_kind_phrase(const json_t *value);

typedef enum { JSON_ONE_LINE, JSON_INDENTED } JsonLayout;

/* Unlike jansson's own dumper, prints 0.1 as 0.1. Adds no newline at the end. */
void text_add_json(Text *text, const json_t *value, JsonLayout layout);
/* Takes over `value`, and adds it as one line with its newline. */
void text_add_json_line(Text *text, json_t *value);
/* Bytes that are not UTF-8 become U+FFFD. */
void text_add_json_string(Text *text, const char *string);

#endif
