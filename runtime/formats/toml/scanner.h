/* The pieces of a TOML text. Each function that fails has filled in the error. */
#ifndef JSL_FORMATS_TOML_SCANNER_H
#define JSL_FORMATS_TOML_SCANNER_H

#include "runtime/formats/json/value.h"

#define TOML_BARE_KEY "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

typedef struct {
    Input whole; /* as one chunk, to count lines in */
    const char *at;
    jslm_buffer piece; /* the text of the latest token */
    ClusterError *error;
} TomlScanner;

jslm_position toml_position(TomlScanner *scanner);
bool toml_at_end(const TomlScanner *scanner);
/* Passes over blanks, and then over `mark` if it is there. */
bool toml_take(TomlScanner *scanner, const char *mark);
/* Passes over blanks, comments and ends of lines. */
void toml_skip_lines(TomlScanner *scanner);
/* Passes over what may follow a statement on its line. */
bool toml_end_line(TomlScanner *scanner);
bool toml_fail_expecting(TomlScanner *scanner, const char *wanted);

/* One part of a key; a string, number or boolean. The token lasts until the next. */
bool toml_scan_key(TomlScanner *scanner, JsonToken *token);
bool toml_scan_scalar(TomlScanner *scanner, JsonToken *token);

#endif
