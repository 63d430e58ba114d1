/* A jobspec's attributes: those that a plan holds are read, and the rest are checked. */
#include "runtime/formats/jobspec/reader.h"
#include "runtime/util/property.h"

/* ---- Constraints (RFC 31) ----------------------------------------------------------------------------- */

static const char *read_constraint_value(Reader *reader, jslm_constraint_kind kind, const Value *value)
{
    /* Fluxion takes `ranks: [0]` too. */
    int64_t rank;
    bool is_rank = kind == JSLM_RANKS && value_integer(value, &rank) && rank >= 0;
    const char *text = !is_rank ? value_string(reader, value)
                       : rank   ? reader_copy(reader, value->text, value->length)
                                : "0";
    jslm_error cause;
    jslm_idset ranks = {0};
    size_t hosts = 0;
    if (text && kind == JSLM_HOSTLIST)
        cluster_accepted(&reader->error, jslm_hostlist_count(text, &hosts, &cause), &cause, value->position);
    else if (text && kind == JSLM_RANKS)
        cluster_accepted(&reader->error, jslm_idset_parse(text, &ranks, &cause), &cause, value->position);
    else if (text && !is_property_test(text))
        value_fail(reader, value, "must name a property, with none of %s", NOT_IN_CONSTRAINTS);
    /* Binding looks each of them up. */
    reader->hosts_named += hosts + jslm_idset_count(&ranks);
    if (reader->hosts_named > JSLM_MAX_MEMBERS)
        cluster_fail(&reader->error, CLUSTER_TOO_LARGE, value->position,
                     "the constraint names more hosts and ranks than the limit of %u", JSLM_MAX_MEMBERS);
    jslm_idset_free(&ranks);
    return text;
}

static jslm_constraint read_constraint(Reader *reader, const Value *object);

static jslm_constraint read_operator(Reader *reader, jslm_constraint_kind kind, const Value *list)
{
    jslm_constraint read = {.kind = kind};
    if (!value_expect(reader, list, TOKEN_ARRAY))
        return read;
    if (kind <= JSLM_NOT) {
        jslm_constraint *operands = reader_allocate(reader, list->length * sizeof *operands);
        if ((read.operands = operands))
            EACH_VALUE (operand, list)
                operands[read.operand_count++] = read_constraint(reader, operand);
    } else {
        const char **values = reader_allocate(reader, list->length * sizeof *values);
        if ((read.values = values))
            EACH_VALUE (value, list)
                values[read.value_count++] = read_constraint_value(reader, kind, value);
    }
    return read;
}

/* All the keys of an object must hold. */
static jslm_constraint read_constraint(Reader *reader, const Value *object)
{
    const Value *lists[JSLM_RANKS + 1] = {0};
    jslm_constraint all = {.kind = JSLM_AND};
    jslm_constraint *operands = value_members(reader, object, jobspec_constraint_keys, lists)
                                    ? reader_allocate(reader, object->length * sizeof *operands)
                                    : NULL;
    if (!(all.operands = operands))
        return all;
    EACH_VALUE (list, object) {
        jslm_constraint_kind kind = JSLM_AND;
        while (kind < JSLM_RANKS && lists[kind] != list)
            kind++;
        operands[all.operand_count++] = read_operator(reader, kind, list);
    }
    return all.operand_count == 1 ? *operands : all;
}

static void constrain(Reader *reader, const Value *written, const Value *queue)
{
    enum { QUEUE, WRITTEN, BOTH, PART_COUNT };
    jslf_jobspec *jobspec = &reader->jobspec;
    jslm_constraint *parts = reader_allocate(reader, PART_COUNT * sizeof *parts);
    if (!parts)
        return;
    if (written)
        value_check_nesting(reader, written);
    parts[QUEUE] = (jslm_constraint){JSLM_QUEUE, .values = &jobspec->queue, .value_count = 1};
    parts[WRITTEN] = read_constraint(reader, written);
    parts[BOTH] = (jslm_constraint){JSLM_AND, .operands = parts, .operand_count = BOTH};
    jobspec->job.constraint = &parts[queue ? BOTH : WRITTEN];
    jobspec->job.constraint_position = (written ? written : queue)->key_position;
}

/* ---- The rest ----------------------------------------------------------------------------------------- */

void environment_check(Reader *reader, const Value *environment)
{
    if (value_expect(reader, environment, TOKEN_OBJECT))
        EACH_VALUE (variable, environment)
            if (variable->kind != TOKEN_NULL)
                value_expect(reader, variable, TOKEN_STRING);
}

static double read_seconds(Reader *reader, const Value *value)
{
    double seconds = value_number(reader, value);
    if (seconds < 0)
        value_fail(reader, value, "must not be negative");
    return seconds;
}

static void check_metadata(Reader *reader, const Value *object)
{
    if (value_expect(reader, object, TOKEN_OBJECT))
        EACH_VALUE (member, object)
            value_expect(reader, member, TOKEN_STRING);
}

/* RFC 26 */
static void check_dependencies(Reader *reader, const Value *list)
{
    if (!value_expect(reader, list, TOKEN_ARRAY))
        return;
    reader->jobspec.names_jobs |= list->length > 0;
    EACH_VALUE (object, list) {
        if (!value_expect(reader, object, TOKEN_OBJECT))
            return;
        value_expect(reader, value_require(reader, object, value_member(object, "scheme"), "scheme"),
                     TOKEN_STRING);
        value_expect(reader, value_require(reader, object, value_member(object, "value"), "value"),
                     TOKEN_STRING);
        EACH_VALUE (member, object)
            value_check_nesting(reader, member);
    }
}

static void check_free_form(Reader *reader, const Value *member)
{
    bool is_files = has_key(member, "files"), is_shell = has_key(member, "shell");
    if (is_files || is_shell || has_key(member, "shell.options"))
        value_expect(reader, member, TOKEN_OBJECT);
    if (is_shell)
        value_expect(reader, value_member(member, "options"), TOKEN_OBJECT);
    reader->jobspec.names_jobs |= is_files && value_member(member, "jobs.json");
    value_check_nesting(reader, member);
}

static void read_system(Reader *reader, const Value *system)
{
    jslf_jobspec *jobspec = &reader->jobspec;
    const Value *constraints = NULL, *queue = NULL;
    EACH_VALUE (member, system) {
        if (has_key(member, "duration"))
            jobspec->job.duration = read_seconds(reader, member);
        else if (has_key(member, "constraints"))
            constraints = member;
        else if (has_key(member, "queue"))
            jobspec->queue = value_string(reader, queue = member);
        else if (has_key(member, "bank"))
            jobspec->bank = value_string(reader, member);
        else if (has_key(member, "project"))
            jobspec->project = value_string(reader, member);
        else if (has_key(member, "reservation"))
            jobspec->reservation = value_string(reader, member);
        else if (has_key(member, "cwd"))
            value_expect(reader, member, TOKEN_STRING);
        else if (has_key(member, "preemptible-after"))
            read_seconds(reader, member);
        else if (has_key(member, "environment"))
            environment_check(reader, member);
        else if (has_key(member, "job"))
            check_metadata(reader, member);
        else if (has_key(member, "dependencies"))
            check_dependencies(reader, member);
        else
            check_free_form(reader, member);
    }
    if (constraints || queue)
        constrain(reader, constraints, queue);
}

void attributes_read(Reader *reader, const Value *attributes)
{
    const Value *members[ATTRIBUTES_KEYS] = {0};
    if (value_is(attributes, TOKEN_NULL) ||
        !value_members(reader, attributes, jobspec_attribute_keys, members))
        return;
    if (value_expect(reader, members[ATTRIBUTES_SYSTEM], TOKEN_OBJECT))
        read_system(reader, members[ATTRIBUTES_SYSTEM]);
    if (value_expect(reader, members[ATTRIBUTES_USER], TOKEN_OBJECT))
        EACH_VALUE (member, members[ATTRIBUTES_USER])
            value_check_nesting(reader, member);
}
