/* Goes from tag to tag with a stack of the open ones. Most of what is in a tag is left to hwloc. */
#include "runtime/formats/xml_outline.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/formats/error.h"
#include "runtime/formats/input.h"
#include "runtime/formats/unicode.h"

#define BLANKS " \t\r\n"

typedef struct {
    const jslm_buffer *text;
    jslm_buffer *tidy;
    ClusterError *error;
    const char *root;                 /* its tag, once seen */
    const char *open[JSLM_MAX_DEPTH]; /* their names */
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

static bool check_characters(const Outline *outline)
{
    const char *at = outline->text->data, *end = at + outline->text->length;
    for (size_t size; at < end; at += size)
        if (!*at || !(size = unicode_character_size(at, (size_t)(end - at))))
            return fail(outline, at, "the XML holds a NUL or is not valid UTF-8; " UNICODE_ADVICE);
    return true;
}

static int name_length(const char *name)
{
    return (int)strcspn(name, BLANKS "/>");
}

static bool same_name(const char *a, const char *b)
{
    return name_length(a) == name_length(b) && memcmp(a, b, (size_t)name_length(a)) == 0;
}

/* Just past the tag, comment or declaration; NULL if the text ends first. */
static const char *end_of_markup(const char *at)
{
    if (strncmp(at, "<!--", 4) == 0) {
        const char *end = strstr(at, "-->");
        return end ? end + 3 : NULL;
    }
    while ((at = strpbrk(at + 1, ">\"'")) && *at != '>')
        if (!(at = strchr(at + 1, *at)))
            return NULL;
    return at ? at + 1 : NULL;
}

/* Where the value of an <object>'s attribute starts, after its quote; "" if it has none of that name. */
static const char *attribute_value(const char *tag, const char *name)
{
    for (const char *at = tag + name_length(tag), *quote; *(quote = strpbrk(at, ">\"'")) != '>';) {
        at += strspn(at, BLANKS);
        if (strcspn(at, BLANKS "=") == strlen(name) && strncmp(at, name, strlen(name)) == 0)
            return quote + 1;
        at = strchr(quote + 1, *quote) + 1;
    }
    return "";
}

/* hwloc sets the bit of this number, and without one the last of 2^32, which takes half a gigabyte. */
static bool check_os_index(const Outline *outline, const char *tag)
{
    const char *type = attribute_value(tag, "type"), *index = attribute_value(tag, "os_index");
    bool needs_one = strncasecmp(type, "PU", 2) == 0 || strncasecmp(type, "NUMANode", 8) == 0;
    if (!needs_one || (*index >= '0' && *index <= '9' && strtoull(index, NULL, 10) < JSLM_MAX_MEMBERS))
        return true;
    return cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, tag),
                        "a PU or NUMANode needs an os_index, which is a number below %u", JSLM_MAX_MEMBERS);
}

static bool open_element(Outline *outline, const char *tag, bool empty)
{
    if (outline->depth == 0 && outline->root)
        return fail(outline, tag, "invalid XML: there is more after </topology>; a file holds one machine");
    if (outline->depth == 0 && !same_name(tag + 1, "topology"))
        return cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, tag),
                            "this XML is not from lstopo: it starts with <%.*s>, not <topology>",
                            name_length(tag + 1) < 64 ? name_length(tag + 1) : 64, tag + 1);
    if (outline->depth == JSLM_MAX_DEPTH)
        return cluster_fail(outline->error, CLUSTER_TOO_LARGE, position_of(outline, tag),
                            "XML is nested deeper than the limit of %d", JSLM_MAX_DEPTH);
    if (outline->depth == 0)
        outline->root = tag;
    if (!empty)
        outline->open[outline->depth++] = tag + 1;
    return !same_name(tag + 1, "object") || check_os_index(outline, tag);
}

static bool close_element(Outline *outline, const char *tag)
{
    if (outline->depth == 0)
        return fail(outline, tag, "invalid XML: this tag closes nothing");
    const char *name = outline->open[--outline->depth];
    return same_name(name, tag + 2) ||
           cluster_fail(outline->error, CLUSTER_INVALID, position_of(outline, tag),
                        "invalid XML: the <%.*s> of line %u is still open",
                        name_length(name) < 64 ? name_length(name) : 64, name,
                        position_of(outline, name).line);
}

static bool keep(Outline *outline, const char *at, const char *end)
{
    for (; at < end; at++)
        if (*at != '\r' && jslm_buffer_append(outline->tidy, at, 1) != JSLM_OK)
            return cluster_fail_memory(outline->error);
    return true;
}

/* Outside the values of a tag, which `end_of_markup` has seen closed. */
static bool check_lookalikes(const Outline *outline, const char *tag, const char *end)
{
    for (const char *at = tag; at < end; at++) {
        const char *cause = unicode_lookalike(at, (size_t)(end - at));
        if (cause)
            return fail(outline, at, cause);
        if (*at == '"' || *at == '\'')
            at = strchr(at + 1, *at);
    }
    return true;
}

static bool read_markup(Outline *outline, const char *tag, const char *end)
{
    if (tag[1] == '?' || tag[1] == '!')
        return true;
    return check_lookalikes(outline, tag, end) &&
           (tag[1] == '/' ? close_element(outline, tag) : open_element(outline, tag, end[-2] == '/')) &&
           keep(outline, tag, end);
}

static bool read_text(Outline *outline, const char *at, const char *end)
{
    if (outline->depth > 0)
        return keep(outline, at, end);
    at += strspn(at, BLANKS);
    return at == end || fail(outline, at, "invalid XML: there is text outside <topology>");
}

static bool read_document(Outline *outline)
{
    const char *at = outline->text->data;
    while (at && *at) {
        const char *end = *at == '<' ? end_of_markup(at) : strchrnul(at, '<');
        if (end && !(*at == '<' ? read_markup(outline, at, end) : read_text(outline, at, end)))
            return false;
        at = end;
    }
    return (at && outline->root && outline->depth == 0) ||
           fail(outline, outline->text->data + outline->text->length,
                "the file is truncated: it ends in the middle of the XML");
}

bool xml_outline_topology(const jslm_buffer *text, jslm_buffer *tidy, jslm_position *start,
                          ClusterError *error)
{
    Outline outline = {.text = text, .tidy = tidy, .error = error};
    if (!check_characters(&outline) || !read_document(&outline))
        return false;
    *start = position_of(&outline, outline.root);
    return true;
}
