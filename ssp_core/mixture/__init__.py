"""The mixture sampler. It knows a cluster's law only through the interface in kernel.pxd."""
