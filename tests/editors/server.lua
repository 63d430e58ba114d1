-- Edits a.jsl with Neovim's own client in the given position encoding, and reports what each step left.
local function wait(what, condition)
  assert(vim.wait(10000, condition, 10), 'timed out waiting for ' .. what)
end

local function lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, true)
end

-- The row and byte column, from 0, at which the text first stands.
local function find(text)
  for row, line in ipairs(lines()) do
    local column = line:find(text, 1, true)
    if column then return row - 1, column - 1 end
  end
  error(text .. ' is not in the buffer')
end

local function go_to(text)
  local row, column = find(text)
  vim.api.nvim_win_set_cursor(0, { row + 1, column })
end

local function text_at(row, column, end_row, end_column)
  return table.concat(vim.api.nvim_buf_get_text(0, row, column, end_row, end_column, {}), '\n')
end

local function after_edit(what, action)
  local tick = vim.b.changedtick
  action()
  wait(what, function() return vim.b.changedtick ~= tick end)
  return lines()
end

local steps = {}

function steps.diagnostics()
  wait('diagnostics', function() return #vim.diagnostic.get(0) > 0 end)
  return vim.tbl_map(function(found)
    return { code = found.code, text = text_at(found.lnum, found.col, found.end_lnum, found.end_col) }
  end, vim.diagnostic.get(0))
end

function steps.clean()
  wait('the diagnostics to go', function() return #vim.diagnostic.get(0) == 0 end)
  return lines()
end

function steps.replace(old, new)
  local row, column = find(old)
  vim.api.nvim_buf_set_text(0, row, column, row, column + #old, { new })
  return lines()
end

function steps.fix(text)
  go_to(text)
  return after_edit('the fix', function() vim.lsp.buf.code_action({ apply = true, context = { only = { 'quickfix' } } }) end)
end

function steps.rename(text, name)
  go_to(text)
  return after_edit('the rename', function() vim.lsp.buf.rename(name) end)
end

function steps.hover(text)
  go_to(text)
  vim.lsp.buf.hover()
  wait('the hover', function() return vim.b.lsp_floating_preview end)
  local window = vim.b.lsp_floating_preview
  local shown = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true)
  vim.api.nvim_win_close(window, true)
  return table.concat(shown, '\n')
end

-- Presses CTRL-X CTRL-O at the end of the text, and accepts the first match.
function steps.complete(text)
  local row, column = find(text)
  vim.api.nvim_win_set_cursor(0, { row + 1, column + #text - 1 })
  vim.o.completeopt = 'menuone'
  vim.keymap.set('i', '<F2>', function() wait('the menu', function() return vim.fn.pumvisible() == 1 end) end)
  vim.api.nvim_feedkeys(vim.keycode('a<C-x><C-o><F2><C-y><Esc>'), 'tx', false)
  return lines()
end

function steps.format()
  vim.lsp.buf.format({ timeout_ms = 10000 })
  return lines()
end

return function(encoding, plan)
  vim.lsp.config('jsl', { capabilities = { general = { positionEncodings = { encoding } } } })
  vim.cmd.edit('a.jsl')
  wait('the server', function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
  assert(vim.lsp.get_clients()[1].offset_encoding == encoding, 'the server chose another encoding')
  local results = vim.tbl_map(function(step) return steps[step[1]](unpack(step, 2)) end, plan)
  vim.cmd('silent write')
  return results
end
