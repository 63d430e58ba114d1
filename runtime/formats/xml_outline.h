/*
 * Looks over lstopo's XML before hwloc does. hwloc never says where a file is wrong, and its own parser takes
 * only the layout that it writes.
 */
#ifndef JSL_FORMATS_XML_OUTLINE_H
#define JSL_FORMATS_XML_OUTLINE_H

#include "runtime/formats/cluster.h"

/*
 * Checks that the text is UTF-8 and one <topology> element in which the tags pair up. Appends that element to
 * `tidy`, without comments or carriage returns, and gives its place.
 */
bool xml_outline_topology(const jslm_buffer *text, jslm_buffer *tidy, jslm_position *start,
                          ClusterError *error);

#endif
