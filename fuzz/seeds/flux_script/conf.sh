#!/bin/sh
# flux: -N1 --conf=tbon.topo=kary:4
# flux: --conf="""
# flux: [resource]
# flux: noverify = true
# flux: [[resource.config]]
# flux: hosts = 'n[0-3]'
# flux: limits = { a = [1, 0x10, 2.5] }
# flux: """
hostname
