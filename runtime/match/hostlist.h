/* What the rest of the library needs to know of RFC 29 hostlists. */
#ifndef JSLM_HOSTLIST_H
#define JSLM_HOSTLIST_H

#include "runtime/match/support.h"

/* Whether a hostlist can hold this name: it has no blank, control character, comma or square bracket. */
bool jslm_is_host_name(const char *name);
/* The names must all pass jslm_is_host_name. */
void jslm_write_hostlist(Writer *writer, const char *const *names, size_t count);

#endif
