# Turns one command's --help into a subsection of the man page.

function roff(text) {
    gsub(/\\/, "\\\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    while (match(text, /`[^`]*`/))
        text = substr(text, 1, RSTART - 1) "\\fB" substr(text, RSTART + 1, RLENGTH - 2) "\\fR" \
            substr(text, RSTART + RLENGTH)
    return (text ~ /^\./ ? "\\&" : "") text
}

# Prints running text in short lines, as mandoc likes them.
function prose(text,    words, count, i, line) {
    count = split(text, words, " ")
    for (i = 1; i <= count; i++) {
        line = line (line == "" ? "" : " ") words[i]
        if (i == count || (length(line) > 45 && gsub(/`/, "`", line) % 2 == 0)) {
            print roff(line)
            line = ""
        }
    }
}

# A row whose first `width` characters are its term.
function entry(row, width) {
    print ".TP\n\\fB" roff(substr(row, 1, width)) "\\fR"
    prose(substr(row, width + 1))
}

function end_section() {
    if (section == "Examples:")
        print ".fi"
    if (section != "" && section != "Flags:")
        print ".RE"
    section = ""
}

NR == 1 {
    print ".SS " $1 " " substr($2, 1, length($2) - 1)
    prose(toupper(substr($3, 1, 1)) substr($0, length($1 $2) + 4) ".")
    next
}
/^$/ { end_section(); next }
/^Usage: / { print ".PP\n\\fB" roff(substr($0, 8)) "\\fR"; next }
/^A FILE of / { next }
/^[A-Z][a-z]*:$/ {
    section = $0
    if (section != "Flags:")
        print ".PP\n" section "\n.RS 4"
    if (section == "Examples:")
        print ".nf"
    next
}
section == "" { print ".PP"; prose($0); next }
{ sub(/^  /, "") }
section == "Examples:" { print roff($0); next }
section == "Flags:" && match($0, /^(-., )?--[a-z-]+(\[=[A-Z]+\]| [A-Z=]+)?/) { entry($0, RLENGTH); next }
{ entry($0, length($1)) }
END { end_section() }
