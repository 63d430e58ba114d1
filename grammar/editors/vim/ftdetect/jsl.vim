autocmd BufNewFile,BufRead *.jsl setfiletype jsl
