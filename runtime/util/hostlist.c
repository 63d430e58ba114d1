/* RFC 29 hostlists. One reader both counts and expands, so a list is measured before any work is done. */
#include "runtime/util/hostlist.h"

enum { MAX_DIGITS = 18 };

typedef struct {
    const char *next;
    const char *problem;
    uint64_t count;
    HostRunVisitor *visit; /* NULL while only counting */
    void *context;
    jslm_status status; /* of the visits */
} Reader;

static bool is_name_character(char c)
{
    return (unsigned char)c > ' ' && c != 0x7f && c != ',' && c != '[' && c != ']';
}

static NamePart name_part(const char *text)
{
    NamePart part = {text, 0};
    while (is_name_character(text[part.length]))
        part.length++;
    return part;
}

bool jslm_is_host_name(const char *name)
{
    return *name && !name[name_part(name).length];
}

/* The width that a number's leading zeros ask for; 0 if it has none. */
static unsigned padding(NamePart digits)
{
    return digits.length > 1 && digits.text[0] == '0' ? (unsigned)digits.length : 0;
}

static uint64_t value_of(NamePart digits)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length; i++)
        value = value * 10 + (uint64_t)(digits.text[i] - '0');
    return value;
}

static NamePart read_digits(Reader *reader)
{
    NamePart digits = {reader->next, 0};
    for (; is_digit(*reader->next); reader->next++)
        digits.length++;
    if (digits.length == 0 || digits.length > MAX_DIGITS)
        reader->problem = digits.length ? "a number is too long" : "expected a number";
    return digits;
}

static void visit_run(Reader *reader, const HostRun *run)
{
    if (reader->visit && reader->status == JSLM_OK)
        reader->status = reader->visit(reader->context, run);
}

/* Reads from a '[' up to its ']'. */
static void read_numbers(Reader *reader, NamePart prefix, NamePart suffix)
{
    const char *start = reader->next + 1;
    unsigned list_width = 0;
    do {
        reader->next++;
        NamePart low = read_digits(reader);
        NamePart high = low;
        if (*reader->next == '-') {
            reader->next++;
            high = read_digits(reader);
        }
        uint64_t first = value_of(low);
        uint64_t last = value_of(high);
        if (!reader->problem && last < first)
            reader->problem = "a range runs backwards";
        if (reader->problem)
            return;
        reader->count = plus(reader->count, last - first + 1);
        unsigned width = padding(low);
        list_width = low.text == start ? width : list_width;
        visit_run(reader, &(HostRun){prefix, suffix, first, last - first + 1, width ? width : list_width});
    } while (*reader->next == ',');
    if (*reader->next != ']')
        reader->problem = "expected a comma or ']' after a number";
}

static void read_expression(Reader *reader)
{
    NamePart prefix = name_part(reader->next);
    reader->next += prefix.length;
    if (*reader->next != '[') {
        reader->count = plus(reader->count, prefix.length > 0);
        if (prefix.length)
            visit_run(reader, &(HostRun){.prefix = prefix, .suffix = {reader->next, 0}});
        return;
    }
    const char *closing = strchr(reader->next, ']');
    if (!closing) {
        reader->problem = "the closing ']' is missing";
        return;
    }
    NamePart suffix = name_part(closing + 1);
    read_numbers(reader, prefix, suffix);
    reader->next = suffix.text + suffix.length;
}

static void read_list(Reader *reader)
{
    for (;; reader->next++) {
        read_expression(reader);
        if (reader->problem || reader->status != JSLM_OK || !*reader->next)
            return;
        if (*reader->next != ',')
            break;
    }
    if (*reader->next == '[')
        reader->problem = "a name may have only one [...]";
    else
        reader->problem =
            *reader->next == ']' ? "a ']' has no '['" : "a name holds a blank or control character";
}

jslm_status jslm_hostlist_runs(const char *text, HostRunVisitor *visit, void *context, size_t *count,
                               jslm_error *error)
{
    Reader reader = {.next = text, .visit = visit, .context = context};
    read_list(&reader);
    if (reader.problem)
        return jslm_fail(error, JSLM_INVALID, "bad hostlist \"%.80s\": %s", text, reader.problem);
    if (reader.count > JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "the hostlist \"%.80s\" is over the limit of %u members",
                         text, JSLM_MAX_MEMBERS);
    *count = reader.count;
    return reader.status;
}

jslm_status jslm_hostlist_count(const char *text, size_t *count, jslm_error *error)
{
    return jslm_hostlist_runs(text, NULL, NULL, count, error);
}

static jslm_status write_name(jslm_buffer *name, const HostRun *run, uint64_t number)
{
    name->length = 0;
    Writer writer = writer_open(name);
    write_bytes(&writer, run->prefix.text, run->prefix.length);
    if (run->count)
        jslm_write_number(&writer, number, run->width);
    if (run->suffix.length)
        write_bytes(&writer, run->suffix.text, run->suffix.length);
    return jslm_writer_close(&writer);
}

jslm_status jslm_expand_run(void *context, const HostRun *run)
{
    HostExpander *expander = context;
    jslm_buffer *name = &expander->name;
    jslm_status status = write_name(name, run, run->first);
    for (uint64_t done = 1; status == JSLM_OK; done++) {
        status = expander->visit(expander->context, name->data);
        if (status != JSLM_OK || done >= run->count)
            break;
        char *digit = name->data + name->length - run->suffix.length - 1;
        if (*digit == '9')
            status = write_name(name, run, run->first + done);
        else
            ++*digit;
    }
    return status;
}

jslm_status jslm_hostlist_each(const char *text, jslm_host_visitor *visit, void *context, jslm_error *error)
{
    size_t count = 0;
    jslm_status status = jslm_hostlist_count(text, &count, error);
    if (status != JSLM_OK)
        return status;
    HostExpander expander = {.visit = visit, .context = context};
    status = jslm_hostlist_runs(text, jslm_expand_run, &expander, &count, error);
    jslm_buffer_free(&expander.name);
    return status == JSLM_NO_MEMORY ? out_of_memory(error) : status;
}

/* The digits that end a name. */
static NamePart final_digits(const char *name)
{
    NamePart digits = {name + strlen(name), 0};
    for (; digits.text > name && digits.length < MAX_DIGITS && is_digit(digits.text[-1]); digits.text--)
        digits.length++;
    return digits;
}

/* Whether `name` is `prefix` and then a number written at `width`. */
static bool continues(const char *name, NamePart prefix, unsigned width, uint64_t *number)
{
    if (strncmp(name, prefix.text, prefix.length) != 0)
        return false;
    NamePart digits = {name + prefix.length, 0};
    uint64_t value = 0;
    for (; is_digit(digits.text[digits.length]); digits.length++)
        value = value * 10 + (uint64_t)(digits.text[digits.length] - '0');
    *number = value;
    return digits.length > 0 && digits.length <= MAX_DIGITS && !digits.text[digits.length] &&
           (padding(digits) ? digits.length == width : digits.length >= width);
}

/* Writes as many names as one expression can hold, and returns how many that was. */
static size_t write_expression(Writer *writer, const char *const *names, size_t count)
{
    NamePart digits = final_digits(names[0]);
    NamePart prefix = {names[0], (size_t)(digits.text - names[0])};
    unsigned width = padding(digits);
    uint64_t first = value_of(digits);
    uint64_t last = first;
    uint64_t number = 0;
    if (count == 1 || digits.length == 0 || !continues(names[1], prefix, width, &number)) {
        write_text(writer, names[0]);
        return 1;
    }
    write_bytes(writer, prefix.text, prefix.length);
    write_text(writer, "[");
    size_t used = 1;
    for (; used < count && continues(names[used], prefix, width, &number); used++, last = number) {
        if (number == last + 1)
            continue;
        jslm_write_range(writer, first, last, width);
        write_text(writer, ",");
        first = number;
    }
    jslm_write_range(writer, first, last, width);
    write_text(writer, "]");
    return used;
}

void jslm_write_hostlist(Writer *writer, const char *const *names, size_t count)
{
    for (size_t done = 0; done < count;) {
        if (done)
            write_text(writer, ",");
        done += write_expression(writer, names + done, count - done);
    }
}

jslm_status jslm_hostlist_format(const char *const *names, size_t count, jslm_buffer *out)
{
    for (size_t i = 0; i < count; i++)
        if (!jslm_is_host_name(names[i]))
            return JSLM_INVALID;
    Writer writer = writer_open(out);
    jslm_write_hostlist(&writer, names, count);
    return jslm_writer_close(&writer);
}
