vim.treesitter.start()
-- That turns the Vim syntax off. Indenting needs it, and it colours scripts when Neovim has no parser for bash.
vim.bo.syntax = 'ON'

vim.b.undo_ftplugin = (vim.b.undo_ftplugin and vim.b.undo_ftplugin .. ' | ' or '') .. 'call v:lua.vim.treesitter.stop()'
