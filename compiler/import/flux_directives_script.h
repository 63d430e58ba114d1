/* Scripts for `flux batch`. */
#ifndef JSL_IMPORT_FLUX_DIRECTIVES_SCRIPT_H
#define JSL_IMPORT_FLUX_DIRECTIVES_SCRIPT_H

#include "compiler/import/script_parts.h"

bool is_flux_directive(const char *line);
void read_flux_script(Script *script);

#endif
