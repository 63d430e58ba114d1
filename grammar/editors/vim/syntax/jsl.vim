" The top level is the start of a statement. Of two items that match at one place, the later wins.
if exists('b:current_syntax')
  finish
endif
let s:cpoptions = &cpoptions
set cpoptions&vim

let b:is_bash = 1
syntax include @jslShell syntax/sh.vim
unlet! b:current_syntax
" A script loses its indentation, so the tag of a here-document in it may be indented.
syntax region shHereDoc contained matchgroup=jslTag
      \ start=/<\@1<!<<-\=\s*["'\\]\=\z(\h\w*\)["']\=/ end=/^\s*\z1\s*$/
syntax case match
syntax sync clear
syntax sync fromstart

let s:name = '\h\%(\w\|-\a\)*'
let s:name_end = '\%(\w\|-\a\)\@!'
let s:number = '\%(\d\+\%(\.\d\+\)\=\%([eE][+-]\=\d\+\)\=\)\@>'
let s:number_end = '\%(\w\|\.\d\)\@!'

function! s:Either(words) abort
  return '\%(' . join(split(a:words), '\|') . '\)'
endfunction

function! s:Word(words) abort
  return s:Either(a:words) . s:name_end
endfunction

function! s:Value(group, pattern) abort
  execute 'syntax match' a:group 'contained ;' . a:pattern . ';'
  execute 'syntax cluster jslExpression add=' . a:group
endfunction

function! s:Statement(group, head) abort
  execute 'syntax region jslStatement matchgroup=' . a:group 'start=/' . a:head . '/'
        \ 'matchgroup=NONE end=/\ze[;{}]/ end=/$/ contains=@jslExpression'
endfunction

" ---- Expressions ----

syntax cluster jslExpression add=jslComment,jslContinuation,jslString,jslBrackets,jslDocument
syntax match jslComment /#.*/ contains=@Spell
syntax region jslBrackets contained matchgroup=jslBracket start=/[[(]/ end=/[])]/ end=/\ze[;{}]/
      \ contains=@jslExpression

call s:Value('jslOperator', '\.\.\|[=!<>]=\|[-+*/%^<>=]')
call s:Value('jslName', s:name)
call s:Value('jslCall', s:name . '\ze(')
call s:Value('jslFunction', s:Either('basename ceil dirname floor glob join json len lines max min number
      \ quote replace split stem table unique') . '\ze(')
call s:Value('jslConstant', s:Word('false true'))
call s:Value('jslModifier', s:Word('exclusive shared'))
" What leaves a value to come takes the blanks after it, which tells `slot n total` from `slot total`.
call s:Value('jslModifier', s:Word('and as by not or where') . '\s*')
call s:Value('jslModifier', '[[:alnum:]_"'')\]]\@1<=\s\+' . s:Word('for from if in on per total') . '\s*')
" Any word may be part of a key.
call s:Value('jslName', s:name . '\ze\%(\.\.\@!\|\s*==\@!\)\|\.' . s:name)
call s:Value('jslConstant', '\%(\<duration\s\+\)\@40<=' . s:Word('unlimited'))
call s:Value('jslModifier', '\%(\<after\s\+\)\@40<=' . s:Word('any failed ready started') . '\s\+\ze[[:alpha:]_"'']')

call s:Value('jslNumber', s:number)
call s:Value('jslError', s:number . '\h\%(\w\|\.\d\)*\|\%(\d\+-\)\=\d\+\%(:\d\+\)\+')
call s:Value('jslNumber', '\%(' . s:number . s:Either('ms s m h d') . '\)\+' . s:number_end)
call s:Value('jslNumber', s:number . s:Either('B KB MB GB TB PB KiB MiB GiB TiB PiB K M G T W kW MW Mbps Gbps') . s:number_end)

" ---- Text ----

syntax match jslBadEscape contained /\\.\=/
syntax match jslEscape contained /\\\%([nt"\\]\|u{\x\{1,6}}\)/
syntax match jslShellSyntax contained /[|&<>$*`\\]\|\s\@1<=\~/
syntax match jslString contained /'[^']*'\=/
syntax region jslString contained start=/"/ end=/"/ excludenl end=/$/ contains=jslBadEscape,jslEscape,jslInsertion
syntax region jslWord contained start=/\ze[^ \t;}#]/ end=/\ze[ \t;]/ excludenl end=/$/
      \ contains=jslShellSyntax,jslString,jslInsertion,jslContinuation
syntax region jslInsertion contained matchgroup=jslDelimiter start=/\\(/ end=/)/ end=/\ze[;{}]/
      \ contains=@jslExpression
syntax match jslContinuation /\\\s*$/

syntax match jslTagComment contained /\%(<<\s*\w\+\s*\)\@80<=#.*/
syntax region jslDocument contained excludenl matchgroup=jslTag start=/<<\s*\z(\w\+\)/ end=/^\s*\z1\s*$/
      \ contains=jslTagComment

" ---- Statements ----

call s:Statement('jslType', s:name . '\s*')
call s:Statement('jslSetting', s:Word('as-flux as-slurm attr bank config container container-command cwd default
      \ default-duration dependency distribution down duration env file flow groups hosts ids inherit-env limit max-core-memory max-cores max-duration
      \ max-gpus max-node-cores max-node-memory max-nodes min-cores min-gpus min-nodes name not-before on option pmi
      \ pool preemptible-after project properties queue ranks ready require retry script service setup signal start stderr
      \ stdin stdout task tasks unset users within') . '\s*')
call s:Statement('jslKeyword', s:Word('cluster reservation subsystem type') . '\s\+\ze\h\|' . s:Word('defaults'))
call s:Statement('jslCall', s:name . '\ze(')
call s:Statement('jslKeyword', s:Word('after batch if job let param template use via') . '\s*')
execute 'syntax match jslKeyword /' . s:Word('else or') . '/'
execute 'syntax region jslRun matchgroup=jslKeyword start=/' . s:Word('run') . '/'
      \ 'matchgroup=NONE end=/\ze[;}#]/ end=/$/ contains=jslWord,jslContinuation'

" `keepend` ends the shell text at the tag, whatever is open in it. Another interpreter's script stays plain.
syntax match jslSetting /\%(script\|setup\)\ze\s*<<\s*\w/ skipwhite nextgroup=jslScript,jslDocument
syntax region jslScript contained keepend matchgroup=jslTag end=/^\s*\z1\s*$/ contains=@jslShell
      \ start=/<<\s*\z(\w\+\)\>\%(.*\n\s*#!\%(.*\<\%(ba\|da\|k\|z\)\=sh\>\)\@!\)\@!/

highlight default link jslBadEscape jslError
highlight default link jslCall Function
highlight default link jslComment Comment
highlight default link jslConstant Constant
highlight default link jslContinuation Special
highlight default link jslDelimiter Special
highlight default link jslDocument String
highlight default link jslError Error
highlight default link jslEscape SpecialChar
highlight default link jslFunction Function
highlight default link jslKeyword Statement
highlight default link jslModifier jslKeyword
highlight default link jslNumber Number
highlight default link jslOperator Operator
highlight default link jslSetting Identifier
highlight default link jslShellSyntax jslError
highlight default link jslString String
highlight default link jslTag PreProc
highlight default link jslTagComment jslComment
highlight default link jslType Type
highlight default link jslWord String

let b:current_syntax = 'jsl'
let &cpoptions = s:cpoptions
unlet s:cpoptions
