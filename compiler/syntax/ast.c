#include "compiler/syntax/ast.h"

const char *operator_spelling(Operator operation)
{
    static const char *const spellings[] = {"+",   "-",  "*",  "/",  "%", "^",  "-", "not",
                                            "and", "or", "==", "!=", "<", "<=", ">", ">="};
    return spellings[operation];
}
