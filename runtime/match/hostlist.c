/* RFC 29 hostlists. One reader both counts and expands, so a list is measured before any work is done. */
#include "runtime/match/hostlist.h"

enum { MAX_DIGITS = 18 };

typedef struct {
    const char *text;
    size_t length;
} Slice;

typedef struct {
    const char *next;
    const char *problem;
    uint64_t count;
    jslm_host_visitor *visit; /* NULL while only counting */
    void *context;
    jslm_buffer name;
    jslm_status status; /* of the visits */
} Reader;

static bool is_name_character(char c)
{
    return (unsigned char)c > ' ' && c != 0x7f && c != ',' && c != '[' && c != ']';
}

static Slice name_part(const char *text)
{
    Slice part = {text, 0};
    while (is_name_character(text[part.length]))
        part.length++;
    return part;
}

bool jslm_is_host_name(const char *name)
{
    return *name && !name[name_part(name).length];
}

/* The width that a number's leading zeros ask for; 0 if it has none. */
static unsigned padding(Slice digits)
{
    return digits.length > 1 && digits.text[0] == '0' ? (unsigned)digits.length : 0;
}

static uint64_t value_of(Slice digits)
{
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length; i++)
        value = value * 10 + (uint64_t)(digits.text[i] - '0');
    return value;
}

static Slice read_digits(Reader *reader)
{
    Slice digits = {reader->next, 0};
    for (; is_digit(*reader->next); reader->next++)
        digits.length++;
    if (digits.length == 0 || digits.length > MAX_DIGITS)
        reader->problem = digits.length ? "a number is too long" : "expected a number";
    return digits;
}

/* Visits prefix, number and suffix as one name; `number` may be NULL. */
static void visit_name(Reader *reader, Slice prefix, const uint64_t *number, unsigned width, Slice suffix)
{
    reader->name.length = 0;
    Writer writer = writer_open(&reader->name);
    write_bytes(&writer, prefix.text, prefix.length);
    if (number)
        jslm_write_number(&writer, *number, width);
    write_bytes(&writer, suffix.text, suffix.length);
    reader->status = jslm_writer_close(&writer);
    if (reader->status == JSLM_OK)
        reader->status = reader->visit(reader->context, reader->name.data);
}

/* Reads from a '[' up to its ']'. */
static void read_numbers(Reader *reader, Slice prefix, Slice suffix)
{
    unsigned list_width = padding((Slice){reader->next + 1, strspn(reader->next + 1, "0123456789")});
    do {
        reader->next++;
        Slice low = read_digits(reader);
        Slice high = low;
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
        for (uint64_t id = first; reader->visit && reader->status == JSLM_OK && id <= last; id++)
            visit_name(reader, prefix, &id, padding(low) ? padding(low) : list_width, suffix);
    } while (*reader->next == ',');
    if (*reader->next != ']')
        reader->problem = "expected a comma or ']' after a number";
}

static void read_expression(Reader *reader)
{
    Slice prefix = name_part(reader->next);
    reader->next += prefix.length;
    if (*reader->next != '[') {
        reader->count = plus(reader->count, prefix.length > 0);
        if (reader->visit && prefix.length)
            visit_name(reader, prefix, NULL, 0, (Slice){"", 0});
        return;
    }
    const char *closing = strchr(reader->next, ']');
    if (!closing) {
        reader->problem = "the closing ']' is missing";
        return;
    }
    Slice suffix = name_part(closing + 1);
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

jslm_status jslm_hostlist_count(const char *text, size_t *count, jslm_error *error)
{
    Reader reader = {.next = text};
    read_list(&reader);
    if (reader.problem)
        return jslm_fail(error, JSLM_INVALID, "bad hostlist \"%.80s\": %s", text, reader.problem);
    if (reader.count > JSLM_MAX_MEMBERS)
        return jslm_fail(error, JSLM_TOO_LARGE, "the hostlist \"%.80s\" is over the limit of %u members",
                         text, JSLM_MAX_MEMBERS);
    *count = reader.count;
    return JSLM_OK;
}

jslm_status jslm_hostlist_each(const char *text, jslm_host_visitor *visit, void *context, jslm_error *error)
{
    size_t count = 0;
    jslm_status status = jslm_hostlist_count(text, &count, error);
    if (status != JSLM_OK)
        return status;
    Reader reader = {.next = text, .visit = visit, .context = context};
    read_list(&reader);
    jslm_buffer_free(&reader.name);
    return reader.status == JSLM_NO_MEMORY ? out_of_memory(error) : reader.status;
}

/* The digits that end a name. */
static Slice final_digits(const char *name)
{
    Slice digits = {name + strlen(name), 0};
    for (; digits.text > name && digits.length < MAX_DIGITS && is_digit(digits.text[-1]); digits.text--)
        digits.length++;
    return digits;
}

/* Whether `name` is `prefix` and then a number written at `width`. */
static bool continues(const char *name, Slice prefix, unsigned width, uint64_t *number)
{
    Slice digits = final_digits(name);
    *number = value_of(digits);
    return digits.length > 0 && digits.text == name + prefix.length &&
           memcmp(name, prefix.text, prefix.length) == 0 &&
           (padding(digits) ? digits.length == width : digits.length >= width);
}

/* Writes as many names as one expression can hold, and returns how many that was. */
static size_t write_expression(Writer *writer, const char *const *names, size_t count)
{
    Slice digits = final_digits(names[0]);
    Slice prefix = {names[0], (size_t)(digits.text - names[0])};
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
