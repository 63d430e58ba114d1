/* EACH, and what the sanitized build says when a vector changes under it. */
#include <criterion/criterion.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compiler/base/arena.h"

typedef VECTOR(int) Numbers;

static Numbers one_two_three(Arena *arena)
{
    Numbers numbers = {0};
    for (int i = 1; i <= 3; i++)
        PUSH(arena, numbers, i);
    return numbers;
}

Test(each, may_change_elements_and_may_change_the_vector_before_leaving)
{
    Arena arena = {0};
    Numbers numbers = one_two_three(&arena), none = {0};
    EACH (number, none)
        cr_assert_fail();
    EACH (number, numbers)
        *number *= 10;
    EACH (number, numbers)
        if (*number == 20) {
            PUSH(&arena, numbers, 40);
            break;
        }
    cr_assert_eq(numbers.count, 4);
    cr_expect_arr_eq(numbers.items, ((int[]){10, 20, 30, 40}), 4 * sizeof(int));
    arena_free(&arena);
}

typedef enum { MOVE, SHRINK, GROW_IN_PLACE, GROW_AND_MOVE } Change;

static void change_under_walk(Change change, int at)
{
    Arena arena = {0};
    Numbers numbers = one_two_three(&arena);
    if (change == GROW_AND_MOVE)
        numbers.capacity = numbers.count;
    EACH (number, numbers) {
        if (*number != at)
            continue;
        if (change == MOVE)
            numbers.items = arena_copy(&arena, numbers.items, numbers.count * sizeof(int));
        else if (change == SHRINK)
            numbers.count--;
        else
            PUSH(&arena, numbers, 4);
    }
}

static void expect_report(Change change, int at, const char *wanted)
{
    FILE *errors = tmpfile();
    pid_t child = fork();
    if (child == 0) {
        dup2(fileno(errors), STDERR_FILENO);
        change_under_walk(change, at);
        _exit(0);
    }
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_expect(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "%s at %d", wanted, at);
    char report[200] = "";
    rewind(errors);
    cr_expect(fgets(report, sizeof report, errors) && strstr(report, __FILE__ ":") && strstr(report, wanted),
              "%s", report);
    fclose(errors);
}

Test(each, stops_when_the_vector_changes, .disabled = !SANITIZED)
{
    for (int at = 1; at <= 3; at++) {
        expect_report(MOVE, at, "`numbers` moved while EACH walked it");
        expect_report(SHRINK, at, "`numbers` shrank while EACH walked it");
        expect_report(GROW_IN_PLACE, at, "`numbers` grew while EACH walked it");
        expect_report(GROW_AND_MOVE, at, "`numbers` grew while EACH walked it");
    }
}
