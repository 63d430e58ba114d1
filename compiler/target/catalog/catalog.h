/* Every target by name. It stands above them all, so that none needs to know another. */
#ifndef JSL_TARGET_CATALOG_H
#define JSL_TARGET_CATALOG_H

#include "compiler/target/target.h"

/* The targets in turn, the default first, then NULL. */
const Target *target_at(size_t index);
const Target *target_named(const char *name);

/* The manual's page of feature against system. */
void text_add_feature_table(Text *text);

#endif
