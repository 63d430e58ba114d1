/* Targets for people to read. Each shows a list of sibling jobs as one document. */
#ifndef JSL_TARGET_VIEW_H
#define JSL_TARGET_VIEW_H

#include "compiler/target/target.h"

void dot_show(Arena *scratch, const Jobs *jobs, Text *out);
void summary_show(Arena *scratch, const Jobs *jobs, Text *out);

#endif
