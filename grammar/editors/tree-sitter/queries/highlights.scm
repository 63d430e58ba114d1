; The captures have Neovim's names; helix/captures.sed and zed/captures.sed rename those that differ.
; Of two patterns for one node, the later wins.

(comment) @comment
(name) @variable
(number) @number
(boolean) @boolean

[(string) (bare_text)] @string
(escape) @string.escape

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
["," "." ";"] @punctuation.delimiter
(insertion ["\\(" ")"] @punctuation.special)

["=" "==" "!=" "<" "<=" ">" ">=" "+" "-" "*" "/" "%" "^" ".." "<<"] @operator

; ---- Keywords ----

["after" "as" "batch" "by" "job" "let" "param" "run" "template" "via" "where"] @keyword
["and" "not" "or"] @keyword.operator
["if" "else"] @keyword.conditional
["for" "in"] @keyword.repeat
"use" @keyword.import
[(phrase) (sharing)] @keyword
(after name: (name) @keyword)

; ---- The first word of a statement ----

(head) @type

((head) @property
  (#any-of? @property
    "as-flux" "as-slurm" "attr" "bank" "config" "container" "container-command" "cwd" "default" "default-duration"
    "dependency" "distribution" "down" "duration" "env" "file" "flow" "groups" "hosts" "ids" "inherit-env" "limit"
    "max-core-memory" "max-cores" "max-duration" "max-gpus" "max-node-cores" "max-node-memory" "max-nodes"
    "min-cores" "min-gpus" "min-nodes" "name" "not-before" "on" "option" "pmi" "pool" "preemptible-after" "project"
    "properties" "queue" "ranks" "ready" "require" "retry" "script" "service" "setup" "signal" "start" "stderr"
    "stdin" "stdout" "task" "tasks" "unset" "users" "within"))

((head) @keyword
  (#any-of? @keyword "cluster" "defaults" "reservation" "subsystem" "type"))

((statement head: (head) @property argument: (name) @constant.builtin)
  (#eq? @property "duration")
  (#eq? @constant.builtin "unlimited"))

; In `gpu per node` and `gpu 2.. per node` the grammar takes `per` for a value, as jsl's own does at first.
((statement
   argument: [(name) @keyword (range end: (name) @keyword !step)]
   phrase: (phrase) @variable
   !phrase_value)
  (#eq? @keyword "per")
  (#not-eq? @variable "total"))

; ---- Templates and functions ----

(template name: (name) @function)
(call name: (name) @function)

((call name: (name) @function.builtin)
  (#any-of? @function.builtin
    "basename" "ceil" "dirname" "floor" "glob" "join" "json" "len" "lines" "max" "min" "number" "quote" "replace"
    "split" "stem" "table" "unique"))

; ---- Here-documents ----

(heredoc_tag) @label
(shebang) @keyword.directive

; A script is left to its own language.
((statement head: (head) @property document: (heredoc (heredoc_body) @string))
  (#eq? @property "file"))
