/* TOML 1.0, read into the values that JSON is read into, each with its place. */
#ifndef JSL_FORMATS_TOML_TOML_H
#define JSL_FORMATS_TOML_TOML_H

#include "runtime/formats/json/value.h"

/*
 * A NUL must follow the text. Free the document either way. A number has JSON's spelling; `inf`, `nan` and
 * dates are numbers with their own. Unlike in TOML a table may be opened again, so that files can be joined.
 */
bool toml_read(const char *text, size_t size, JsonCollector *document);

#endif
