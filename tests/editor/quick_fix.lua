-- Run in headless Neovim: applies the preferred quick fix of the first finding, and saves every buffer.
local function findings()
  return vim.tbl_filter(function(diagnostic)
    return diagnostic.source == "resync"
  end, vim.diagnostic.get(0))
end

local function wait_until(what, condition)
  assert(vim.wait(30000, condition, 20), "timed out waiting for " .. what)
end

vim.cmd.edit(arg[1])
wait_until("a finding", function()
  return #findings() > 0
end)
wait_until("every server", function()
  return #vim.lsp.get_clients({ bufnr = 0 }) == tonumber(arg[2])
end)

local count, first = #findings(), findings()[1]
vim.api.nvim_win_set_cursor(0, { first.lnum + 1, first.col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred and vim.startswith(action.title, "resync")
  end,
})
wait_until("the finding to go", function()
  return #findings() < count
end)
vim.cmd.wall()
