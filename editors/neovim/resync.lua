-- Neovim 0.11 or later. Save as ~/.config/nvim/plugin/resync.lua.
vim.lsp.config("resync", {
  cmd = { "resync", "server" },
  filetypes = { "cuda", "cpp" },
  root_markers = { "resync.toml", "compile_commands.json", ".git" },
})
vim.lsp.enable("resync")
