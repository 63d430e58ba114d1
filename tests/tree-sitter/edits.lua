-- Types a piece into each file and takes it out again, many times. Gives the texts whose tree, when it has
-- no error, is not the one that a new parse gives.
local function describe(node, parts)
  table.insert(parts, table.concat({ node:type(), node:range() }, ' '))
  for child in node:iter_children() do
    describe(child, parts)
  end
  return parts
end

return function(paths, pieces, count)
  vim.lsp.enable('jsl', false)
  math.randomseed(1)
  local wrong, compared = {}, 0
  local function edit(row, from, to_row, to, lines)
    vim.api.nvim_buf_set_text(0, row, from, to_row, to, lines)
    local text = table.concat(vim.fn.getline(1, '$'), '\n') .. '\n'
    local edited = vim.treesitter.get_parser():parse()[1]:root()
    local new = vim.treesitter.get_string_parser(text, 'jsl'):parse()[1]:root()
    if not new:has_error() then
      compared = compared + 1
      if not vim.deep_equal(describe(edited, {}), describe(new, {})) then
        table.insert(wrong, text)
      end
    end
  end
  for _, path in ipairs(paths) do
    vim.cmd.edit({ path, bang = true })
    vim.bo.syntax = 'OFF'
    for _ = 1, count do
      local row = math.random(vim.fn.line('$')) - 1
      local column = math.random(0, #vim.fn.getline(row + 1))
      local lines = vim.split(pieces[math.random(#pieces)], '\n')
      edit(row, column, row, column, lines)
      edit(row, column, row + #lines - 1, (#lines == 1 and column or 0) + #lines[#lines], { '' })
    end
    vim.bo.modified = false
  end
  return { wrong = wrong, compared = compared }
end
