/* The table of ir/dependency.h, in the languages of the drivers. */
#ifndef JSL_TARGET_DRIVER_RULES_H
#define JSL_TARGET_DRIVER_RULES_H

#include "compiler/ir/dependency.h"

/* Defines the shell function `rule SCHEME:OUTCOME`, whose status is 0 if met, 1 if pending and 2 if never. */
void text_add_shell_rules(Text *out);
/* {SCHEME: {OUTCOME: whether it is met}}, without the outcomes that leave it pending; a new reference. */
json_t *json_rules(void);

#endif
