-- For each file: the syntax groups at each byte of each line, outermost first, and its lines after `=`.
return function(paths)
  vim.lsp.enable('jsl', false)
  return vim.tbl_map(function(path)
    vim.cmd.edit({ path, bang = true })
    local groups = {}
    for row, line in ipairs(vim.fn.getline(1, '$')) do
      groups[row] = {}
      for column = 1, #line do
        local stack = vim.fn.synstack(row, column)
        table.insert(stack, vim.fn.synID(row, column, true))
        groups[row][column] = vim.tbl_map(function(id) return vim.fn.synIDattr(id, 'name') end, stack)
      end
    end
    vim.cmd('silent normal! gg=G')
    vim.bo.modified = false
    return { groups = groups, indented = vim.fn.getline(1, '$') }
  end, paths)
end
