# Two jobs, é
version: 2
resources:
  - {type: rabbit, count: 1, label: r}
  - &s {type: xor_slot, count: "2-8:2:*", label: a, with: [{type: core, count: "1,2"}, {edge: storage, label: r}]}
  - <<: *s
    label: b
tasks: [{command: [x, "1"], slot: a, count: {total: 0x10}}]
attributes:
  user: {a: [~, yes, !!str 1, 1.5e+3]}
  system: {duration: 1:30, constraints: {not: [{ranks: [0]}]}}
---
tasks:
  - count: {min: 3, max: 30}
    resources: [{type: core, count: 1}]
    script: |
      echo hello
