#!/bin/sh
# Prints C that holds files, so that the binary needs none of them at run time.
#
#   embed.sh text NAME FILE     defines `const char NAME[]`, ending in a NUL
#   embed.sh texts FILE...      the same for each, named by its folder and itself: slurm/job.sh is slurm_job
#   embed.sh modules FILE...    defines the table of compiler/eval/stdlib.h
set -eu

text() {
    echo "const char ${1}[] = {"
    od -An -v -to1 "$2" | sed "s/[0-7][0-7]*/'\\\\&',/g"
    echo '0};'
}

texts() {
    for file in "$@"; do
        folder=${file%/*} name=${file##*/}
        text "${folder##*/}_${name%.*}" "$file"
    done
}

modules() {
    echo '#include "compiler/eval/stdlib.h"'
    index=0
    table=
    for file in "$@"; do
        index=$((index + 1))
        name=$(echo "${file#stdlib/}" | sed 's/\.jsl$//; s|/|.|g')
        printf 'static '
        text "text$index" "$file"
        table="$table{\"$name\", text$index, sizeof text$index - 1},"
    done
    echo "const BuiltinModule builtin_modules[] = {$table {0}};"
}

case $1 in
text) text "$2" "$3" ;;
texts) shift && texts "$@" ;;
modules) shift && modules "$@" ;;
*) echo "embed.sh: unknown form $1" >&2 && exit 2 ;;
esac
