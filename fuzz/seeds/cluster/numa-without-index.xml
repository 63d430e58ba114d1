<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
<object type="Machine" os_index="0" cpuset="0x3f" complete_cpuset="0x3f" nodeset="0x7" complete_nodeset="0x7" allowed_cpuset="0x3f" allowed_nodeset="0x7">
  <info name="HostName" value="box"/>
  <object type="Package" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x3" complete_nodeset="0x3">
    <object type="Group" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
        <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
        <object type="PU" os_index="1" cpuset="1x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
      </object>
    </object>
    <object type="Group" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2">
      <object type="NUMANode" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2" local_memory="1073741824"/>
      <object type="Core" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2">
        <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x2" complete_nodeset="0x2"/>
        <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x2" complete_nodeset="0x2"/>
      </object>
    </object>
  </object>
  <object type="Package" os_index="1" cpuset="0x30" complete_cpuset="0x30" nodeset="0x4" complete_nodeset="0x4">
    <object type="NUMANode" osin_dex="2" cpuset="0x30" complete_cpuset="0x30" nodeset="0x4" complete_nodeset="0x4" local_memory="1073741824"/>
    <object type="Core" os_index="2" cpuset="0x3t": 1, "metadata": {"name": {"power": "draws_from"}}},
{"source": 3, "target": 2, "relation": "in"}
], "nodes": [
{"id": 1, "metadata": {"type": "pdu", "size": 2.0, "unit": "KW", "paths": {"power": "/pdu0"}}},
{"id": 2, "metadata": {"type": "node", "rank": -1, "properties": ["fast"]}},
{"id": 3, "metadata": {"type": "gpu", "ev" pci_busid="0000:01:00.0" pci_type="0302 [10de:0001] [10de:0001] a1">
      <object type="OSDev" name="uda0" osdev_type="6">
        <info name="Back=nd" value="CUDA"/>
      </object>
      <object type="OSDev" name="nvml0" osdev_type="1">
        <info name="Backend" value="NVML"/>
        <info name="GPUModel" value="Model X"/>
      </object>
    </object>
  </object>
</object>
</topology>
