#!/usr/bin/lua
-- flux: --resources-shape=rack/slot=2/node --output={{id}}.log
-- flux: --conf="""
-- flux: [[resource.config]]
-- flux: a.b = { c = [1, "d", 'e', true, 0x1f] }
-- flux: """
print(1)
