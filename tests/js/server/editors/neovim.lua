-- One user's sitting in Neovim. It prints what the user saw, as JSON.

local PATIENCE_MS = 120000
local seen = {}

local function eventually(what, read)
  local found
  local function is_found()
    found = read()
    return found ~= nil
  end
  assert(vim.wait(PATIENCE_MS, is_found, 50), "there is no " .. what)
  return found
end

local function lens_with(text)
  return eventually("lens with " .. text, function()
    for _, item in ipairs(vim.lsp.codelens.get({ bufnr = 0 })) do
      if item.lens.command.title:find(text, 1, true) then
        return item.lens.command.title
      end
    end
  end)
end

vim.fn.mkdir(vim.fn.stdpath("state"), "p")
assert(vim.secure.trust({ action = "allow", path = vim.fn.getcwd() }))

vim.cmd.edit("plain.yaml")
local diagnostic = eventually("diagnostic", function()
  return vim.diagnostic.get(0)[1]
end)
seen.diagnostic = { line = diagnostic.lnum + 1, code = diagnostic.code }
vim.api.nvim_win_set_cursor(0, { diagnostic.lnum + 1, diagnostic.col })
vim.lsp.buf.code_action({ apply = true })
seen.fixed = eventually("fix", function()
  return #vim.diagnostic.get(0) == 0 and vim.api.nvim_get_current_line() or nil
end)
vim.cmd.write()

vim.cmd.edit("base/web.yaml")
lens_with("checked against")
vim.cmd.KubedeltaDiff()
seen.inSync = lens_with("resource")

vim.cmd("%s/web:1/web:2/")
vim.cmd.write()
seen.hint = eventually("hint", function()
  for _, item in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
    if item.inlay_hint.label:find("^was") then
      return { line = item.inlay_hint.position.line + 1, label = item.inlay_hint.label }
    end
  end
end)
vim.lsp.buf.hover()
seen.hover = eventually("hover", function()
  local window = vim.b.lsp_floating_preview
  return window and table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, true), "\n")
end)

io.stdout:write(vim.json.encode(seen))
