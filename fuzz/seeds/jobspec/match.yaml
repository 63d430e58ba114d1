resources:
- type: slot
  count: 1
  label: s
  with:
  - {type: gpu, count: 2, where: [{key: model, op: "==", value: a}]}
tasks:
- command: [ior]
  slot: s
  count: {per_resource: {type: gpu, count: 1}}
  resources: {io: {match: [{type: shm}]}}
