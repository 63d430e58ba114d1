/* The manual of the standard library, in Markdown, made from its doc comments. */
#ifndef JSL_CLI_COMMANDS_MODULE_PAGE_H
#define JSL_CLI_COMMANDS_MODULE_PAGE_H

#include "compiler/base/text.h"
#include "compiler/eval/stdlib.h"

void text_add_module_section(Text *text, Arena *arena, const BuiltinModule *module);
/* All of docs/reference/stdlib.md. */
void text_add_library_page(Text *text, Arena *arena);
/* The first line of the module's doc comment. */
const char *module_summary(Arena *arena, const BuiltinModule *module);

#endif
