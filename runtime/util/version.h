#ifndef JSL_UTIL_VERSION_H
#define JSL_UTIL_VERSION_H

#define JSL_VERSION "0.1.0"

#endif
