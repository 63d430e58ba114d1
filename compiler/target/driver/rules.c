#include "compiler/target/driver/rules.h"

#include "compiler/base/json.h"

void text_add_shell_rules(Text *out)
{
    text_add(out, "# Returns 0 if SCHEME:OUTCOME is met, 1 if it may yet be, and 2 if it never will.\n"
                  "rule() {\n    case $1 in\n");
    for (DependencyKind kind = AFTER_OK; kind < DEPENDENCY_KINDS; kind++) {
        const char *separator = "    ";
        for (JobOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++) {
            if (dependency_verdict(kind, outcome) != VERDICT_MET)
                continue;
            text_printf(out, "%s%s:%s", separator, dependency_rules[kind].scheme, outcome_names[outcome]);
            separator = " | ";
        }
        text_add(out, ") return 0 ;;\n");
    }
    for (JobOutcome outcome = OUTCOME_SUCCEEDED; outcome < OUTCOME_COUNT; outcome++)
        text_printf(out, "%s*:%s", outcome == OUTCOME_SUCCEEDED ? "    " : " | ", outcome_names[outcome]);
    text_add(out, ") return 2 ;;\n    *) return 1 ;;\n    esac\n}\n");
}

json_t *json_rules(void)
{
    json_t *rules = json_object();
    for (DependencyKind kind = AFTER_OK; kind < DEPENDENCY_KINDS; kind++) {
        json_t *row = json_section(rules, dependency_rules[kind].scheme);
        for (JobOutcome outcome = 0; outcome < OUTCOME_COUNT; outcome++)
            if (dependency_verdict(kind, outcome) != VERDICT_PENDING)
                json_put(row, outcome_names[outcome],
                         json_boolean(dependency_verdict(kind, outcome) == VERDICT_MET));
    }
    return rules;
}
