/* Searching an ascending array: count_below and BISECT. */
#include "runtime/util/bisect.h"
