-- Neovim 0.11 or later. Save as ~/.config/nvim/plugin/resync.lua.
vim.lsp.config("resync", {
  cmd = { "resync", "server" },
  filetypes = { "cuda", "cpp", "python" },
  root_markers = { "resync.toml", "compile_commands.json", ".git" },
})
vim.lsp.enable("resync")
