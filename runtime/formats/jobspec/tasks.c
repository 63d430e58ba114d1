/* A jobspec's tasks. A plan holds none, but they must be sound, and the later forms add to the resources. */
#include "runtime/formats/jobspec/reader.h"

/* The slot that has the only label of any, which alternatives may share; or NULL. */
static Node *only_slot(Reader *reader)
{
    Node *only = NULL;
    for (Node *node = reader->root.first; node; node = node_next(node)) {
        const char *label = node->request.kind == JSLM_SLOT ? node->request.label : NULL;
        if (!reader_step(reader, label ? strlen(label) : 0) ||
            (label && only && strcmp(only->request.label, label) != 0))
            return NULL;
        only = only || !label ? only : node;
    }
    return only;
}

static Node *read_slot(Reader *reader, const Value *label)
{
    if (!value_expect(reader, label, TOKEN_STRING))
        return NULL;
    const Name *name = reader_find(reader, &reader->labels, label->text, label->length, false);
    if (name && name->node->request.kind == JSLM_SLOT)
        return name->node;
    /* Flux never looks at the label. */
    reader->jobspec.has_warning = true;
    Node *slot = only_slot(reader);
    if (!slot)
        value_fail(reader, label, "labels no slot");
    return slot;
}

static bool holds_type(Reader *reader, const Node *parent, const char *type, size_t length)
{
    for (const Node *node = parent->first; node && reader_step(reader, length); node = node->next)
        if (node->request.kind != JSLM_EDGE &&
            (strcmp(node->request.type, type) == 0 || holds_type(reader, node, type, length)))
            return true;
    return false;
}

static void read_per_resource(Reader *reader, const Value *object, const Node *slot)
{
    const Value *members[PER_RESOURCE_KEYS] = {0};
    if (!value_members(reader, object, jobspec_per_resource_keys, members))
        return;
    const Value *type = value_require(reader, object, members[PER_RESOURCE_TYPE], "type");
    const char *name = value_string(reader, type);
    value_positive(reader, value_require(reader, object, members[PER_RESOURCE_COUNT], "count"));
    if (name && !holds_type(reader, slot, name, type->length))
        value_fail(reader, type, "is \"%.64s\", but the task's slot holds none", name);
}

static void read_task_count(Reader *reader, const Value *object, const Node *slot)
{
    const Value *members[TALLY_KEYS] = {0};
    if (!value_members(reader, object, jobspec_task_count_keys, members))
        return;
    if (object->length != 1)
        value_fail(reader, object, "must have exactly one of `per_slot`, `per_resource` and `total`");
    else if (!members[TALLY_PER_RESOURCE])
        value_positive(reader, object + 1);
    else if (reader->is_version_1)
        value_fail(reader, object, "must have `per_slot` or `total` in version 1");
    else
        read_per_resource(reader, object + 1, slot);
}

static bool links_to(Reader *reader, const Node *slot, const char *subsystem, const char *type, size_t bytes)
{
    for (const Node *node = slot->first; node && reader_step(reader, bytes); node = node->next)
        if (node->request.subsystem && node->request.type &&
            strcmp(node->request.subsystem, subsystem) == 0 && strcmp(node->request.type, type) == 0)
            return true;
    return false;
}

static void read_match(Reader *reader, const Value *object, const char *subsystem, Node *slot)
{
    const Value *type = NULL;
    if (!value_members(reader, object, (const char *const[]){"type", NULL}, &type))
        return;
    const char *name = value_string(reader, value_require(reader, object, type, "type"));
    if (!name || (!*name && !value_fail(reader, type, "must not be empty")))
        return;
    /* Each edge repeats the subsystem's name, which the text has only once. */
    size_t bytes = strlen(subsystem) + type->length;
    if (!reader_step(reader, bytes) || links_to(reader, slot, subsystem, name, bytes))
        return;
    Node *edge = node_add(reader, slot, object->position);
    if (edge) {
        edge->request.kind = JSLM_EDGE;
        edge->request.type = name;
        edge->request.subsystem = subsystem;
    }
}

/* `{io: {match: [{type: shm}]}}` is an edge of `io` to a `shm`, in the task's slot. */
static void read_subsystems(Reader *reader, const Value *object, Node *slot)
{
    EACH_VALUE (subsystem, object) {
        const Value *matches = NULL;
        if (!value_members(reader, subsystem, (const char *const[]){"match", NULL}, &matches) ||
            !value_expect_filled(reader, value_require(reader, subsystem, matches, "match")))
            return;
        const char *name = reader_copy(reader, subsystem->key, subsystem->key_length);
        EACH_VALUE (match, matches)
            read_match(reader, match, name, slot);
    }
}

static void read_program(Reader *reader, const Value *task, const Value *command, const Value *script)
{
    const char *text = script ? value_string(reader, script) : NULL;
    if (command && script)
        value_fail(reader, task, "must have a `command` or a `script`, not both");
    else if (text && !text[strspn(text, " \t\r\n")])
        value_fail(reader, script, "must not be empty");
    else if (!script && value_expect_filled(reader, value_require(reader, task, command, "command")))
        EACH_VALUE (word, command)
            value_expect(reader, word, TOKEN_STRING);
}

static void read_task_attributes(Reader *reader, const Value *object)
{
    if (!value_expect(reader, object, TOKEN_OBJECT))
        return;
    EACH_VALUE (member, object)
        (has_key(member, "environment") ? environment_check : value_check_nesting)(reader, member);
}

static bool counts_tasks(const Value *count)
{
    for (const char *const *key = jobspec_task_count_keys; *key; key++)
        if (value_member(count, *key))
            return true;
    return false;
}

/* `own` is the slot that was made for its list, if any. */
static void read_task(Reader *reader, const Value *task, Node *own)
{
    const Value *members[TASK_KEYS] = {0};
    if (!value_members(reader, task, jobspec_task_keys, members))
        return;
    read_program(reader, task, members[TASK_COMMAND], members[TASK_SCRIPT]);
    Node *slot = own && !members[TASK_SLOT]
                     ? own
                     : read_slot(reader, value_require(reader, task, members[TASK_SLOT], "slot"));
    if (!slot)
        return;
    bool has_list = value_is(members[TASK_RESOURCES], TOKEN_ARRAY);
    if (!has_list || counts_tasks(members[TASK_COUNT]))
        read_task_count(reader, value_require(reader, task, members[TASK_COUNT], "count"), slot);
    if (!has_list && value_expect(reader, members[TASK_RESOURCES], TOKEN_OBJECT))
        read_subsystems(reader, members[TASK_RESOURCES], slot);
    value_expect(reader, members[TASK_DISTRIBUTION], TOKEN_STRING);
    read_task_attributes(reader, members[TASK_ATTRIBUTES]);
}

static bool holds_label(const Value *list, const Value *label)
{
    if (value_is(list, TOKEN_ARRAY))
        EACH_VALUE (entry, list) {
            const Value *written = value_member(entry, "label");
            if ((value_is(written, TOKEN_STRING) && written->length == label->length &&
                 memcmp(written->text, label->text, label->length) == 0) ||
                holds_label(value_member(entry, "with"), label))
                return true;
        }
    return false;
}

/* Returns the slot that is made to hold the list; NULL if that has the task's slot and no count is added. */
static Node *read_own_list(Reader *reader, const Value *task, const Value *list)
{
    const Value *count = value_member(task, "count"), *label = value_member(task, "slot");
    const char *text = value_string(reader, label);
    bool counts_slots = count && !counts_tasks(count), is_inside = text && holds_label(list, label);
    if (is_inside && !counts_slots) {
        node_read_children(reader, &reader->root, list);
        return NULL;
    }
    Node *slot = node_add(reader, &reader->root, list->key_position);
    if (!slot)
        return NULL;
    slot->request.kind = JSLM_SLOT;
    slot->request.type = "slot";
    if (counts_slots)
        node_read_count(reader, slot, count);
    Name *name = text && !is_inside ? reader_find(reader, &reader->labels, text, label->length, true) : NULL;
    if (name && name->node) {
        value_fail(reader, task, "has its own resources, but \"%.64s\" labels others", text);
    } else if (name) {
        name->node = slot;
        slot->request.label = text;
    }
    node_read_children(reader, slot, list);
    return slot;
}

bool tasks_have_later_form(const Value *tasks)
{
    if (value_is(tasks, TOKEN_ARRAY))
        EACH_VALUE (task, tasks)
            if (value_member(task, "script") || value_member(task, "resources"))
                return true;
    return false;
}

void tasks_read(Reader *reader, const Value *tasks, const Value *resources)
{
    if (!value_expect_filled(reader, tasks))
        return;
    Node **own = reader_allocate(reader, tasks->length * sizeof(Node *)), **next = own;
    if (!own)
        return;
    bool has_lists = false;
    EACH_VALUE (task, tasks) {
        const Value *list = value_member(task, "resources");
        bool has_list = value_is(list, TOKEN_ARRAY);
        if (has_list && resources)
            value_fail(reader, task, "has a list of `resources`, and so has the jobspec; keep one");
        *next++ = has_list ? read_own_list(reader, task, list) : NULL;
        has_lists |= has_list;
    }
    if (!has_lists)
        node_read_children(reader, &reader->root,
                           value_require(reader, reader->values, resources, "resources"));
    nodes_settle_labels(reader);
    EACH_VALUE (task, tasks)
        read_task(reader, task, *own++);
}
