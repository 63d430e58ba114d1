# Zed's names for the captures that Neovim names otherwise. It falls back from `keyword.import` to `keyword` itself.
s/@keyword\.directive/@preproc/
