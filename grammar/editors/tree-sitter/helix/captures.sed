# Helix's names for the captures that Neovim names otherwise.
s/@boolean/@constant.builtin.boolean/
s/@number/@constant.numeric/
s/@property/@variable.other.member/
s/@string\.escape/@constant.character.escape/
s/@keyword\.conditional/@keyword.control.conditional/
s/@keyword\.import/@keyword.control.import/
s/@keyword\.repeat/@keyword.control.repeat/
