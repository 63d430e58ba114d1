/*
 * Finds what repeats in an outline. Two items have the same *shape* if one description serves for both, but
 * for their own ids; they have the same *form* if it does but for all the ids in them. A *run* is neighbours
 * of one shape whose ids ascend, and is known by its first item. So a writer need only visit the first item
 * of each run.
 */
#ifndef JSL_FORMATS_MODEL_FOLD_H
#define JSL_FORMATS_MODEL_FOLD_H

#include "runtime/formats/model/outline.h"

/* Whether an item has the id that it would get if none were written. It is asked of each, depth first. */
typedef bool FoldIdTest(void *context, const OutlineItem *item);

/* Sets `counted` on the items that pass, if all do that have their type and their parent's. */
bool fold_mark_counted(Outline *outline, FoldIdTest *is_default, void *context);
/* Sets each item's shape and form, and its `run_length` and `run_last` if it starts a run. */
bool fold_outline(Outline *outline);

/* The run after this one under the same parent, or JSLM_NONE. */
uint32_t fold_next_run(const Outline *outline, uint32_t run);
/* These add to a set: the ids of a run; those of the nth run in each of a run of slots; its required ones. */
bool fold_ids(const Outline *outline, uint32_t run, jslm_idset *ids);
bool fold_dealt_ids(const Outline *outline, uint32_t slots, uint32_t nth, jslm_idset *ids);
bool fold_required_ids(const Outline *outline, uint32_t slots, jslm_idset *ids);

#endif
