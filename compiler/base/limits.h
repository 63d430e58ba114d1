/* The bounds on input. Each is checked before the work it bounds, and its refusal names it. */
#ifndef JSL_BASE_LIMITS_H
#define JSL_BASE_LIMITS_H

enum {
    MAX_TEXT_BYTES = 16 << 20, /* a source file, a string or an embedded file */
    MAX_NESTING = 256,         /* blocks, expressions, `use` and templates */
    MAX_JOBS = 100000,
    MAX_DEPENDENCIES = 1000000,
    MAX_STEPS = 50000000,
    MAX_MEMBERS = 1 << 24, /* of a list, idset or hostlist; vertices of a cluster */
    MAX_DIAGNOSTICS = 1000,
};

#endif
