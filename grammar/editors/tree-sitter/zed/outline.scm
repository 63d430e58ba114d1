(job "job" @context name: (name) @name) @item
(batch "batch" @context name: (name) @name) @item
(template "template" @context name: (name) @name) @item
(param "param" @context name: (name) @name) @item
