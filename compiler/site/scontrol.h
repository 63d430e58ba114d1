/* The records that `scontrol --oneliner` prints: a line each, of words KEY=VALUE. */
#ifndef JSL_SITE_SCONTROL_H
#define JSL_SITE_SCONTROL_H

#include "compiler/base/text.h"

/* Copies of the records whose first key is this one, such as "NodeName=". */
Strings records_of(Arena *arena, const char *text, const char *first_key);
/* Where the value of the first word with this key starts, or NULL. The key includes its `=`. */
const char *field_at(const char *record, const char *key);
/* That value, up to a blank; "" if there is none, or it is "(null)". */
const char *field_of(Arena *arena, const char *record, const char *key);

#endif
