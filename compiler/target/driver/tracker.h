/* The Tracker of the systems that ordered.h drives. It calls the same shell functions as their driver. */
#ifndef JSL_TARGET_DRIVER_TRACKER_H
#define JSL_TARGET_DRIVER_TRACKER_H

#include "compiler/record/record.h"

typedef struct {
    const char *script, *kind; /* its functions, and the $KIND that they get; that may be NULL */
    const char *tool;          /* what messages call them */
    uint32_t looks, cancels;   /* how many ids system_look and system_cancel can take within JSL_TIMEOUT */
} OrderedSystem;

/* The system's functions, with those that all share. */
const char *ordered_functions(Arena *arena, const OrderedSystem *system);

const char *ordered_look(const OrderedSystem *system, Record *record, const Entries *entries);
const char *ordered_cancel(const OrderedSystem *system, Record *record, const Entries *entries);
const char *ordered_show_log(const OrderedSystem *system, Record *record, const Entry *entry, bool follows);
bool ordered_is_at_hand(const OrderedSystem *system, Record *record);

/* Defines `tracker` for that OrderedSystem. The system holds nothing back, so there is nothing to mend. */
#define ORDERED_TRACKER(system)                                                                              \
    static const char *look(Record *record, const Entries *entries)                                          \
    {                                                                                                        \
        return ordered_look(&(system), record, entries);                                                     \
    }                                                                                                        \
    static const char *cancel(Record *record, const Entries *entries)                                        \
    {                                                                                                        \
        return ordered_cancel(&(system), record, entries);                                                   \
    }                                                                                                        \
    static const char *show_log(Record *record, const Entry *entry, bool follows)                            \
    {                                                                                                        \
        return ordered_show_log(&(system), record, entry, follows);                                          \
    }                                                                                                        \
    static bool is_at_hand(Record *record)                                                                   \
    {                                                                                                        \
        return ordered_is_at_hand(&(system), record);                                                        \
    }                                                                                                        \
    static const Tracker tracker = {look, cancel, NULL, show_log, is_at_hand, NULL}

#endif
