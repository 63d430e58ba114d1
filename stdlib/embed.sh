#!/bin/sh
# Prints C that holds the given .jsl files, so that the binary needs none of them at run time.
set -eu
echo '#include "compiler/eval/stdlib.h"'
index=0
table=
for file in "$@"; do
    index=$((index + 1))
    name=$(echo "${file#stdlib/}" | sed 's/\.jsl$//; s|/|.|g')
    echo "static const unsigned char text${index}[] = {"
    od -An -v -tu1 "$file" | sed 's/[0-9][0-9]*/&,/g'
    echo '0};'
    table="$table{\"$name\", (const char *)text$index, sizeof text$index - 1},"
done
echo "const BuiltinModule builtin_modules[] = {$table {0}};"
