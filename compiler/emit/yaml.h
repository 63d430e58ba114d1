/* JSON values as YAML that readers of both YAML 1.1 and 1.2 take back unchanged. */
#ifndef JSL_EMIT_YAML_H
#define JSL_EMIT_YAML_H

#include "compiler/base/json.h"

/* One document, starting with `---` and ending in a newline. */
void text_add_yaml(Text *text, const json_t *value);

#endif
