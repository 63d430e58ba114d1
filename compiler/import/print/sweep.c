/* A sweep as one `job ... for`. What its jobs do not have alike, but for their numbers, stands under `if`. */
#include <ctype.h>
#include <inttypes.h>

#include "compiler/import/print/names.h"
#include "compiler/import/print/parts.h"

/* Longer chains are halved, since each job is evaluated through all the tests before its own. */
enum { LONGEST_CHAIN = 16 };

/* Jobs in a row that have the same statements. */
typedef struct {
    int64_t first, last;
    const char *statements;
} Branch;

typedef VECTOR(Branch) Branches;

static int64_t step_of(const Sweep *sweep)
{
    return sweep->jobs.count > 1 ? member_number(sweep->jobs.items[1]) - member_number(sweep->jobs.items[0])
                                 : 1;
}

bool sweep_is_printable(Arena *arena, const Sweep *sweep)
{
    static const int64_t largest = INT32_MAX;
    const Job *first = sweep->jobs.items[0];
    EACH (job, sweep->jobs)
        if (member_number(*job) > largest || member_number(*job) < -largest)
            return false;
    int64_t number = member_number(first), step = step_of(sweep);
    EACH (job, sweep->jobs) {
        if ((*job)->kind != first->kind || (*job)->jobs.count ||
            !same_text((*job)->id, arena_printf(arena, "%s.%" PRId64, sweep->name, number)))
            return false;
        number += step;
    }
    return is_plain_name(sweep->name);
}

/* ---- What differs only by the number ---- */

/* Whether all of the digits that start at `at` spell the number. */
static bool spells(const char *text, const char *at, const char *number)
{
    return starts_with(at, number) && !isdigit((unsigned char)at[strlen(number)]) &&
           (at == text || !isdigit((unsigned char)at[-1]));
}

/* How `i` is written at that place of the printed statements; NULL where it cannot be. */
static const char *spell_variable(const char *text, const char *at)
{
    static const char *const in_strings[] = {"run ", "name ", "cwd ", "stdin ", "stdout ", "stderr "};
    const char *line = at;
    while (line > text && line[-1] != '\n')
        line--;
    char quote = 0;
    bool is_value = false;
    for (const char *before = line; before < at; before++) {
        if (quote == '"' && *before == '\\') {
            before = before[1] == 'u' ? strchr(before, '}') : before + 1;
            if (before >= at)
                return NULL;
        } else if (quote ? *before == quote : *before == '"' || *before == '\'') {
            quote = quote ? 0 : *before;
        } else {
            is_value |= !quote && *before == '=';
        }
    }
    if (starts_with(line, "after "))
        return !quote && at[-1] == '(' ? "i" : NULL;
    bool takes_it = is_value && starts_with(line, "env ");
    for (size_t i = 0; i < LENGTH_OF(in_strings); i++)
        takes_it |= starts_with(line, in_strings[i]);
    return takes_it && quote != '\'' ? "\\(i)" : NULL;
}

/* `one` with `i` wherever it has its job's number and `other` has its own; NULL if they differ otherwise. */
static const char *generalise(Arena *arena, const char *one, const Job *its_job, const char *other,
                              const Job *other_job)
{
    const char *number = strrchr(its_job->id, '.') + 1, *other_number = strrchr(other_job->id, '.') + 1;
    const char *a = one, *b = other, *document = strstr(one, "<<END");
    Text general = {0};
    while (*a) {
        bool is_number = spells(one, a, number) && spells(other, b, other_number);
        const char *variable = is_number && !document ? spell_variable(one, a) : NULL;
        if (variable) {
            text_add(&general, variable);
            a += strlen(number);
            b += strlen(other_number);
        } else if (*a == *b) {
            text_add_char(&general, *a);
            a++;
            b++;
        } else {
            break;
        }
    }
    const char *text = text_finish(&general, arena);
    return *a || *b ? NULL : text;
}

/* The one text that says what each job's does, or NULL. */
static const char *common_text(Arena *arena, const Jobs *jobs, const char *const *texts)
{
    const char *common = texts[0];
    for (uint32_t i = 1; common && i < jobs->count; i++) {
        const char *general = generalise(arena, texts[0], jobs->items[0], texts[i], jobs->items[i]);
        common = i == 1 || same_text(general, common) ? general : NULL;
    }
    return common;
}

/* ---- Printing ---- */

static void print_branches(Text *text, const Branch *branches, uint32_t count)
{
    if (count > LONGEST_CHAIN) {
        text_printf(text, "if i <= %" PRId64 " {\n", branches[count / 2 - 1].last);
        print_branches(text, branches, count / 2);
        text_add(text, "} else {\n");
        print_branches(text, branches + count / 2, count - count / 2);
        text_add(text, "}\n");
        return;
    }
    for (const Branch *branch = branches; branch < branches + count; branch++) {
        text_add(text, branch == branches ? "" : " else ");
        if (branch + 1 < branches + count)
            text_printf(text, "if i %s %" PRId64 " ",
                        branch->first == branch->last ? "==" : "<=", branch->last);
        text_printf(text, "{\n%s}", branch->statements);
    }
    text_add(text, "\n");
}

static Branches branches_of(Arena *arena, const Jobs *jobs, const char *const *texts)
{
    Branches branches = {0};
    for (uint32_t i = 0; i < jobs->count; i++) {
        int64_t number = member_number(jobs->items[i]);
        if (i && same_text(texts[i], texts[i - 1]))
            branches.items[branches.count - 1].last = number;
        else
            PUSH(arena, branches, (Branch){number, number, texts[i]});
    }
    return branches;
}

static const char *section_text(Arena *arena, JobSection *print, const Job *job)
{
    Printer printer = {.arena = arena, .files = files_by_name(arena, job)};
    print(&printer, job);
    return text_finish(&printer.text, arena);
}

static void print_section(Text *text, JobSection *print, const Jobs *jobs)
{
    Arena scratch = {0};
    const char **texts = arena_alloc(&scratch, jobs->count * sizeof *texts);
    for (uint32_t i = 0; i < jobs->count; i++)
        texts[i] = section_text(&scratch, print, jobs->items[i]);
    const char *common = common_text(&scratch, jobs, texts);
    if (common) {
        text_add(text, common);
    } else {
        Branches branches = branches_of(&scratch, jobs, texts);
        print_branches(text, branches.items, branches.count);
    }
    arena_free(&scratch);
}

void print_sweep(Printer *printer, const Sweep *sweep)
{
    const Jobs *jobs = &sweep->jobs;
    const Job *first = jobs->items[0];
    text_printf(&printer->text, "\n%s %s for i in %" PRId64 "..%" PRId64,
                first->kind == JOB_BATCH ? "batch" : "job", sweep->name, member_number(first),
                member_number(jobs->items[jobs->count - 1]));
    if (step_of(sweep) > 1)
        text_printf(&printer->text, " by %" PRId64, step_of(sweep));
    text_add(&printer->text, " {\n");
    for (JobSection *const *section = job_sections; *section; section++)
        print_section(&printer->text, *section, jobs);
    text_add(&printer->text, "}\n");
}
