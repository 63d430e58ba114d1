if exists('b:did_indent')
  finish
endif
let b:did_indent = 1

setlocal autoindent indentexpr=JslIndent(v:lnum) indentkeys=0},0),0],!^F,o,O
let b:undo_indent = 'setlocal autoindent< indentexpr< indentkeys<'

function! s:Groups(line, column) abort
  return map(synstack(a:line, a:column), 'synIDattr(v:val, "name")')
endfunction

function! s:IsText() abort
  return match(s:Groups(line('.'), col('.')), '^jsl\%(Comment\|String\|Word\|Script\|Document\)$') >= 0
endfunction

function! s:IsContinued(line) abort
  let backslash = match(getline(a:line), '\\\s*$')
  return backslash >= 0 && index(s:Groups(a:line, backslash + 1), 'jslContinuation') >= 0
endfunction

function! JslIndent(line) abort
  " In a here-document indentation is content.
  if match(s:Groups(a:line, 1), '^jsl\%(Script\|Document\)$') >= 0 && getline(a:line) !~# '^script\s*<<'
    return -1
  endif
  call cursor(a:line, 1)
  let opener = searchpair('[[({]', '', '[])}]', 'bnW', 's:IsText()')
  if opener > 0 && getline(a:line) =~# '^\s*[])}]'
    return indent(opener)
  endif
  return (opener > 0 ? indent(opener) + shiftwidth() : 0) + s:IsContinued(a:line - 1) * shiftwidth()
endfunction
