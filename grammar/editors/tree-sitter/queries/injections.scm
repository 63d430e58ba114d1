; A `setup` is bash. So is a `script`, unless its `#!` line names another interpreter.

((statement head: (head) @_head document: (heredoc (heredoc_body) @injection.content))
  (#eq? @_head "setup")
  (#set! injection.language "bash"))

((statement head: (head) @_head document: (heredoc !shebang (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#set! injection.language "bash"))

((statement head: (head) @_head document: (heredoc (shebang) @_line (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#match? @_line "[/ ](ba|da|k|z)?sh( |$)")
  (#set! injection.language "bash"))

((statement head: (head) @_head document: (heredoc (shebang) @_line (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#match? @_line "[/ ]python[0-9.]*( |$)")
  (#set! injection.language "python"))

((statement head: (head) @_head document: (heredoc (shebang) @_line (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#match? @_line "[/ ]Rscript( |$)")
  (#set! injection.language "r"))

((statement head: (head) @_head document: (heredoc (shebang) @_line (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#match? @_line "[/ ]perl( |$)")
  (#set! injection.language "perl"))

((statement head: (head) @_head document: (heredoc (shebang) @_line (heredoc_body) @injection.content))
  (#eq? @_head "script")
  (#match? @_line "[/ ]julia( |$)")
  (#set! injection.language "julia"))
