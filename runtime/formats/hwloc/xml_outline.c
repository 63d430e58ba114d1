/*
 * Looks over lstopo's XML with expat before hwloc does. hwloc never says where a file is wrong, and its own
 * parser takes only the layout that it writes. What the elements mean is left to hwloc.
 */
#include <expat.h>
#include <stdlib.h>

#include "runtime/formats/hwloc/parts.h"
#include "runtime/formats/input.h"
#include "runtime/util/utf8.h"

typedef struct {
    XML_Parser parser;
    const jslm_buffer *text;
    jslm_buffer *tidy;
    ClusterError *error;
    const char *open[JSLM_MAX_DEPTH]; /* their tags; the first stays the root's */
    int depth;
} Outline;

static jslm_position position_of(const Outline *outline, const char *at)
{
    Input whole = {.chunk = outline->text->data, .position = {1, 1}};
    return input_position(&whole, (size_t)(at - whole.chunk));
}

static bool fail(const Outline *outline, const char *at, const char *cause)
{
    return cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, at), "%s", cause);
}

static const char *current(const Outline *outline)
{
    XML_Index index = XML_GetCurrentByteIndex(outline->parser);
    return outline->text->data + (index < 0 ? 0 : index);
}

/* hwloc sets the bit of this number, and without one the last of 2^32, which takes half a gigabyte. */
static bool lacks_os_index(const char **attributes)
{
    const char *type = "", *index = "";
    for (; *attributes; attributes += 2) {
        type = strcmp(*attributes, "type") == 0 ? attributes[1] : type;
        index = strcmp(*attributes, "os_index") == 0 ? attributes[1] : index;
    }
    return (strncasecmp(type, "PU", 2) == 0 || strncasecmp(type, "NUMANode", 8) == 0) &&
           !(*index >= '0' && *index <= '9' && strtoull(index, NULL, 10) < JSLM_MAX_MEMBERS);
}

static bool check_element(const Outline *outline, const char *name, const char **attributes)
{
    const char *tag = current(outline);
    if (outline->depth == 0 && strcmp(name, "topology") != 0)
        return cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, tag),
                            "this XML is not from lstopo: it starts with <%.64s>, not <topology>", name);
    if (outline->depth == JSLM_MAX_DEPTH)
        return cluster_fail(outline->error, CLUSTER_TOO_LARGE, position_of(outline, tag),
                            "XML is nested deeper than the limit of %d", JSLM_MAX_DEPTH);
    return strcmp(name, "object") != 0 || !lacks_os_index(attributes) ||
           cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, tag),
                        "a PU or NUMANode needs an os_index, which is a number below %u", JSLM_MAX_MEMBERS);
}

static void open_element(void *context, const char *name, const char **attributes)
{
    Outline *outline = context;
    if (!check_element(outline, name, attributes)) {
        XML_StopParser(outline->parser, XML_FALSE);
        return;
    }
    outline->open[outline->depth++] = current(outline);
    XML_DefaultCurrent(outline->parser);
}

static void close_element(void *context, const char *name)
{
    Outline *outline = context;
    (void)name;
    XML_DefaultCurrent(outline->parser);
    outline->depth--;
}

/* Is given each piece as it was written. */
static void keep(void *context, const char *piece, int length)
{
    Outline *outline = context;
    bool ok = true;
    /* hwloc would see neither the entities nor the default values that a DOCTYPE declares. */
    if (outline->depth == 0 && length && *piece == ']')
        ok = fail(outline, current(outline), "invalid XML: lstopo's DOCTYPE declares nothing of its own");
    if (outline->depth > 0 && !(length > 1 && piece[0] == '<' && strchr("!?", piece[1])))
        for (int i = 0; ok && i < length; i++)
            ok = piece[i] == '\r' || cluster_append(outline->error, outline->tidy, piece + i, 1);
    if (!ok)
        XML_StopParser(outline->parser, XML_FALSE);
}

/* If a handler stopped the parser, its fault is the one that is kept. */
static bool explain(const Outline *outline, enum XML_Error cause)
{
    const char *at = current(outline), *end = outline->text->data + outline->text->length;
    const char *lookalike = unicode_lookalike(at, (size_t)(end - at)), *second = strstr(at, "<topology");
    if (cause == XML_ERROR_NO_MEMORY)
        return cluster_fail_memory(outline->error);
    if (cause == XML_ERROR_NO_ELEMENTS || cause == XML_ERROR_UNCLOSED_TOKEN)
        return fail(outline, end, "the file is truncated: it ends in the middle of the XML");
    if (cause == XML_ERROR_TAG_MISMATCH) {
        const char *tag = outline->open[outline->depth - 1];
        return cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, at - strlen("</")),
                            "invalid XML: the %.*s> of line %u is still open", (int)strcspn(tag, " \t\r\n>"),
                            tag, position_of(outline, tag).line);
    }
    if (cause == XML_ERROR_JUNK_AFTER_DOC_ELEMENT && *at == '<' && second)
        return fail(outline, second,
                    "invalid XML: there is more after </topology>; a file holds one machine");
    return lookalike ? fail(outline, at, lookalike)
                     : cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, at),
                                    "invalid XML: %s", XML_ErrorString(cause));
}

/* XML forbids `--` in a comment, and anything before its declaration. A file that was edited may have both.
 */
static void allow_edits(char *text)
{
    for (char *at = text, *end; (at = strstr(at, "<!--")) && (end = strstr(at + 4, "-->")); at = end)
        for (at += 4; at < end; at++)
            if (*at == '-')
                *at = ' ';
    char *declaration = strstr(text, "<?xml");
    if (declaration)
        declaration[2] = '_'; /* any other instruction may stand anywhere */
}

bool xml_outline_topology(jslm_buffer *text, jslm_buffer *tidy, jslm_position *start, ClusterError *error)
{
    Outline outline = {.text = text, .tidy = tidy, .error = error};
    size_t valid = utf8_valid_prefix(text->data, text->length);
    if (valid < text->length)
        return fail(&outline, text->data + valid,
                    "the XML holds a NUL or is not valid UTF-8; " UNICODE_ADVICE);
    allow_edits(text->data);
    if (!(outline.parser = XML_ParserCreate("UTF-8")))
        return cluster_fail_memory(error);
    XML_SetUserData(outline.parser, &outline);
    XML_SetElementHandler(outline.parser, open_element, close_element);
    XML_SetDefaultHandler(outline.parser, keep);
    bool ok = XML_Parse(outline.parser, text->data, (int)text->length, XML_TRUE) == XML_STATUS_OK ||
              explain(&outline, XML_GetErrorCode(outline.parser));
    if (ok)
        *start = position_of(&outline, outline.open[0]);
    XML_ParserFree(outline.parser);
    return ok;
}
