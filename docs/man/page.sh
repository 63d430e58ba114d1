#!/bin/sh
# Prints the man page: jsl.1.in, with each command as its --help describes it.
# usage: page.sh JSL DATE DOCDIR
set -eu
jsl=$1 date=$2 docdir=$3
here=$(dirname "$0")
version=$("$jsl" --version)
commands=$("$jsl" --help | sed -n '/^Commands:$/,/^$/s/^  \([^ ]*\) .*/\1/p')

sed '/^@COMMANDS@$/,$d' "$here/jsl.1.in" | sed "s|@DATE@|$date|; s|@VERSION@|${version#jsl }|"
for command in $commands; do
    help=$("$jsl" "$command" --help)
    printf '%s\n' "$help" | awk -f "$here/command.awk"
done
sed '1,/^@COMMANDS@$/d' "$here/jsl.1.in" | sed "s|@DOCDIR@|$docdir|"
