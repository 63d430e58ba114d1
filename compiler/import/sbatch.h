/* The `#SBATCH` directives of a script, read as Slurm 22.05 reads them. */
#ifndef JSL_IMPORT_SBATCH_H
#define JSL_IMPORT_SBATCH_H

#include "compiler/import/script_parts.h"

bool is_sbatch_directive(const char *line);
void read_sbatch(Script *script);

#endif
