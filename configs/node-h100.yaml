# For scan --expect and telemetry --expect: the least that a node of eight H100s should have. Leave out what you do not
# want checked.
gpus: 8
nvlinks: 18                  # Active, on each GPU.
nvlink_gb_per_s: 26.5
pcie_width: 16
pcie_gt_per_s: 32
infiniband_ports: 8          # Active, and of at least this rate:
infiniband_gbit_per_s: 400
