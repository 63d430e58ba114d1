-- Makes the call that call.json describes, writes result.json, and quits. An error is a failing exit status.
local ok, problem = xpcall(function()
  local call = vim.json.decode(vim.fn.readblob('call.json'))
  vim.fn.writefile({ vim.json.encode(dofile(call.script)(unpack(call.arguments))) }, 'result.json')
  assert(vim.v.errmsg == '', vim.v.errmsg)
end, debug.traceback)
if not ok then
  io.stderr:write(problem, '\n')
  vim.cmd('cquit')
end
vim.cmd('qall!')
