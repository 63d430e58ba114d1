#include "compiler/import/program.h"

void import_program(const Program *program, Diagnostics *diagnostics, Text *out)
{
    (void)program, (void)diagnostics, (void)out;
}
