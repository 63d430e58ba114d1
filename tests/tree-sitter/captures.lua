-- For each file: its lines after `=`, and LANGUAGE:CAPTURE at each byte. Where no capture is, the Vim group shows.
return function(paths)
  vim.lsp.enable('jsl', false)
  return vim.tbl_map(function(path)
    vim.cmd.edit({ path, bang = true })
    assert(vim.treesitter.highlighter.active[vim.api.nvim_get_current_buf()], 'tree-sitter is not colouring')
    local parser = vim.treesitter.get_parser()
    parser:parse(true)
    local captures = {}
    for row, line in ipairs(vim.fn.getline(1, '$')) do
      captures[row] = {}
      for column = 1, #line do
        local language = parser:language_for_range({ row - 1, column - 1, row - 1, column }):lang()
        local last = vim.iter(vim.treesitter.get_captures_at_pos(0, row - 1, column - 1))
          :filter(function(found) return not vim.startswith(found.capture, '_') end):last()
        local syntax = vim.fn.synIDattr(vim.fn.synID(row, column, true), 'name')
        captures[row][column] = language .. ':' .. (last and last.capture or syntax)
      end
    end
    vim.cmd('silent normal! gg=G')
    vim.bo.modified = false
    return { captures = captures, indented = vim.fn.getline(1, '$') }
  end, paths)
end
